"""Where each side's time and memory go: by resource, pipe, line and buffer."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from string import digits
from typing import Any

from ascsim.reports.diff.alignment import Alignment, Line
from ascsim.reports.diff.pairs import LINE_FIGURES, gap
from ascsim.reports.diff.steps import Step, StepPair
from ascsim.reports.selection import COLOURS

Row = dict[str, Any]


def _sides(pairs: Sequence[StepPair]) -> Iterator[tuple[int, Step]]:
    return ((side, step) for pair in pairs for side, step in enumerate(pair) if step)


def critical_rows(pairs: Sequence[StepPair]) -> list[Row]:
    """They add up to each side's duration, and so their changes to the whole change. The largest change is first."""
    times = defaultdict[str, list[float]](lambda: [0.0, 0.0])
    for side, step in _sides(pairs):
        for resource, share in step.report["critical_path"]["by_resource"].items():
            times[resource][side] += share * step.run.duration_us
    ranked = sorted(times, key=lambda resource: (-gap(times[resource]), -max(times[resource])))
    return [{"resource": resource, "critical_us": times[resource]} for resource in ranked if any(times[resource])]


def pipe_rows(pairs: Sequence[StepPair]) -> list[Row]:
    """Means over the launched cores of a kind, added over the steps."""
    lanes = defaultdict[tuple[str, str], Row](lambda: {"busy_us": [0.0, 0.0], "stall_us": [0.0, 0.0]})
    for side, step in _sides(pairs):
        peers = Counter(core["name"].rstrip(digits) for core in step.report["cores"])
        for core in step.report["cores"]:
            kind = core["name"].rstrip(digits)
            for pipe, use in core["pipes"].items():
                lanes[kind, pipe]["busy_us"][side] += use["busy_us"] / peers[kind]
                lanes[kind, pipe]["stall_us"][side] += sum(use["stalls"].values()) / peers[kind]
    ordered = sorted(lanes, key=lambda lane: (lane[0], list(COLOURS).index(lane[1])))
    return [
        {"core": kind, "pipe": pipe, **lanes[kind, pipe]} for kind, pipe in ordered if any(lanes[kind, pipe]["busy_us"])
    ]


def line_rows(pair: StepPair, alignment: Alignment) -> Iterator[Row]:
    costs = defaultdict[Line, Row](lambda: {key: [0, 0] for key in LINE_FIGURES})
    for side, step in _sides([pair]):
        for entry in step.report["lines"]:
            figures = entry | {"critical_us": entry["critical_share"] * step.run.duration_us}
            own = costs[(alignment.of_a, alignment.of_b)[side](entry["location"])]
            for key in LINE_FIGURES:
                own[key][side] += figures[key]
    for line, figures in costs.items():
        yield {"location": line.locations, "status": line.files.status(line.row), "text": line.texts, **figures}


def memory_rows(pair: StepPair) -> Iterator[Row]:
    maps = [report or {} for report in pair.each(lambda step: step.report["memory"])]
    for memory in {**maps[0], **maps[1]}:
        own = [side.get(memory) for side in maps]
        if any(found and found["buffers"] for found in own):
            keys = "needed_bytes", "capacity_bytes", "overflow_bytes"
            yield {"memory": memory} | {key: [found and found[key] for found in own] for key in keys}


def buffer_rows(pair: StepPair) -> Iterator[Row]:
    """The slots of a queue count as one buffer."""
    sizes = defaultdict[tuple[str, str], list[int]](lambda: [0, 0])
    for side, step in _sides([pair]):
        for memory, found in step.run.plan.memory.items():
            for buffer in found.buffers:
                sizes[memory, buffer.name][side] += buffer.nbytes
    return ({"memory": memory, "buffer": name, "bytes": own} for (memory, name), own in sizes.items())
