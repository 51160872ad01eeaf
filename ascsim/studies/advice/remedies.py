"""Changes to a kernel's instructions and launch that its author could make, where the Program shows room for them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import evolve

from ascsim.analysis.banks import occupancy_of
from ascsim.base.arith import align_up
from ascsim.engine.edits import scaled, with_costs
from ascsim.engine.tables import Tables
from ascsim.hardware.launch import Launched
from ascsim.hardware.vector_costs import collision_of
from ascsim.isa.cube import Product
from ascsim.program.instruction import Instruction, Kind, Operand
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.program.timeline import Floats
from ascsim.studies.advice.change import Change, Edit, listed, quoted
from ascsim.studies.advice.rerun import Rerun
from ascsim.studies.advice.traffic import doubled_transfers

_MANY_TURNS = 8
_MOSTLY_IDLE = 0.6
_LEAD = 0.25  # of the costliest line's time, for another to be named with it


def remedies(rerun: Rerun) -> Iterator[Change]:
    for remedy in (_padding, _row_pitch, _longer_calls, _full_lanes, _full_fractals, _scalar_work, _fewer_blocks):
        yield from remedy(rerun)
    yield from _no_framework(rerun)
    yield _fusing(rerun)


def _adding(rerun: Rerun, cycles: Floats) -> Edit:
    """To each instruction's occupancy."""
    return partial(scaled, occupancy=1 + cycles / np.maximum(rerun.tables.costs.occupancy, 1e-9))


def _padding(rerun: Rerun) -> Iterator[Change]:
    if gaps := rerun.run.padding.gaps:
        where = listed(f"{gap.nbytes:,} bytes before '{gap.before.name}'" for gap in gaps)
        yield Change(
            f"a padding of {where}",
            "banks",
            _adding(rerun, -rerun.run.padding.saved_by_instruction),
            rerun.critical("V"),
            advice=f"Leave {where} unused in UB, moving all that lies above",
            sites=tuple(gap.before.site for gap in gaps),
        )


def _row_pitch(rerun: Rerun) -> Iterator[Change]:
    """For operands whose own blocks collide, which no gap between buffers can help."""
    changes, names = np.zeros(len(rerun.program.instructions)), list[str]()
    for number in np.flatnonzero(rerun.summary.bank_cycles > 0).tolist():
        instruction = rerun.program.instructions[number]
        cause, operands = collision_of(instruction, rerun.chip)
        if cause == "stride":
            wider = _with_wider_rows(instruction, operands)
            changes[number] = min(0, occupancy_of(wider, rerun.chip) - occupancy_of(instruction, rerun.chip))
            names += [operand.buffer.name for operand in operands] if changes[number] else []
    if names:
        sites = rerun.costliest(-changes)
        yield Change(
            f"rows of {quoted(names)} that are one block wider",
            "banks",
            _adding(rerun, changes),
            rerun.critical("V"),
            advice=f"Pad each row of {quoted(names)} by {BLOCK_BYTES} bytes, for an odd block stride{rerun.at(sites)}",
            sites=sites,
        )


def _with_wider_rows(instruction: Instruction, operands: tuple[Operand, ...]) -> Instruction:
    def widened(operand: Operand) -> Operand:
        runs = tuple((offset + row * BLOCK_BYTES, length) for row, (offset, length) in enumerate(operand.pattern.runs))
        return operand._replace(pattern=operand.pattern._replace(runs=runs)) if operand in operands else operand

    return evolve(
        instruction, dst=instruction.dst and widened(instruction.dst), srcs=tuple(map(widened, instruction.srcs))
    )


def _longer_calls(rerun: Rerun) -> Iterator[Change]:
    """Half as many calls pay half the issue, flags and latencies. The pipeline then takes a turn longer to fill."""
    program, maps = rerun.program, rerun.run.plan.memory.values()
    is_per_element = program.column(lambda i: i.kind == Kind.SCALAR and i.slot is None, bool)
    looped = (rerun.turns >= _MANY_TURNS) & ~is_per_element
    if not (looped & program.is_work).any() or any(2 * each.needed_bytes > each.capacity_bytes for each in maps):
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


def _lane_shares(rerun: Rerun) -> Floats:
    def share(instruction: Instruction) -> float:
        lanes = instruction.lanes
        return lanes.active / (lanes.repeats * lanes.width) if lanes and lanes.active else 1

    return rerun.program.column(share, np.float64)


def _full_lanes(rerun: Rerun) -> Iterator[Change]:
    """Only where there are several repeats to merge."""
    repeats = rerun.program.column(lambda i: i.lanes.repeats if i.lanes else 1, np.float64)
    shares = np.maximum(_lane_shares(rerun), 1 / np.maximum(repeats, 1))
    shares[shares > _MOSTLY_IDLE] = 1
    if sites := rerun.costliest((1 - shares) * rerun.tables.costs.occupancy):
        yield Change(
            f"every lane on{rerun.at(sites)}",
            "V",
            partial(scaled, occupancy=shares),
            rerun.critical("V"),
            advice=f"Pack more rows into a repeat{rerun.at(sites)}: as few as {shares.min():.0%} of lanes are on",
            sites=sites,
            bound="at most",
        )


def _full_fractals(rerun: Rerun) -> Iterator[Change]:
    def share(instruction: Instruction) -> float:
        product = instruction.params
        if not isinstance(product, Product) or not product.m * product.n:
            return 1
        return product.m * product.n / (align_up(product.m, 16) * align_up(product.n, 16))

    shares = rerun.program.column(share, np.float64)
    shares[(shares > _MOSTLY_IDLE) | (rerun.turns < _MANY_TURNS)] = 1
    if sites := rerun.costliest((1 - shares) * rerun.tables.costs.occupancy):
        yield Change(
            f"no padding in the products{rerun.at(sites)}",
            "M",
            partial(scaled, occupancy=shares),
            rerun.critical("M"),
            advice=f"Batch rows so that m and n fill 16{rerun.at(sites)}: as little as {shares.min():.0%} is useful",
            sites=sites,
            bound="at most",
        )


def _scalar_work(rerun: Rerun) -> Iterator[Change]:
    """Reads and writes of single elements."""
    program = rerun.program
    is_access = program.column(lambda i: i.kind == Kind.SCALAR and bool(i.accesses), bool) & (
        rerun.turns >= _MANY_TURNS
    )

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


def _fewer_blocks(rerun: Rerun) -> Iterator[Change]:
    """At worst, each core then does two cores' work, one after the other."""
    program, launched = rerun.program, Launched.of(rerun.program)
    if program.blocks % 2 or launched.first_wave_blocks < program.blocks:
        return
    saved = -rerun.launch_change(launched._replace(cores=launched.cores // 2, first_wave_blocks=program.blocks // 2))
    twice = np.where(program.starts_framework, 1, 2)
    yield Change(
        f"{program.blocks // 2} blocks that each do twice the work",
        "launch",
        partial(scaled, issue=twice, occupancy=2, latency=2),
        saved,
        advice=f"Launch {program.blocks // 2} blocks in place of {program.blocks}, since each adds to the launch",
        extra_cycles=-saved,
        bound="at least",
    )


def _no_framework(rerun: Rerun) -> Iterator[Change]:
    """Only a short kernel is worth writing without queues."""
    if rerun.start_up and rerun.turns.max() < _MANY_TURNS and not rerun.program.is_mixed:
        saved = -rerun.launch_change(Launched.of(rerun.program)._replace(starts_framework=False))
        yield Change(
            "no TPipe to start",
            "launch",
            partial(scaled, issue=np.where(rerun.program.starts_framework, 0, 1)),
            saved + rerun.start_up,
            advice="Use tensors at fixed addresses, with flags, in place of a TPipe",
            extra_cycles=-saved,
        )


def _fusing(rerun: Rerun) -> Change:
    launch = rerun.run.timeline.launch_cycles
    return Change(
        "no launch of its own",
        "launch",
        partial(scaled, issue=np.where(rerun.program.starts_framework, 0, 1)),
        launch + rerun.start_up,
        advice="Fuse it with a neighbouring operator",
        extra_cycles=-launch,
        bound="at most",
    )
