"""L2, as a doubly linked ring of atoms."""

from ascsim.engine.compiled.state import Cache, Line


def use(cache: Cache, atom: int, writes: bool) -> int:
    """Make an atom the most recent, bringing it in if need be. Returns the bytes that became dirty."""
    line, ends = cache.lines[atom], len(cache.lines) - 1
    if line.is_held:
        _unlink(cache.lines, line)
    else:
        line.is_held, line.is_dirty = True, False
        cache.room[0] -= cache.atom_bytes[atom]
    line.older, line.newer = cache.lines[ends].older, ends
    cache.lines[line.older].newer = cache.lines[ends].older = atom
    if not writes or line.is_dirty:
        return 0
    line.is_dirty = True
    return int(cache.atom_bytes[atom])


def evict(cache: Cache) -> float:
    """Drop stale lines, and then the least recently used, until the rest fit. Returns the dirty bytes among them."""
    dropped = min(int(cache.stale_bytes[0]), max(0, -int(cache.room[0])))
    cache.stale_bytes[0] -= dropped
    cache.room[0] += dropped
    dirty_bytes = dropped * cache.stale_dirty_share
    while cache.room[0] < 0:
        atom = cache.lines[-1].newer
        line, nbytes = cache.lines[atom], int(cache.atom_bytes[atom])
        _unlink(cache.lines, line)
        line.is_held = False
        cache.room[0] += nbytes
        dirty_bytes += nbytes if line.is_dirty else 0
    return dirty_bytes


def _unlink(lines: list[Line], line: Line) -> None:
    lines[line.older].newer, lines[line.newer].older = line.newer, line.older


def list_contents(cache: Cache) -> None:
    atom = cache.lines[-1].newer
    while atom != len(cache.lines) - 1:
        cache.listing[0] += 1
        cache.listing[cache.listing[0]], atom = atom, cache.lines[atom].newer
