"""How far a simulated time can be trusted, from the validation figures in models/accuracy.json."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from ascsim.files.shipped import shipped
from ascsim.hardware.chip import Chip

ENOUGH_ROWS = 3
_FLOATS = {"fp32", "fp16", "bf16"}
_PLAIN_FUNCTIONS = {"add", "sub", "mul", "maximum", "minimum", "cast", "gelu"}
_SAME_CODE = {"rgdr (a2 kernel)": "rgdr (fla kernel)"}  # they differ only in the sizes of their buffers


def family(scenario: Mapping[str, Any], mapping: Mapping[str, Any]) -> str:
    """The name under which a scenario's kernel is validated."""
    workload = str(scenario["workload"]).strip().lower()
    variant = f"{mapping['kernel']} kernel" if "kernel" in mapping else _variant(workload, scenario.get("problem", {}))
    return f"{workload} ({variant})" if variant else workload


def _variant(workload: str, problem: Mapping[str, Any]) -> str | None:
    """Keys that run other instructions than a workload's plain form, whose timings so say nothing of them."""
    if workload == "copy" and problem.get("op", "load") != "load":
        return str(problem["op"])
    if workload == "elementwise":
        if not {problem["dtype"], problem.get("out_dtype", "fp32")} <= _FLOATS:
            return "on integers"
        if problem.get("y_shape", problem["shape"]) != problem["shape"]:
            return "broadcast"
        return None if problem["op"] in _PLAIN_FUNCTIONS else str(problem["op"])
    if workload in ("matmul", "grouped_matmul"):
        if "weight_dtype" in problem:
            return f"{problem['weight_dtype']} weights"
        return "fused" if problem.get("activation") == "swiglu" or problem.get("out_dtype") == "int8" else None
    return None


@cache
def _groups() -> list[dict[str, Any]]:
    groups: list[dict[str, Any]] = json.loads(shipped("models/accuracy.json").read_text("utf-8"))["groups"]
    return groups


def trust(chip: Chip, scenario: Mapping[str, Any] | None, mapping: Mapping[str, Any]) -> dict[str, Any]:
    """The error on published timings that calibration never saw: for this chip if it has enough, else its kin."""
    is_own = not scenario or scenario["workload"] in ("ascendc", "operator")
    asked = family(scenario, mapping) if scenario and not is_own else "a kernel of your own"
    name = _SAME_CODE.get(asked, asked)
    kin = [group for group in _groups() if (group["family"], group["architecture"]) == (name, chip.architecture)]
    held_out = [group for group in kin if group["held_out_errors"]]
    own = [group for group in held_out if group["chip"] == chip.name]
    groups = own if sum(len(group["held_out_errors"]) for group in own) >= ENOUGH_ROWS else held_out
    errors = sorted(error for group in groups for error in group["held_out_errors"])
    fitted = sum(group["fitted_rows"] for group in kin)
    median = None
    if errors:
        median = (errors[len(errors) // 2] + errors[(len(errors) - 1) // 2]) / 2
        chips = ", ".join(dict.fromkeys(group["chip"] for group in groups))
        note = (
            f"Median error {median:.1%}, worst {errors[-1]:.0%}, on {len(errors)} published "
            f"timing{'s' * (len(errors) > 1)} of {name} on {chips} that calibration did not see."
        )
    elif fitted:
        note = (
            f"Not validated: the {fitted} published timings of {name} on {chip.architecture} were all used in "
            "calibration."
        )
    else:
        note = f"Not validated: there is no published timing of {name} on {chip.architecture}."
    if name != asked:
        note += " That is this kernel's code, with buffers of other sizes."
    return {"validated": bool(errors), "median_error": median, "rows": len(errors), "note": note + _doubts(chip)}


def combined_trust(chip: Chip, parts: Sequence[tuple[float, Mapping[str, Any]]]) -> dict[str, Any]:
    """Of launches in a row, from the duration of each and what `trust` said of it."""
    known = [(us, part) for us, part in parts if part["validated"]]
    known_us, total_us = sum(us for us, _ in known), sum(us for us, _ in parts)
    error = sum(us * part["median_error"] for us, part in known) / known_us if known_us else None
    note = "The total is not validated, and nor is any step."
    if error is not None:
        # Roughly, so that the rows of a sweep share a note.
        share = min(round(known_us / total_us, 1), 0.9)
        steps = f"Steps with about {share:.0%} of it" if share else "A few short steps"
        steps = "All steps" if len(known) == len(parts) else steps
        note = f"The total is not validated. {steps} have published timings, whose median errors average {error:.0%}."
    rows = sum({part["note"]: part["rows"] for _, part in known}.values())
    return {"validated": len(known) == len(parts), "median_error": error, "rows": rows, "note": note + _doubts(chip)}


def _doubts(chip: Chip) -> str:
    note = ""
    if chip.figures["vector_latency_cycles"].kind == "guessed":
        note += " This chip's instruction timing is borrowed from another architecture, and is largely uncalibrated."
    if chip.figures["dram_gb_per_s"].kind == "guessed":
        note += " Its DRAM bandwidth is a guess."
    if changed := [key for key, figure in chip.figures.items() if figure.kind == "override"]:
        note += f" No measurement covers your changes to {', '.join(changed)}."
    return note


def is_within_error(gain: float, accuracy: Mapping[str, Any]) -> bool:
    """Whether a relative gain is too small to believe, given what `trust` said. With no validation, every gain is."""
    return not accuracy["validated"] or abs(gain) < accuracy["median_error"]
