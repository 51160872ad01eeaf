"""What each line of the source costs, and by which calls it is reached."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ascsim.analysis.occupancy import CoreUse
from ascsim.hardware.chip import Chip
from ascsim.isa.sync import AUTO_SYNC, UNIT_FLAG
from ascsim.program.instruction import DRAIN_ID, Flag, Instruction, Kind, Pipe
from ascsim.program.program import Program
from ascsim.program.site import Site
from ascsim.program.timeline import Floats

_CALLERS_LISTED = 8


class LineCost(NamedTuple):
    """`calls` are those of all cores. Times are cycles, as a mean over the cores of a kind."""

    calls: int = 0
    busy: float = 0.0  # on the scalar pipe to issue them, and on their own
    stall: float = 0.0  # in which a wait held its pipe up
    critical_share: float = 0.0
    bank_conflict: float = 0.0  # a part of `busy`

    def plus(self, other: "LineCost") -> "LineCost":
        return LineCost._make(mine + theirs for mine, theirs in zip(self, other, strict=True))

    def to_dict(self, chip: Chip) -> dict[str, Any]:
        return {
            "calls": self.calls,
            "busy_us": chip.us(self.busy),
            "stall_us": chip.us(self.stall),
            "critical_share": self.critical_share,
            "bank_conflict_us": chip.us(self.bank_conflict),
        }


def _is_a_call(instruction: Instruction) -> bool:
    """What the compiler or the hardware adds is none. A barrier on all pipes is one, though it has many flags."""
    flag = instruction.flag
    if isinstance(flag, Flag) and flag.id == DRAIN_ID:
        return instruction.kind == Kind.WAIT and flag.source == Pipe.MTE2
    return instruction.op not in (AUTO_SYNC, UNIT_FLAG)


def site_costs(
    program: Program, uses: Sequence[CoreUse], bank_cycles: Floats, critical: Mapping[Site, float]
) -> dict[Site, LineCost]:
    """For each line with its callers. `bank_cycles` are per instruction, and `critical` has shares of the duration."""
    peers = Counter(core.kind for core in program.cores)
    busy, stall = np.zeros((2, len(program.instructions)))
    for core, use in zip(program.cores, uses, strict=True):
        busy[use.instructions] += use.busy_in / peers[core.kind]
        for number, cycles in use.stalled_in.items():
            stall[number] += cycles / peers[core.kind]
    costs = defaultdict[Site, LineCost](LineCost)
    made = program.counts * program.column(_is_a_call, bool)
    columns = (column.tolist() for column in (made, busy, stall, bank_cycles))
    for instruction, calls, worked, waited, collided in zip(program.instructions, *columns, strict=True):
        if (calls or worked) and instruction.site.file:
            costs[instruction.site] = costs[instruction.site].plus(LineCost(calls, worked, waited, 0.0, collided))
    return {site: cost._replace(critical_share=critical.get(site, 0.0)) for site, cost in costs.items()}


def line_rows(costs: Mapping[Site, LineCost], chip: Chip) -> list[dict[str, Any]]:
    """The costliest first."""
    totals, ways = defaultdict[str, LineCost](LineCost), defaultdict[str, list[Site]](list)
    for site in sorted(costs, key=lambda site: _rank(costs[site])):
        totals[str(site)] = totals[str(site)].plus(costs[site])
        ways[str(site)] += [site] * (site.caller is not None)
    return [
        {
            "location": location,
            **total.to_dict(chip),
            "callers": [
                {"stack": list(site.stack), **costs[site].to_dict(chip)} for site in ways[location][:_CALLERS_LISTED]
            ],
        }
        for location, total in sorted(totals.items(), key=lambda entry: _rank(entry[1]))
    ]


def _rank(cost: LineCost) -> tuple[float, float]:
    return -cost.critical_share, -cost.busy


def auto_synced_lines(program: Program) -> list[str]:
    """Those before which the compiler would add a flag or a barrier."""
    return list(dict.fromkeys(str(i.site) for i in program.instructions if i.op is AUTO_SYNC and i.site.file))
