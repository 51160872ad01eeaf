"""What a capture's own counters say of the chip that it was taken on, which it does not name."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from ascsim.hardware.chip import Chip
from ascsim.hardware.models import chip_names, load_chip
from ascsim.studies.profiles.capture import Calls, Signature
from ascsim.studies.profiles.columns import CoreCounters

_CLOCK_TOLERANCE = 0.015  # the closest clocks of shipped chips are 1800 and 1850 MHz
_COMMON_SHARE = 0.25  # of the time, in tasks with a block count, for that to be taken for a core count
_KINDS = {"cube_cores": "cube cores", "vector_cores": "vector cores"}


class _Sample(NamedTuple):
    counters: CoreCounters
    weight_us: float  # of the tasks that it stands for


def chip_warnings(capture: Mapping[Signature, Calls], chip: Chip) -> list[str]:
    samples = [
        _Sample(counters, sum(calls.durations_us) / len(calls.launches))
        for calls in capture.values()
        for counters in calls.launches
    ]
    shipped = list(map(load_chip, chip_names()))
    counts = {
        kind: _core_count([s for s in samples if s.counters.kind == kind], getattr(chip, kind), _counts(shipped, kind))
        for kind in _KINDS
    }
    clock = _clock_mhz(sample.counters for sample in samples if sample.counters.blocks <= counts[sample.counters.kind])
    faults = [
        f"its tasks use {count} {_KINDS[kind]}, where {chip.name} has {getattr(chip, kind)}"
        for kind, count in counts.items()
        if count != getattr(chip, kind)
    ]
    if not _has_clock(chip, clock):
        faults.insert(0, f"its counters imply a clock of {clock:,.0f} MHz, where {chip.name} has {chip.clock_mhz:,.0f}")
    if not faults:
        return []
    seen = {kind: counts[kind] for kind in {sample.counters.kind for sample in samples}}
    advice = _advice(shipped, clock, seen)
    return [f"the capture seems to be from another chip: {'; '.join(faults)}. The savings mean little. {advice}"]


def _advice(shipped: Iterable[Chip], clock: float | None, counts: Mapping[str, int]) -> str:
    fitting = [c.name for c in shipped if _has_clock(c, clock) and all(getattr(c, k) == n for k, n in counts.items())]
    return f"Try --chip {' or '.join(fitting)}." if fitting else "No shipped chip fits: give --chip a model file."


def _counts(chips: Iterable[Chip], kind: str) -> set[int]:
    return {getattr(chip, kind) for chip in chips}


def _has_clock(chip: Chip, clock: float | None) -> bool:
    return clock is None or abs(clock / chip.clock_mhz - 1) <= _CLOCK_TOLERANCE


def _clock_mhz(launches: Iterable[CoreCounters]) -> float | None:
    """From tasks whose blocks fit in one wave."""
    clocks = [each.cycles / each.blocks / each.core_us for each in launches if each.cycles and each.core_us]
    return median(clocks) if clocks else None


def _core_count(samples: Sequence[_Sample], own: int, shipped: set[int]) -> int:
    """The chip's own, unless the capture shows another. A kernel may have fewer blocks than cores, or more."""
    if exact := [round(count) for sample in samples if (count := sample.counters.implied_cores)]:
        count, times = Counter(exact).most_common(1)[0]
        if times > len(exact) / 2 and 0 < count <= max(own, *shipped):
            return count
    return _count_by_blocks(samples, own, shipped)


def _count_by_blocks(samples: Sequence[_Sample], own: int, shipped: set[int]) -> int:
    spent: Counter[int] = Counter()
    for sample in samples:
        spent[sample.counters.blocks] += round(1000 * sample.weight_us)
    common = [blocks for blocks, time in spent.items() if time >= _COMMON_SHARE * spent.total()]
    if more := [blocks for blocks in common if blocks > own and (blocks in shipped or blocks < 1.5 * own)]:
        return max(more)
    most = max((blocks for blocks in spent if blocks <= own), default=own)
    return most if most in shipped and most in common and most > own / 2 else own
