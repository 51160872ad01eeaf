"""Which published timings speak for a scenario's kernel."""

from collections.abc import Mapping
from typing import Any

from ascsim.files.text import fold
from ascsim.hardware.chip import Chip
from ascsim.hardware.ranges import Kind, Subject
from ascsim.workloads import is_built_in

_OWN_CODE = ("ascendc", "operator")
_LIKENESS = {
    **dict.fromkeys(["matmul", "grouped_matmul"], "matmuls"),
    **dict.fromkeys(["attention", "gdn_chunk"], "attention kernels"),
}
_SAME_CODE = {"rgdr (a2 kernel)": "rgdr (fla kernel)"}  # they differ only in the sizes of their buffers
_FLOATS = {"fp32", "fp16", "bf16"}
_PLAIN_FUNCTIONS = {"add", "sub", "mul", "maximum", "minimum", "cast", "gelu"}


def subject_of(chip: Chip, scenario: Mapping[str, Any] | None, mapping: Mapping[str, Any]) -> Subject:
    """`mapping` has the defaults filled in. A bare kernel has no scenario."""
    workload = fold(str(scenario["workload"])) if scenario else ""
    if not scenario or workload in _OWN_CODE or not is_built_in(workload):
        return Subject("known tilings", None, None, chip.architecture, chip.name)
    variant = f"{mapping['kernel']} kernel" if "kernel" in mapping else _variant(workload, scenario.get("problem", {}))
    family = f"{workload} ({variant})" if variant else workload
    kind: Kind = "known tilings" if _is_hand_written(family, mapping, chip) else "vendor operators"
    if workload == "rgdr":
        return Subject("RGDR", None, _SAME_CODE.get(family, family), chip.architecture, chip.name)
    return Subject(kind, _LIKENESS.get(workload, "vector kernels"), family, chip.architecture, chip.name)


def _is_hand_written(family: str, mapping: Mapping[str, Any], chip: Chip) -> bool:
    """Whether it is a public kernel with that very tiling. Any other stands in for the vendor's operator."""
    if family in ("matmul", "grouped_matmul"):
        return mapping.get("library") is False and chip.split_cores  # the 310P's default has no library either
    return family == "copy" or (family == "elementwise" and mapping.get("dynamic") is False)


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
