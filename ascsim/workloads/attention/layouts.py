"""What the shapes of q, k and v in a profile say of an attention problem. The layout itself is not recorded."""

from math import prod
from typing import NamedTuple

from ascsim.workloads.profiled import Skip, even_split

Shape = tuple[int, ...]

_USUAL_HEAD_DIM = 128
WIDEST_HEAD = 576  # of the vendor's operators, so a wider axis holds several


class Side(NamedTuple):
    """The queries, or the keys."""

    lengths: list[int]
    heads: int
    head_dim: int


class Cache(NamedTuple):
    pages: int
    page_size: int
    width: int  # of all heads together


def batched(shape: Shape, layout: str, head_dim: int = 0) -> Side:
    """`layout` names the axes: B, S, and either N and D or H."""
    sizes = dict(zip(layout, shape, strict=True))
    heads, size = (exactly(sizes["H"], head_dim), head_dim) if "H" in sizes else (sizes["N"], sizes["D"])
    return Side(even_split(sizes["B"] * sizes["S"], sizes["B"]), heads, size)


def packed(shape: Shape, sequences: int) -> Side:
    """TND, in sequences of equal length."""
    tokens, heads, head_dim = shape
    return Side(even_split(tokens, sequences), heads, head_dim)


def exactly(total: int, part: int) -> int:
    if total % part:
        raise ValueError
    return total // part


def guessed_head_dim(*widths: int) -> tuple[int, str]:
    """For a layout that does not show it, with the words that own up to that."""
    if any(width % _USUAL_HEAD_DIM for width in widths):
        raise Skip(f"its shapes do not show the size of a head, and it cannot be {_USUAL_HEAD_DIM}")
    return _USUAL_HEAD_DIM, f"heads are taken to be {_USUAL_HEAD_DIM} wide"


def four_axes(q: Shape, k: Shape) -> str:
    """BNSD or BSND: of those in which the heads divide, the one with fewer heads."""
    fitting = [(q[axis], layout) for axis, layout in ((1, "BNSD"), (2, "BSND")) if q[axis] % k[axis] == 0]
    return min(fitting)[1]


def cache_of(shape: Shape) -> Cache:
    """[pages, size, H], [pages, N, size, D] or its NZ form. In ATB's [pages, size, N, D] the size is the larger too."""
    pages, *rest = shape
    page_size = {2: rest[0], 3: max(rest[:2]), 4: rest[-2]}.get(len(rest), 0)
    return Cache(pages, page_size, prod(rest) // page_size)


def fullest(cache: Cache, table: Shape, head_dim: int) -> Side:
    """The most keys that the block table and the cache have room for, if no page is shared."""
    sequences, width = table
    pages = max(1, min(width, cache.pages // sequences))
    return Side(even_split(sequences * pages * cache.page_size, sequences), exactly(cache.width, head_dim), head_dim)
