"""Cheaper ways to launch a kernel."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ascsim.engine.edits import scaled
from ascsim.hardware.launch import Launched
from ascsim.studies.advice.change import Bound, Change
from ascsim.studies.advice.rerun import MANY_TURNS, Rerun


def launch_remedies(rerun: Rerun) -> Iterator[Change]:
    yield from (_one_wave if rerun.waves > 1 else _fewer_blocks)(rerun)
    yield from _no_framework(rerun)
    yield _fusing(rerun)


def _fewer_blocks(rerun: Rerun) -> Iterator[Change]:
    """At worst, each core then does two cores' work, one after the other."""
    program, launched = rerun.program, Launched.of(rerun.program)
    if program.blocks % 2:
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


def _one_wave(rerun: Rerun) -> Iterator[Change]:
    """A loop would also let one block's work overlap the next one's."""
    program, launched = rerun.program, Launched.of(rerun.program)
    saved = -rerun.launch_change(launched._replace(cores=len(program.first_wave)))
    blocks = launched.first_wave_blocks
    description = f"{blocks} blocks that each loop over their share"
    advice = f"Launch {blocks} blocks in place of {program.blocks:,}, and loop over the work"
    yield _cheaper(rerun, description, advice, saved, start_up_left=1 / rerun.waves, bound="at least")


def _no_framework(rerun: Rerun) -> Iterator[Change]:
    """Only a short kernel is worth writing without queues."""
    if rerun.start_up and rerun.turns.max() * rerun.waves < MANY_TURNS and not rerun.program.is_mixed:
        saved = -rerun.launch_change(Launched.of(rerun.program)._replace(starts_framework=False))
        advice = "Use tensors at fixed addresses, with flags, in place of a TPipe"
        yield _cheaper(rerun, "no TPipe to start", advice, saved)


def _fusing(rerun: Rerun) -> Change:
    launch = rerun.run.timeline.launch_cycles
    return _cheaper(rerun, "no launch of its own", "Fuse it with a neighbouring operator", launch, bound="at most")


def _cheaper(
    rerun: Rerun, description: str, advice: str, saved: float, start_up_left: float = 0, bound: Bound = "about"
) -> Change:
    """The launch takes `saved` cycles fewer, and the framework's start-up only a share of its time."""
    edit = partial(scaled, issue=np.where(rerun.program.starts_framework, start_up_left, 1))
    return Change(description, "launch", edit, saved + rerun.start_up, advice=advice, extra_cycles=-saved, bound=bound)
