"""Changes to a kernel's instructions that its author could make, where the Program shows room for them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import evolve

from ascsim.analysis.banks import occupancy_of
from ascsim.base.arith import align_up
from ascsim.engine.edits import scaled, shortened, with_costs
from ascsim.engine.tables import Tables
from ascsim.hardware.vector_costs import collision_of
from ascsim.isa.cube import Product
from ascsim.program.instruction import Instruction, Kind, Operand
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.program.timeline import Floats
from ascsim.studies.advice.change import Change, listed, quoted
from ascsim.studies.advice.rerun import MANY_TURNS, Rerun
from ascsim.studies.advice.traffic import doubled_transfers, rarer_loads

_MOSTLY_IDLE = 0.6


def remedies(rerun: Rerun) -> Iterator[Change]:
    for remedy in (_padding, _row_pitch, _full_lanes, _full_fractals, _scalar_work):
        yield from remedy(rerun)
    longer, rarer = list(_longer_calls(rerun)), list(rarer_loads(rerun))
    yield from (*longer, *rarer)
    if longer and rarer and "M" in rerun.summary.demands:
        yield _larger_blocks(longer[0], rarer[0])


def _larger_blocks(longer: Change, rarer: Change) -> Change:
    """A product's larger blocks need both fewer calls and fewer loads."""
    return evolve(
        longer,
        description="larger blocks: half the calls and half the loads",
        edit=lambda tables: rarer.edit(longer.edit(tables)),
        advice="Enlarge m and n of the base block, keeping k, for half the calls and half the loads",
        bound="at most",
    )


def _padding(rerun: Rerun) -> Iterator[Change]:
    if gaps := rerun.run.padding.gaps:
        where = listed(f"{gap.nbytes:,} bytes before '{gap.before.name}'" for gap in gaps)
        yield Change(
            f"a padding of {where}",
            "banks",
            partial(shortened, cycles=rerun.run.padding.saved_by_instruction),
            rerun.critical("V"),
            advice=f"Leave {where} unused in UB, with an unused TBuf or by moving the offsets from there on",
            sites=tuple(gap.before.site for gap in gaps),
        )


def _row_pitch(rerun: Rerun) -> Iterator[Change]:
    """For operands whose own blocks collide, which no gap between buffers can help."""
    saved, names = np.zeros(len(rerun.program.instructions)), list[str]()
    for number in np.flatnonzero(rerun.summary.bank_cycles > 0).tolist():
        instruction = rerun.program.instructions[number]
        cause, operands = collision_of(instruction, rerun.chip)
        if cause == "stride":
            wider = _with_wider_rows(instruction, operands)
            saved[number] = max(0, occupancy_of(instruction, rerun.chip) - occupancy_of(wider, rerun.chip))
            names += [operand.buffer.name for operand in operands] if saved[number] else []
    if names:
        sites = rerun.costliest(saved)
        yield Change(
            f"rows of {quoted(names)} that are one block wider",
            "banks",
            partial(shortened, cycles=saved),
            rerun.critical("V"),
            advice=f"Pad each row of {quoted(names)} by {BLOCK_BYTES} bytes, for an odd block stride{rerun.at(sites)}",
            sites=sites,
        )


def _with_wider_rows(instruction: Instruction, operands: tuple[Operand, ...]) -> Instruction:
    def widened(operand: Operand) -> Operand:
        runs = tuple((offset + row * BLOCK_BYTES, length) for row, (offset, length) in enumerate(operand.pattern.runs))
        return operand._replace(pattern=operand.pattern._replace(runs=runs)) if operand in operands else operand

    return instruction.with_operands(widened)


def _is_scalar_access(instruction: Instruction) -> bool:
    return instruction.kind == Kind.SCALAR and bool(instruction.accesses)


def _longer_calls(rerun: Rerun) -> Iterator[Change]:
    """Half as many calls pay half the issue, flags and latencies. The pipeline then takes a turn longer to fill."""
    program = rerun.program
    looped = (rerun.turns >= MANY_TURNS) & ~program.column(_is_scalar_access, bool)
    if not (looped & program.is_work).any() or not _has_room_for_twice(rerun):
        return
    fixed, is_short = np.where(looped, 0.5, 1), _lane_shares(rerun) <= 0.5

    def edit(tables: Tables) -> Tables:
        occupancy = np.where(looped & (is_short | ~program.is_work), 0.5, 1)
        halved = scaled(doubled_transfers(rerun, looped), issue=fixed, occupancy=occupancy, latency=fixed)
        return evolve(tables, costs=halved.costs)

    yield Change(
        "half as many calls, each twice as long",
        "S" if rerun.critical("S") > rerun.critical("MTE2", "MTE3", "V") else "sync",
        edit,
        rerun.run.timeline.kernel_cycles / 2,
        advice="Double the tiles, for which there is room, so that each call covers twice as much",
        extra_cycles=rerun.run.timeline.kernel_cycles / float(rerun.turns[looped & program.is_work].min()) / 2,
    )


def _has_room_for_twice(rerun: Rerun) -> bool:
    """By the bytes that instructions touch, since a library may claim a whole memory and use a part."""
    operands = {operand for instruction in rerun.program.instructions for operand, _ in instruction.accesses}
    for memory, found in rerun.run.plan.memory.items():
        touched = reach = 0
        for start, end in sorted({operand.span for operand in operands if operand.buffer.memory == memory}):
            touched, reach = touched + max(0, end - max(start, reach)), max(reach, end)
        if 2 * touched > found.capacity_bytes:
            return False
    return True


def _lane_shares(rerun: Rerun) -> Floats:
    def share(instruction: Instruction) -> float:
        lanes = instruction.lanes
        return lanes.active / (lanes.repeats * lanes.width) if lanes and lanes.active else 1

    return rerun.program.column(share, np.float64)


def _full_lanes(rerun: Rerun) -> Iterator[Change]:
    """Only where there are several repeats to merge."""
    repeats = rerun.program.column(lambda i: i.lanes.repeats if i.lanes else 1, np.float64)
    shares = np.maximum(_lane_shares(rerun), 1 / np.maximum(repeats, 1))
    advice = "Pack more rows into a repeat{at}: as few as {least} of lanes are on"
    return _filled(rerun, "V", shares, "every lane on{at}", advice)


def _full_fractals(rerun: Rerun) -> Iterator[Change]:
    def share(instruction: Instruction) -> float:
        product = instruction.params
        if not isinstance(product, Product) or not product.m * product.n:
            return 1
        return product.m * product.n / (align_up(product.m, 16) * align_up(product.n, 16))

    shares = np.where(rerun.turns < MANY_TURNS, 1, rerun.program.column(share, np.float64))
    advice = "Batch rows so that m and n fill 16{at}: as little as {least} is useful"
    return _filled(rerun, "M", shares, "no padding in the products{at}", advice)


def _filled(rerun: Rerun, pipe: str, shares: Floats, description: str, advice: str) -> Iterator[Change]:
    """Instructions that are mostly idle take only their useful share. The texts get the lines, and the least share."""
    shares = np.where(shares > _MOSTLY_IDLE, 1, shares)
    if sites := rerun.costliest((1 - shares) * rerun.tables.costs.occupancy):
        words = {"at": rerun.at(sites), "least": f"{shares.min():.0%}"}
        yield Change(
            description.format_map(words),
            pipe,
            partial(scaled, occupancy=shares),
            rerun.critical(pipe),
            advice=advice.format_map(words),
            sites=sites,
            bound="at most",
        )


def _scalar_work(rerun: Rerun) -> Iterator[Change]:
    """Reads and writes of single elements."""
    program = rerun.program
    is_access = program.column(_is_scalar_access, bool) & (rerun.turns >= MANY_TURNS)

    def edit(tables: Tables) -> Tables:
        keeps_misses = (program.touches_gm & (program.kinds == Kind.SCALAR) & ~is_access).any()
        freed = scaled(tables, issue=np.where(is_access, 0, 1))
        return freed if keeps_misses else with_costs(freed, scalar_miss=0.0)

    if sites := rerun.costliest(is_access * rerun.tables.costs.issue):
        yield Change(
            f"no scalar access to elements{rerun.at(sites)}",
            "S",
            edit,
            rerun.critical("S"),
            advice=f"Replace the scalar loop over elements{rerun.at(sites)} by copies and vector instructions",
            sites=sites,
            bound="at most",
        )
