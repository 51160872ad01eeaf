"""The atoms that each access to GM covers."""

from collections import defaultdict
from functools import cached_property

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.program.atoms import NO_PLACES, Places, partition
from ascsim.program.instruction import Buffer
from ascsim.program.pattern import Ints, Pattern
from ascsim.program.program import Program
from ascsim.program.ragged import Ragged


@frozen(eq=False)
class GmAccesses:
    """Some of a Program's rows that touch GM, core after core in program order."""

    bounds: Ints  # core i has those from bounds[i] to bounds[i + 1]
    ids: NDArray[np.int32]
    offsets: Ints

    @classmethod
    def of(cls, program: Program, wanted: NDArray[np.bool_]) -> "GmAccesses":
        """`wanted` picks among the distinct instructions."""
        ids, offsets = [], []
        for core in program.cores:
            touching = core.ids[program.gm_rows(core)]
            ids.append(touching[wanted[touching]])
            offsets.append(core.offsets[wanted[touching]])
        return cls(np.cumsum([0, *map(len, ids)]), np.concatenate(ids), np.concatenate(offsets))


@frozen(eq=False)
class Footprints:
    codes: NDArray[np.int32]  # per access: its only atom, or else ~index into `spans`
    spans: Ragged
    atom_bytes: Ints
    places: Places = NO_PLACES  # of the atoms, by the addresses of their tensors

    @classmethod
    def of(cls, regions: Ragged, region: NDArray[np.int32], atom_bytes: Ints, places: Places) -> "Footprints":
        """From the atoms of each region, and the region of each access."""
        codes = regions.items[regions.bounds[:-1]].astype(np.int32)
        several = np.flatnonzero(regions.lengths > 1)
        codes[several] = ~np.arange(len(several))
        return cls(codes[region], regions.take(several), atom_bytes, places)

    @cached_property
    def span_tuples(self) -> list[tuple[int, ...]]:
        return self.spans.tuples()

    def atoms(self, code: int) -> tuple[int, ...]:
        return (code,) if code >= 0 else self.span_tuples[~code]

    def listed(self, codes: NDArray[np.int32]) -> Ragged:
        """The atoms of each of these codes."""
        count = len(self.atom_bytes)
        singles_then_spans = Ragged(
            np.append(np.arange(count), count + self.spans.bounds), np.append(np.arange(count), self.spans.items)
        )
        return singles_then_spans.take(np.where(codes >= 0, codes, count + ~codes))


def by_tensor(program: Program, accesses: GmAccesses) -> dict[Buffer, list[tuple[Pattern, Ints]]]:
    """Per tensor and pattern, the positions of its accesses, whichever line issued them."""
    families: dict[tuple[Buffer, Pattern], int] = {}
    family_of = np.zeros(len(program.instructions), np.int32)
    for number in np.flatnonzero(np.bincount(accesses.ids)).tolist():
        gm = program.instructions[number].gm
        assert gm is not None
        family_of[number] = families.setdefault((gm.buffer, gm.pattern.merged()), len(families))
    members = family_of.astype(np.min_scalar_type(len(families)))[accesses.ids]
    order = np.argsort(members, kind="stable")
    cuts = np.searchsorted(members[order], np.arange(len(families) + 1))
    grouped = defaultdict(list)
    for (tensor, pattern), family in families.items():
        grouped[tensor].append((pattern, order[cuts[family] : cuts[family + 1]]))
    return grouped


def footprints(program: Program, accesses: GmAccesses, locate: bool = False) -> Footprints:
    """With `locate`, they also say where each atom lies."""
    region = np.zeros(len(accesses.ids), np.int32)
    nothing = np.zeros(0, np.int64)
    atoms, lengths, sizes, places = [nothing], [nothing], [nothing], [NO_PLACES]
    regions = first_atom = 0
    for tensor, families in by_tensor(program, accesses).items():
        distinct = []
        for pattern, rows in families:
            offsets, which = np.unique(accesses.offsets[rows], return_inverse=True)
            distinct.append((pattern, offsets))
            region[rows] = regions + which
            regions += len(offsets)
        parts = partition(distinct, locate)
        starts, ends, owners = parts.places
        places.append(Places(starts + tensor.address, ends + tensor.address, owners + first_atom))
        atoms.append(parts.regions.items + first_atom)
        lengths.append(parts.regions.lengths)
        sizes.append(parts.sizes)
        first_atom += len(parts.sizes)
    covered = Ragged.cut(np.concatenate(atoms), np.concatenate(lengths))
    return Footprints.of(
        covered, region, np.concatenate(sizes), Places(*map(np.concatenate, zip(*places, strict=True)))
    )
