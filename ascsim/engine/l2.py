"""What L2 holds between launches.

An atom's number means something only in its own Program, so between launches the contents are kept by address. The
next launch's atoms are then split where they straddle what was left.
"""

from collections.abc import Mapping

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from ascsim.engine.tables import NO_LINES, Lines, Stale, Tables
from ascsim.program.atoms import NO_PLACES, Places, distinct
from ascsim.program.footprints import Footprints, encoded
from ascsim.program.pattern import Ints, expand
from ascsim.program.ragged import Ragged

_ZONE_BITS = 41  # no tensor is as large as a zone


@frozen(eq=False)
class L2:
    """Its atoms are numbered in the order of eviction."""

    places: Places
    dirty: NDArray[np.bool_]  # per atom
    kernels: tuple[str, ...] = ()  # the digests of the code that the cores' instruction caches hold, the latest first
    stale: Stale = NO_LINES.stale

    @property
    def dirty_share(self) -> float:
        """Of the bytes of its atoms."""
        starts, ends, atoms = self.places
        return float((ends - starts) @ self.dirty[atoms] / max(1, (ends - starts).sum()))

    @classmethod
    def holding(cls, lines: Lines, footprints: Footprints) -> "L2":
        rank = np.full(len(footprints.atom_bytes), -1)
        rank[lines.atoms] = np.arange(len(lines.atoms))
        starts, ends, atoms = footprints.places
        held = rank[atoms] >= 0
        return cls(Places(starts[held], ends[held], rank[atoms[held]]), lines.dirty, stale=lines.stale)


EMPTY = L2(NO_PLACES, np.zeros(0, bool))


def full_of_others(capacity_bytes: int, dirty_share: float) -> L2:
    return evolve(EMPTY, stale=Stale(capacity_bytes, dirty_share))


def inherit(l2: L2, footprints: Footprints) -> tuple[Footprints, Lines]:
    """The footprints over atoms that L2 holds wholly or not at all, and those that it holds.

    A *part* is what a new atom shares with an old one, or with none. What is left of an old atom is a part too: no
    transfer touches it, but it takes room until it is evicted.
    """
    count, width = len(footprints.atom_bytes), len(l2.dirty) + 1
    (near, apart), (old_near, old_apart) = (
        _by_nearness(footprints.places, l2.places),
        _by_nearness(l2.places, footprints.places),
    )
    starts, ends, new, old = _overlay(near, old_near)
    new = np.where(new < 0, count, new)
    uncached = footprints.atom_bytes - _sums(new, (ends - starts) * (old >= 0), count + 1)[:count]
    untouched = _sums(old_apart.atoms, old_apart.ends - old_apart.starts, width - 1)

    keys, keys_of_new, keys_of_old = (
        new * width + old + 1,
        np.arange(count) * width,
        count * width + np.arange(1, width),
    )
    parts = distinct(keys, keys_of_new[uncached != 0], keys_of_old[untouched > 0])
    part, part_of_new, part_of_old = (np.searchsorted(parts, each) for each in (keys, keys_of_new, keys_of_old))
    new_of, old_of = parts // width, parts % width - 1
    sizes = _sums(part, ends - starts, len(parts))
    sizes[part_of_old[untouched > 0]] += untouched[untouched > 0]
    sizes[old_of < 0] = uncached[new_of[old_of < 0]]
    places = [
        Places(starts, ends, part),
        apart._replace(atoms=part_of_new[apart.atoms]),
        old_apart._replace(atoms=part_of_old[old_apart.atoms]),
    ]

    codes, region = np.unique(footprints.codes, return_inverse=True)
    regions = _split(footprints.listed(codes), np.searchsorted(new_of, np.arange(count + 1)))
    held = np.flatnonzero(old_of >= 0)
    held = held[np.argsort(old_of[held], kind="stable")]
    codes, spans = encoded(regions)
    joined = Places(*map(np.concatenate, zip(*places, strict=True)))
    return Footprints(codes[region], spans, sizes, joined), Lines(held, l2.dirty[old_of[held]], l2.stale)


def moved(tables: Tables, addresses: Mapping[int, int]) -> Tables:
    """The same launch on tensors that lie elsewhere. `addresses` has the old and the new of each."""
    footprints, (old, new) = tables.transfers.footprints, np.array(sorted(addresses.items())).T
    starts, ends, atoms = footprints.places
    shifts = (new - old)[np.searchsorted(old, starts, "right") - 1]
    footprints = evolve(footprints, places=Places(starts + shifts, ends + shifts, atoms))
    return evolve(tables, transfers=evolve(tables.transfers, footprints=footprints))


def _by_nearness(places: Places, other: Places) -> tuple[Places, Places]:
    """Those that may meet one of `other`, and the rest. Most tensors are in only one of two launches."""
    taken = np.concatenate([other.starts, other.ends]) >> _ZONE_BITS
    zones = np.unique(taken[np.flatnonzero(np.diff(taken, prepend=-1))])
    is_near = np.isin(places.starts >> _ZONE_BITS, zones) | np.isin(places.ends >> _ZONE_BITS, zones)
    return Places(*(column[is_near] for column in places)), Places(*(column[~is_near] for column in places))


def _overlay(one: Places, other: Places) -> tuple[Ints, Ints, Ints, Ints]:
    """The starts and ends of the intervals that both cut memory into, and the atom of each side there, or -1."""
    edges = distinct(one.starts, one.ends, other.starts, other.ends)
    first, second = _atoms_at(one, edges[:-1]), _atoms_at(other, edges[:-1])
    used = (first >= 0) | (second >= 0)
    return edges[:-1][used], edges[1:][used], first[used], second[used]


def _atoms_at(places: Places, addresses: Ints) -> Ints:
    if not len(places.starts):
        return np.full(len(addresses), -1)
    order = np.argsort(places.starts, kind="stable")
    last = order[np.maximum(np.searchsorted(places.starts[order], addresses, "right") - 1, 0)]
    return np.where((places.starts[last] <= addresses) & (addresses < places.ends[last]), places.atoms[last], -1)


def _sums(groups: Ints, amounts: Ints, count: int) -> Ints:
    return np.bincount(groups, amounts, count).astype(np.int64)


def _split(regions: Ragged, first_parts: Ints) -> Ragged:
    """Atom a becomes the parts from `first_parts[a]` up to the next atom's first."""
    counts = np.diff(first_parts)[regions.items]
    return Ragged(np.append(0, np.cumsum(counts))[regions.bounds], expand(first_parts[regions.items], counts))
