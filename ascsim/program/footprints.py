"""The atoms that each access to GM covers."""

from collections import defaultdict
from functools import cached_property

import numpy as np
from attrs import field, frozen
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
    ids: NDArray[np.signedinteger]
    offsets: Ints

    @classmethod
    def of(cls, program: Program, wanted: NDArray[np.bool_]) -> "GmAccesses":
        """`wanted` picks among the distinct instructions."""
        ids, offsets = [], []
        for core, touching in zip(program.cores, program.gm_ids, strict=True):
            picked = wanted.take(touching)
            ids.append(touching[picked])
            offsets.append(core.offsets[picked])
        return cls(np.cumsum([0, *map(len, ids)]), np.concatenate(ids), np.concatenate(offsets))


def _narrowed(sizes: Ints) -> NDArray[np.signedinteger]:
    """A stream has an atom for each transfer, so their sizes are worth keeping small."""
    return sizes.astype(np.int32 if sizes.max(initial=0) < 1 << 31 else np.int64)


@frozen(eq=False)
class Footprints:
    codes: NDArray[np.int32]  # per access: its only atom, or else ~index into `spans`
    spans: Ragged
    atom_bytes: NDArray[np.signedinteger] = field(converter=_narrowed)
    places: Places = NO_PLACES  # of the atoms, by the addresses of their tensors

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


def encoded(regions: Ragged, first_span: int = 0) -> tuple[NDArray[np.int32], Ragged]:
    """The code of each region, and the spans that the codes name."""
    codes = regions.items[regions.bounds[:-1]].astype(np.int32)
    several = np.flatnonzero(regions.lengths > 1)
    codes[several] = ~(first_span + np.arange(len(several)))
    return codes, regions.take(several)


def footprints(program: Program, accesses: GmAccesses, locate: bool = False) -> Footprints:
    """With `locate`, they also say where each atom lies."""
    codes = np.zeros(len(accesses.ids), np.int32)
    spans, sizes, places = [Ragged.of([])], [np.zeros(0, np.int64)], [NO_PLACES]
    for tensor, families in by_tensor(program, accesses).items():
        distinct = [np.unique(accesses.offsets[rows], return_inverse=True) for _, rows in families]
        parts = partition([(pattern, at) for (pattern, _), (at, _) in zip(families, distinct, strict=True)], locate)
        first_atom, first_span = sum(map(len, sizes)), sum(len(each.lengths) for each in spans)
        code_of, own_spans = encoded(parts.regions._replace(items=parts.regions.items + first_atom), first_span)
        for (_, rows), (offsets, region) in zip(families, distinct, strict=True):
            codes[rows], code_of = code_of[region], code_of[len(offsets) :]
        starts, ends, atoms = parts.places
        places.append(Places(starts + tensor.address, ends + tensor.address, atoms + first_atom))
        spans.append(own_spans)
        sizes.append(parts.sizes)
        del parts, distinct, code_of
    joined = Places(*map(np.concatenate, zip(*places, strict=True)))
    return Footprints(codes, Ragged.joined(spans), np.concatenate(sizes), joined)
