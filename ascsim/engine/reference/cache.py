"""L2: a write-back cache of atoms, which drops the least recently used."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from ascsim.engine.tables import Lines


class Cache:
    def __init__(self, capacity_bytes: int, atom_bytes: Sequence[int], lines: Lines) -> None:
        self._capacity, self._atom_bytes = capacity_bytes, atom_bytes
        self._is_dirty = OrderedDict(zip(lines.atoms.tolist(), lines.dirty.tolist(), strict=True))
        self._stale = lines.stale
        self._used = self._stale.nbytes + sum(atom_bytes[atom] for atom in self._is_dirty)

    def __contains__(self, atom: int) -> bool:
        return atom in self._is_dirty

    def use(self, atom: int, writes: bool) -> int:
        """Make an atom the most recent, bringing it in if need be. Returns the bytes that became dirty."""
        if atom not in self:
            self._is_dirty[atom] = False
            self._used += self._atom_bytes[atom]
        self._is_dirty.move_to_end(atom)
        if not writes or self._is_dirty[atom]:
            return 0
        self._is_dirty[atom] = True
        return self._atom_bytes[atom]

    def evict(self) -> float:
        """Drop stale lines, and then atoms, until the rest fit. Returns the dirty bytes among them."""
        dropped = min(self._stale.nbytes, max(0, self._used - self._capacity))
        self._stale = self._stale._replace(nbytes=self._stale.nbytes - dropped)
        self._used -= dropped
        dirty_bytes = dropped * self._stale.dirty_share
        while self._used > self._capacity:
            atom, is_dirty = self._is_dirty.popitem(last=False)
            self._used -= self._atom_bytes[atom]
            dirty_bytes += self._atom_bytes[atom] if is_dirty else 0
        return dirty_bytes

    def lines(self) -> Lines:
        atoms, dirty = np.array(list(self._is_dirty), np.int64), np.array(list(self._is_dirty.values()), bool)
        return Lines(atoms, dirty, self._stale)
