"""Two accesses to the same bytes, one of them a write, that nothing orders."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ascsim.checks.ordering import ISSUE, LANES, Ordering
from ascsim.isa.cube import Product, is_under_unit_flag
from ascsim.program.atoms import partition
from ascsim.program.findings import Finding, finding_at
from ascsim.program.footprints import GmAccesses, footprints
from ascsim.program.instruction import Instruction, Kind, Operand, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import Pattern
from ascsim.program.program import Program
from ascsim.program.timeline import Timeline

_Touch = tuple[tuple[int, ...] | None, bool, Operand]  # atoms (None in GM, where they vary), is it a write


def check_races(program: Program, timeline: Timeline, auto_sync_unknown: bool = False) -> Iterator[Finding]:
    """With `auto_sync_unknown`, a race that the compiler's auto-sync would mend is only a warning."""
    yield from _Detector(program, timeline, auto_sync_unknown).run()
    yield from _shared_scalar_lines(program)


class _Detector:
    """Per atom it keeps the last write, and each lane's last read and last atomic store since."""

    def __init__(self, program: Program, timeline: Timeline, lenient: bool) -> None:
        self.program, self.lenient = program, lenient
        self.ordering = Ordering(program, timeline)
        self.found: dict[object, Finding] = {}

        written = {i.dst.buffer for i in program.instructions if i.dst}
        watched = program.column(lambda i: i.gm and (i.gm.buffer in written or i.gm.buffer.kind == "workspace"), bool)
        accesses = GmAccesses.of(program, watched)
        self.gm = footprints(program, accesses)
        self.gm_codes = [
            dict(zip(np.flatnonzero(watched[core.ids]).tolist(), self.gm.codes[first:last].tolist(), strict=True))
            for core, first, last in zip(program.cores, accesses.bounds, accesses.bounds[1:], strict=False)
        ]
        atoms_of, self.local_bytes = _on_chip_atoms(program)
        self.touches: list[list[_Touch]] = [
            [
                (None if operand.buffer.memory == "GM" else atoms_of[_region(operand)], writes, operand)
                for operand, writes in instruction.accesses
                if operand.buffer.memory != "GM" or watched[number]
            ]
            for number, instruction in enumerate(program.instructions)
        ]

    def run(self) -> Iterator[Finding]:
        program, is_done = self.program, self.ordering.is_done
        pipes = [ISSUE if i.has(Trait.DONE_AT_ISSUE) else int(i.pipe) for i in program.instructions]
        # One shadow per core, and a last one for GM.
        writers: list[dict[int, tuple[int, int]]] = [{} for _ in range(len(program.cores) + 1)]
        readers: list[defaultdict[int, dict[int, int]]] = [defaultdict(dict) for _ in writers]
        last_atomics: dict[int, dict[int, int]] = {}
        atomic = program.column(lambda i: bool(i.atomic), bool).tolist()
        for core, row, number, clock in self.ordering.accesses():
            lane = core * LANES + pipes[number]
            this = lane, row
            for atoms, writes, operand in self.touches[number]:
                space = core
                if atoms is None:
                    atoms, space = self.gm.atoms(self.gm_codes[core][row]), -1
                last_write, last_reads = writers[space], readers[space]
                rivals: defaultdict[tuple[int, int] | None, list[int]] = defaultdict(list)
                for atom in atoms:
                    added = last_atomics.get(atom, ()) if space < 0 else ()
                    if atom in last_write or not added:
                        rivals[last_write.get(atom)].append(atom)
                    for rival_lane in added:
                        rivals[rival_lane, last_atomics[atom][rival_lane]].append(atom)
                    if not writes:
                        last_reads[atom][lane] = row
                        continue
                    for read in last_reads.get(atom, {}).items():
                        rivals[read].append(atom)
                    if atomic[number] and space < 0:  # these do not order each other, so none replaces another
                        last_atomics.setdefault(atom, {})[lane] = row
                    else:
                        last_write[atom] = this
                        last_reads.pop(atom, None)
                        if added:
                            del last_atomics[atom]
                for rival, shared in rivals.items():
                    if rival is None:
                        if not writes and space < 0 and operand.buffer.kind in ("workspace", "output"):
                            self._unwritten(program.instructions[number], operand, shared)
                    elif rival != this and not is_done(clock, core, *rival):
                        self._judge(rival, this, operand, shared)
        yield from self.found.values()
        yield from self.ordering.findings

    def _unwritten(self, instruction: Instruction, operand: Operand, atoms: list[int]) -> None:
        message = (
            f"{instruction.op} reads {self.gm.atom_bytes[atoms].sum():,} bytes of '{operand.buffer.name}' in GM "
            "before anything has written them. Write them first, and order the read after that."
        )
        self.found.setdefault(instruction.site, finding_at([instruction.site], "uninitialised-read", message))

    def _judge(self, one: tuple[int, int], other: tuple[int, int], operand: Operand, atoms: list[int]) -> None:
        if one[0] == other[0] - other[0] % LANES + ISSUE and one[1] < other[1]:
            return  # a scalar read is over before anything after it is issued
        (core_a, row_a), (core_b, row_b) = sorted((lane // LANES, row) for lane, row in (one, other))
        first, second = self.program.instruction(core_a, row_a), self.program.instruction(core_b, row_b)
        key = first.site, second.site, core_a == core_b
        if key in self.found or _ordered_anyway(first, second, core_a == core_b, operand.buffer.memory):
            return
        memory = operand.buffer.memory
        nbytes = (self.gm.atom_bytes if memory == "GM" else self.local_bytes)[sorted(set(atoms))].sum()
        names = self.program.cores[core_a].name, self.program.cores[core_b].name
        sides = [
            f"{i.op} on {i.pipe.name if core_a == core_b else name} {_verb(i, operand)}"
            for i, name in zip((first, second), names, strict=True)
        ]
        pipes = {first.pipe, second.pipe}
        automatic = core_a == core_b and memory == "UB" and (pipes == {Pipe.V} or Pipe.S in pipes)
        if core_a != core_b:
            fix = "Give each core its own bytes, or order them with a cross-core flag or sync_all."
        elif first.pipe == second.pipe:
            fix = f"Put pipe_barrier(PipeID.PIPE_{first.pipe.name}) between them."
        else:
            fix = f"Set and wait for {first.pipe.name}_{second.pipe.name} between them, or use a queue of that path."
        unsure = any(i.has(Trait.INDEXED) and _verb(i, operand) == "reads" for i in (first, second))
        fix += " Ignore this if the gather's offsets never reach those bytes." * unsure
        self.found[key] = finding_at(
            [first.site, second.site],
            "race",
            f"{sides[0]} and {sides[1]} the same {nbytes:,} bytes of '{operand.buffer.label}' in {memory}, and nothing "
            f"orders them. {fix}{' The compiler adds that itself when auto-sync is on.' * automatic}",
            "warning" if unsure or (automatic and self.lenient) else "error",
        )


def _verb(instruction: Instruction, operand: Operand) -> str:
    """What an instruction does to the buffer that `operand` lies in."""
    dst = instruction.dst
    reads_it = any(src.buffer is operand.buffer for src in instruction.srcs)
    writes_it = dst is not None and (
        dst.buffer is operand.buffer or (dst.buffer.memory == operand.buffer.memory and not reads_it)
    )
    return "writes" if writes_it else "reads"


def _ordered_anyway(first: Instruction, second: Instruction, same_core: bool, memory: str) -> bool:
    if memory == "GM" and first.atomic and second.atomic:
        return True
    if not same_core:
        return False
    if first.pipe != second.pipe:
        return memory == "L0C" and is_under_unit_flag(first) and is_under_unit_flag(second)
    if isinstance(second.params, Product):
        return second.params.orders_itself
    return first.pipe in (Pipe.S, Pipe.MTE1)


def _region(operand: Operand) -> tuple[str, Pattern, int]:
    return operand.buffer.memory, operand.pattern, operand.address


def _on_chip_atoms(program: Program) -> tuple[dict[tuple[str, Pattern, int], tuple[int, ...]], np.ndarray]:
    places: defaultdict[str, defaultdict[Pattern, set[int]]] = defaultdict(lambda: defaultdict(set))
    for instruction in program.instructions:
        for operand, _ in instruction.accesses:
            if operand.buffer.memory != "GM":
                places[operand.buffer.memory][operand.pattern].add(operand.address)
    atoms_of, sizes = {}, [np.zeros(0, np.int64)]
    for memory, patterns in places.items():
        parts = partition([(pattern, np.array(sorted(addresses))) for pattern, addresses in patterns.items()])
        regions = [
            (memory, pattern, address) for pattern, addresses in patterns.items() for address in sorted(addresses)
        ]
        first = sum(map(len, sizes))
        for region, atoms in zip(regions, parts.regions.tuples(), strict=True):
            atoms_of[region] = tuple(first + atom for atom in atoms)
        sizes.append(parts.sizes)
    return atoms_of, np.concatenate(sizes)


def _shared_scalar_lines(program: Program) -> Iterator[Finding]:
    """Scalar writes to GM leave each core's data cache as whole 64-byte lines."""
    writes = GmAccesses.of(program, program.column(lambda i: i.kind == Kind.SCALAR and i.dst is not None, bool))
    cores = np.repeat(np.arange(len(program.cores)), np.diff(writes.bounds)).tolist()
    owners: dict[object, tuple[int, Instruction]] = {}
    for core, number, offset in zip(cores, writes.ids.tolist(), writes.offsets.tolist(), strict=True):
        instruction = program.instructions[number]
        assert instruction.dst is not None
        owner, earlier = owners.setdefault((instruction.dst.buffer, offset // 64), (core, instruction))
        if owner != core:
            names = program.cores[owner].name, program.cores[core].name
            yield finding_at(
                [earlier.site, instruction.site],
                "race",
                f"{instruction.op} on {names[0]} and on {names[1]} write the same 64-byte line of "
                f"'{instruction.dst.buffer.name}' in GM. Each core writes the line back whole, so one overwrites the "
                "other. Keep cores 64 bytes apart, or store from UB.",
            )
