"""The views of a plan and of a run."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean
from string import ascii_uppercase, digits
from typing import Any

from ascsim.checks.registry import CHECKS
from ascsim.program.site import short_site
from ascsim.reports.blocks import Block, Facts, Heading, Paragraph, Table, cell, percent, size
from ascsim.reports.operator_view import operator_facts, record_table
from ascsim.reports.why_view import floor_facts, limit_facts, why_view

Report = Mapping[str, Any]
_LISTED, _CALLERS = 24, 6


def settings(table: Mapping[str, Any]) -> str:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= {f"{key}.{name}": each for name, each in value.items()} if isinstance(value, Mapping) else {key: value}
    return ", ".join(f"{key}={str(v).lower() if isinstance(v, bool) else v}" for key, v in flat.items()) or "-"


def plan_view(report: Report) -> Iterator[Block]:
    yield Heading(f"{report['workload']} on {report['chip']}: plan")
    yield from findings_view(report)
    yield Facts(
        [
            *_problem_facts(report),
            *([] if "operator" in report else [("Tiling", settings(report["tiling"]))]),
            ("Instructions", f"{report['instructions']:,} copies and arithmetic"),
            *_memory_facts(report),
        ]
    )
    if "operator" in report and report["tiling"]:
        yield record_table(report)
    for memory in report["memory"]:
        yield from _buffers(report, memory)
    if report["schedule"]:
        rows = [
            [
                str(core),
                cell(len(tasks)),
                " ".join(str(task).replace(" ", "") for task in tasks[:3]) + " ..." * (len(tasks) > 3),
            ]
            for core, tasks in enumerate(report["schedule"][:128])
        ]
        yield Table("Schedule", ["core", "tasks", "in order"], rows)


def run_view(report: Report) -> Iterator[Block]:
    yield from answer_view(report)
    yield from detail_view(report)


def answer_view(report: Report) -> Iterator[Block]:
    """What a reader wants first: the findings, the time, and what limits it."""
    yield Heading(f"{report['workload']} on {report['chip']}")
    yield from findings_view(report)
    parts = f"kernel {report['kernel_us']:,.2f} + launch {report['launch_us']:,.2f}; {report['cycles']:,} cycles"
    limits = *limit_facts(report["explanation"]), *floor_facts(report)
    yield Facts([*time_facts(report, parts), *verification_facts(report), *limits, *check_facts(report)])


def detail_view(report: Report) -> Iterator[Block]:
    yield Facts([(name, text) for name, text in _headlines(report) if text])
    for memory, found in report["memory"].items():
        if found["overflow_bytes"]:
            yield from _buffers(report, memory)
    yield _pipes(report)
    if queues := report["queues"]:
        keys = "name", "slots", "mean_in_use", "peak_in_use", "producer_wait_us", "consumer_wait_us"
        columns = ["queue", "slots", "mean in use", "peak", "producer waits µs", "consumer waits µs"]
        yield Table("TQue slots", columns, [[cell(queue[key]) for key in keys] for queue in queues])
    yield _cores(report)
    yield from why_view(report)


def program_view(report: Report) -> Iterator[Block]:
    """A launch that comes to the same as an earlier one is only counted."""
    alike: dict[str, list[int]] = defaultdict(list)
    for number, launch in enumerate(report["launches"], 1):
        alike[repr([launch[key] for key in ("workload", "duration_us", "findings")])].append(number)
    for first, *others in alike.values():
        launch = report["launches"][first - 1]
        again = f" (and {len(others):,} more like it)" if others else ""
        yield from run_view(launch | {"workload": f"Launch {first}{again}: {launch['workload']}"})
    for warning in report["warnings"]:
        yield Paragraph(f"warning: {warning}", "warning")
    count = len(report["launches"])
    ending = "was stopped" if "error" in report else f"exited with {report['exit_code']}"
    launches = f"{count:,} launch{'es' * (count != 1)}, of {report['duration_us']:,.2f} µs in all{_range_text(report)}"
    yield Paragraph(f"The program {ending} after {launches}. Time on the host is not simulated.")


def findings_view(report: Report) -> Iterator[Block]:
    for finding in report["findings"]:
        places = "".join(_place(location, finding["stacks"]) for location in finding["locations"])
        yield Paragraph(f"{finding['severity']} {finding['code']}: {finding['message']}{places}", finding["severity"])


def _place(location: str, stacks: list[list[str]]) -> str:
    lines = [f"\n  at {location}"]
    for first, *callers in stacks:
        if first == location and callers:
            shown = ", ".join(map(short_site, callers[:_CALLERS])) + ", ..." * (len(callers) > _CALLERS)
            lines.append(f"\n    called from {shown}")
    return "".join(lines)


def _problem_facts(report: Report) -> Iterator[tuple[str, str]]:
    problem = (report["scenario"] or {}).get("problem", {})
    if "operator" in report:
        yield from operator_facts(report)
        return
    if "matmul" in report and "group_list" in problem:
        sizes = [k if problem["group_axis"] == "k" else m for m, _, k in report["matmul"]["groups"]]
        yield (
            "Groups",
            f"{len(sizes):,} with {sum(sizes):,} rows in all; the largest has {max(sizes):,}, "
            f"and {sizes.count(0)} are empty",
        )
    if report["mapping"]:
        yield "Mapping", settings(report["mapping"])
    if report["ignored_keys"]:
        yield "No effect", f"{', '.join(report['ignored_keys'])}: not used with this scheduler and problem"


def _memory_facts(report: Report) -> Iterator[tuple[str, str]]:
    for memory, found in report["memory"].items():
        if found["buffers"]:
            rest = (
                f"{found['overflow_bytes']:,} too many"
                if found["overflow_bytes"]
                else f"{found['slack_bytes']:,} spare"
            )
            yield memory, f"{found['needed_bytes']:,} of {found['capacity_bytes']:,} bytes, {rest}"


def _buffers(report: Report, memory: str) -> Iterator[Block]:
    found = report["memory"][memory]
    rows = []
    for buffer in found["buffers"]:
        past = min(buffer["bytes"], buffer["address"] + buffer["bytes"] - found["capacity_bytes"])
        rows.append([buffer["name"], cell(buffer["address"]), cell(buffer["bytes"]), cell(past) if past > 0 else ""])
    if rows:
        yield Table(f"{memory} map", ["buffer", "address", "bytes", "past the end"], rows)


def _range_text(report: Report) -> str:
    """What follows a time, if it has a range."""
    span = report["accuracy"] and report["accuracy"]["range_us"]
    if not span:
        return ""
    low, high = (f"{float(f'{us:.3g}'):,.10g}" for us in span)
    has_errors = any(finding["severity"] == "error" for finding in report.get("findings", ()))
    return f"; likely {low} to {high} µs on a chip" + ", if it ran" * has_errors


def time_facts(report: Report, parts: str) -> Iterator[tuple[str, str]]:
    yield "Hangs after" if report["hung"] else "Time", f"{report['duration_us']:,.2f} µs ({parts}){_range_text(report)}"
    yield "Accuracy", report["accuracy"]["note"]


def verification_facts(report: Report) -> Iterator[tuple[str, str]]:
    if verdict := report.get("verification"):
        yield "Verification", verification_text(verdict)


def check_facts(report: Report) -> Iterator[tuple[str, str]]:
    text = ", ".join(report["checks"]) + ("" if report["findings"] else ": no findings")
    has_all = any(check.costly and check.name in report["checks"] for check in CHECKS)
    yield "Checks", text if has_all else f"{text}. Races and unwritten memory need `--checks all`."


def _headlines(report: Report) -> Iterator[tuple[str, str]]:
    balance = report["balance"]
    yield from _problem_facts(report)
    yield from _memory_facts(report)
    idle = f"{balance['idle_cores']} of {balance['available_cores']} cores idle"
    yield "Launch", _launch_text(report)
    yield "Load balance", f"the slowest core takes {balance['imbalance']:.2f} times the mean; {idle}"
    yield "Traffic", traffic_text(report["traffic"])
    shares = {
        "vector lanes": report["efficiency"]["lane_efficiency"],
        "DMA bytes": report["efficiency"]["dma_efficiency"],
        "cube utilisation": report["efficiency"]["cube_utilisation"],
        "padding waste": report.get("matmul", {}).get("padding_waste"),
    }
    yield "Efficiency", ", ".join(f"{name} {percent(share)}" for name, share in shares.items() if share is not None)
    yield "Values", "" if report["values"] else "not computed; this run is timing only"
    if added := list(map(short_site, report["auto_sync"])):
        more = f" and {len(added) - _CALLERS} more lines" * (len(added) > _CALLERS)
        yield "Auto-sync", f"the compiler adds flags or barriers at {', '.join(added[:_CALLERS])}{more}"


def _launch_text(report: Report) -> str:
    dispatch, fetch = report["launch_parts"]["dispatch_us"], report["launch_parts"]["code_fetch_us"]
    text, start_up = f"dispatch {dispatch:,.2f} µs, fetching code {fetch:,.2f} µs", report["start_up_us"]
    return f"{text}; the kernel then takes {start_up:,.2f} µs to start the framework" if start_up >= 0.01 else text


def verification_text(verdict: Report) -> str:
    outputs = verdict["outputs"].items()
    wrong = [f"{out['wrong_elements']:,} wrong in '{name}'" for name, out in outputs if out["wrong_elements"]]
    error = "not a number" if verdict["max_abs_error"] is None else f"{verdict['max_abs_error']:.3g}"
    outcome = "passed" if verdict["passed"] else f"FAILED, with {', '.join(wrong)}"
    return f"{outcome}; the largest error against FP64 is {error}"


def traffic_text(traffic: Report) -> str:
    dram = f"DRAM {size(traffic['dram_read_bytes'])} read and {size(traffic['dram_write_bytes'])} written"
    return f"{dram}; L2 {size(traffic['l2_bytes'])}, hit rate {percent(traffic['l2_hit_rate'])}"


def _pipes(report: Report) -> Table:
    lanes = defaultdict(list)
    for core in report["cores"]:
        for pipe, use in core["pipes"].items():
            lanes[f"{core['name'].rstrip(digits)} {pipe}"].append(use)
    rows = []
    for name, uses in lanes.items():
        stalls: Counter[str] = Counter()
        for use in uses:
            stalls.update(use["stalls"])
        if any(use["busy_us"] for use in uses):
            causes = ", ".join(f"{cause} {us / len(uses):,.2f}" for cause, us in stalls.most_common(3))
            busy, occupancy = (fmean(use[key] for use in uses) for key in ("busy_us", "occupancy"))
            rows.append([name, cell(busy), percent(occupancy), causes])
    return Table("Pipes, mean over the launched cores", ["pipe", "busy µs", "occupancy", "stalls by cause, µs"], rows)


def _cores(report: Report) -> Table:
    """Of many cores, the slowest and the fastest of each kind."""
    cores, title, work = report["cores"], "Occupancy by core", report.get("matmul")
    if len(cores) > _LISTED:
        ranked = [
            sorted((c for c in cores if c["name"][:3] == kind), key=lambda c: c["finish_us"]) for kind in ("AIC", "AIV")
        ]
        shown = {core["name"] for own in ranked for core in own[:3] + own[-3:]}
        title += f": the slowest and fastest of {len(cores)}"
        cores = [core for core in cores if core["name"] in shown]
    pipes = list(dict.fromkeys(pipe for core in cores for pipe, use in core["pipes"].items() if use["busy_us"]))
    rows = []
    for core in cores:
        row = [
            core["name"],
            cell(core["finish_us"]),
            *(percent(core["pipes"].get(p, {}).get("occupancy")) for p in pipes),
        ]
        if work and core["name"].startswith("AIC"):
            row += [
                cell(work[key][int(core["name"].lstrip(ascii_uppercase))])
                for key in ("tiles_per_core", "useful_macs_per_core")
            ]
        elif work:
            row += ["-", "-"]
        rows.append(row)
    return Table(title, ["core", "finish µs", *pipes, *["tiles", "useful MACs"] * bool(work)], rows)
