"""Per-core pipe times, under the columns of the vendor's PipeUtilization.csv."""

from ascsim.files.tables import write_csv
from ascsim.files.text import StrPath
from ascsim.program.instruction import Pipe
from ascsim.runs.record import Run

_UNITS = {
    "aic": {
        "cube": Pipe.M,
        "scalar": Pipe.S,
        "mte1": Pipe.MTE1,
        "mte2": Pipe.MTE2,
        "mte3": Pipe.MTE3,
        "fixpipe": Pipe.FIX,
    },
    "aiv": {"vec": Pipe.V, "scalar": Pipe.S, "mte2": Pipe.MTE2, "mte3": Pipe.MTE3},
}
COLUMNS = ["block_id", "sub_block_id"] + [
    f"{kind}_{column}"
    for kind, units in _UNITS.items()
    for column in (
        "time(us)",
        "total_cycles",
        *(f"{unit}_{figure}" for unit in units for figure in ("time(us)", "ratio")),
        "icache_miss_rate",
    )
]


def write_pipe_csv(result: Run, path: StrPath) -> None:
    """Ratios are of the core's own time. The instruction cache is not modelled, so its column is N/A.

    A core that has both units fills the columns of both.
    """
    program, us, rows = result.plan.program, result.plan.chip.us, []
    for core, times, use in zip(program.cores, result.timeline.cores, result.summary.uses, strict=True):
        cycles = times.finish - times.begin
        per_block = max(1, len(program.cores) // program.blocks - 1)
        row: dict[str, object] = dict.fromkeys(COLUMNS, "N/A")
        row["block_id"] = core.block
        row["sub_block_id"] = "cube0" if core.kind != "AIV" else f"vector{core.number % per_block}"
        for kind in _UNITS if core.kind == "AICORE" else [core.kind.lower()]:
            row |= {f"{kind}_time(us)": f"{us(cycles):.6f}", f"{kind}_total_cycles": round(cycles)}
            for unit, busy in (
                (unit, use.pipes[pipe].busy) for unit, pipe in _UNITS[kind].items() if pipe in use.pipes
            ):
                row[f"{kind}_{unit}_time(us)"] = f"{us(busy):.6f}"
                row[f"{kind}_{unit}_ratio"] = f"{busy / (cycles or 1):.6f}"
        rows.append(row)
    write_csv(path, rows, COLUMNS)
