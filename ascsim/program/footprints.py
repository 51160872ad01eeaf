"""The atoms that each access to GM covers."""

from collections import defaultdict

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.program.atoms import partition
from ascsim.program.instruction import Buffer
from ascsim.program.pattern import Ints, Pattern
from ascsim.program.program import Program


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
    spans: list[tuple[int, ...]]
    atom_bytes: Ints

    def atoms(self, code: int) -> tuple[int, ...]:
        return (code,) if code >= 0 else self.spans[~code]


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


def footprints(program: Program, accesses: GmAccesses) -> Footprints:
    codes = np.zeros(len(accesses.ids), np.int32)
    spans: list[tuple[int, ...]] = []
    sizes = [np.zeros(0, np.int64)]
    for families in by_tensor(program, accesses).values():
        places = [np.unique(accesses.offsets[rows], return_inverse=True) for _, rows in families]
        parts = partition([(pattern, unique) for (pattern, _), (unique, _) in zip(families, places, strict=True)])
        atoms = parts.atoms + sum(map(len, sizes))
        sizes.append(parts.sizes)
        code_of = atoms[parts.bounds[:-1]]
        several = np.flatnonzero(np.diff(parts.bounds) > 1)
        code_of[several] = ~(len(spans) + np.arange(len(several)))
        limits = zip(parts.bounds[several].tolist(), parts.bounds[several + 1].tolist(), strict=True)
        spans += [tuple(atoms[first:last].tolist()) for first, last in limits]
        first_region = 0
        for (_, rows), (unique, region) in zip(families, places, strict=True):
            codes[rows] = code_of[first_region + region]
            first_region += len(unique)
    return Footprints(codes, spans, np.concatenate(sizes))
