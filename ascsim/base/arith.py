"""Integer arithmetic that every tiling needs."""

from collections.abc import Iterator


def ceildiv(x: int, y: int) -> int:
    """x / y, rounded up."""
    return -(-x // y)


def align_up(x: int, multiple: int) -> int:
    """The least multiple that is at least x."""
    return -(-x // multiple) * multiple


def align_down(x: int, multiple: int) -> int:
    """The greatest multiple that is at most x."""
    return x // multiple * multiple


def chunks(total: int, step: int) -> Iterator[tuple[int, int]]:
    """(offset, length) of each piece of `total`; only the last may be short."""
    for offset in range(0, total, step):
        yield offset, min(step, total - offset)


def share(total: int, parts: int, index: int) -> tuple[int, int]:
    """(offset, length) of one of `parts` contiguous bands. The leading bands take the remainder."""
    size, extra = divmod(total, parts)
    return index * size + min(index, extra), size + (index < extra)
