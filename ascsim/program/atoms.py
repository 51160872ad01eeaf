"""Cuts a memory into atoms: the largest sets of bytes that every access covers wholly or not at all.

The cache and the race detector track atoms instead of lines or bytes. That is exact for any strides, and a
regular tiling has about one atom per tile. Memory is seen as a matrix with the commonest row pitch, so that a
strided tile is one rectangle and not one interval per row.
"""

from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np
from attrs import frozen

from ascsim.program.pattern import Ints, Pattern, expand
from ascsim.program.ragged import Ragged

Accesses = Sequence[tuple[Pattern, Ints]]
"""Each pattern with the addresses at which it is used. Regions are numbered in this order."""


class Places(NamedTuple):
    """Intervals of bytes, with exclusive ends, and the atom that each belongs to."""

    starts: Ints
    ends: Ints
    atoms: Ints


NO_PLACES = Places(*np.zeros((3, 0), np.int64))


@frozen(eq=False)
class Partition:
    regions: Ragged  # the atoms that each covers
    sizes: Ints  # bytes in each atom
    addresses: Ints  # the first byte of each atom
    places: Places  # all the bytes of those that a region covers, if they were asked for


def partition(accesses: Accesses, locate: bool = False) -> Partition:
    accesses = [(pattern.merged(), addresses) for pattern, addresses in accesses]
    regions = sum(len(addresses) for _, addresses in accesses)
    low = min(int(addresses.min()) + pattern.extent[0] for pattern, addresses in accesses)
    high = max(int(addresses.max()) + pattern.extent[1] for pattern, addresses in accesses)
    pitch = _common_pitch(accesses) or high - min(low, 0) + 1
    origin = min(low, 0) // pitch * pitch
    region, top, bottom, left, right = _rectangles(accesses, pitch, origin)

    rows = distinct(top, bottom)
    first_band = np.searchsorted(rows, top)
    bands = np.searchsorted(rows, bottom) - first_band
    base = expand(first_band, bands) * pitch
    region, left, right = np.repeat(region, bands), base + np.repeat(left, bands), base + np.repeat(right, bands)
    del top, bottom, first_band, bands, base  # this function sets the peak memory of a streaming kernel

    cuts = distinct(left, right)
    first_cell = np.searchsorted(cuts, left)
    counts = np.searchsorted(cuts, right) - first_cell
    region, cell = np.repeat(region, counts), expand(first_cell, counts)
    del left, right, first_cell, counts
    band, column = np.divmod(cuts[:-1], pitch)
    sizes, addresses = np.diff(cuts) * np.diff(rows)[band], origin + rows[band] * pitch + column
    places = _places(distinct(cell), addresses, np.diff(cuts), sizes, pitch) if locate else NO_PLACES
    if len(cell) == regions and np.array_equal(region, np.arange(regions)):
        return Partition(Ragged(np.arange(regions + 1), cell), sizes, addresses, places)
    return _merge_alike(regions, region, cell, sizes, addresses, places)


def _places(cells: Ints, addresses: Ints, widths: Ints, sizes: Ints, pitch: int) -> Places:
    """A cell is a rectangle, so it has an interval for each row, unless its rows are whole."""
    lengths = np.where(widths[cells] == pitch, sizes[cells], widths[cells])
    rows = sizes[cells] // lengths
    starts = np.repeat(addresses[cells], rows) + expand(np.zeros_like(rows), rows) * pitch
    return Places(starts, starts + np.repeat(lengths, rows), np.repeat(cells, rows))


def distinct(*arrays: Ints) -> Ints:
    """Their values in order, once each. On large arrays it is many times faster than `np.unique`."""
    values = np.sort(np.concatenate(arrays))
    return values[np.append(True, values[1:] != values[:-1])] if len(values) else values


def _common_pitch(accesses: Accesses) -> int:
    bursts: Counter[int] = Counter()
    for pattern, addresses in accesses:
        if _is_tile(pattern):
            bursts[pattern.loops[-1][1]] += len(addresses) * prod(count for count, _ in pattern.loops)
    return max(bursts, key=lambda pitch: bursts[pitch], default=0)


def _is_tile(pattern: Pattern) -> bool:
    simple = len(pattern.runs) == 1 and pattern.limit is None and pattern.loops and pattern.nbytes
    return bool(simple) and pattern.loops[-1][1] > pattern.runs[0][1]


def _rectangles(accesses: Accesses, pitch: int, origin: int) -> list[Ints]:
    """Columns of region, top row, bottom row, left byte and right byte, with exclusive ends."""
    parts: list[tuple[Ints, ...]] = []
    first_region = 0
    for pattern, addresses in accesses:
        height = 1
        if _is_tile(pattern) and pattern.loops[-1][1] == pitch:
            height, pattern = pattern.loops[-1][0], pattern._replace(loops=pattern.loops[:-1])
        starts, lengths = pattern.intervals()
        region = np.repeat(np.arange(len(addresses)) + first_region, len(starts))
        first_region += len(addresses)
        row, left = np.divmod(np.add.outer(addresses - origin, starts).ravel(), pitch)
        right = left + np.tile(lengths, len(addresses))
        parts.append((region, row, row + height, left, np.minimum(right, pitch)))
        if len(right) and right.max() > pitch:  # runs that wrap: whole rows, then the start of another
            wraps, rest = np.divmod(right, pitch)
            zero = np.zeros_like(left)
            middle = (region, row + 1, row + wraps, zero, zero + pitch)
            last = (region, row + wraps, row + wraps + height, zero, rest)
            parts.append(tuple(column[wraps > 1] for column in middle))
            parts.append(tuple(column[(wraps > 0) & (rest > 0)] for column in last))
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _merge_alike(regions: int, region: Ints, cell: Ints, sizes: Ints, addresses: Ints, places: Places) -> Partition:
    """Join the cells that the same regions cover. A sum of random 64-bit labels stands for the set."""
    width = max(len(sizes), 1)
    region, cell = np.divmod(distinct(region * width + cell), width)
    labels = np.random.default_rng(0).integers(1, 2**64, regions, np.uint64)
    signature = np.zeros(len(sizes), np.uint64)
    np.add.at(signature, cell, labels[region])
    _, first, atom_of = np.unique(signature, return_index=True, return_inverse=True)
    order = np.argsort(first)  # number atoms by address, so that the labels decide nothing
    atom_of, first = np.argsort(order)[atom_of], first[order]
    keep = first[atom_of[cell]] == cell
    merged_sizes = np.zeros(len(first), np.int64)
    np.add.at(merged_sizes, atom_of, sizes)
    bounds = np.searchsorted(region[keep], np.arange(regions + 1))
    places = places._replace(atoms=atom_of[places.atoms])
    return Partition(Ragged(bounds, atom_of[cell[keep]]), merged_sizes, addresses[first], places)
