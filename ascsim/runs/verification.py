"""Seeded inputs for a workload, and the comparison of its outputs with the FP64 reference."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.base.arith import chunks
from ascsim.base.dtypes import DataType
from ascsim.base.errors import ScenarioError
from ascsim.program.access import unpack
from ascsim.program.instruction import Buffer
from ascsim.runs.arguments import parameter_names
from ascsim.runs.scenario import Scenario
from ascsim.workloads.contract import Arrays, Launch, Placeholder

MAX_BYTES = 1 << 30

# An output may be off by one unit in its last place, plus what fp32 arithmetic loses beside the largest value.
_LAST_PLACE = {"fp16": 2.0**-10, "bf16": 2.0**-7, "fp32": 2.0**-23}
_FP32_NOISE = 2e-5
_FP16_SMALLEST = 2.0**-24
_PIECE = 1 << 14  # elements compared at a time, which stay in the CPU's cache


@frozen
class Verification:
    passed: bool
    max_abs_error: float | None  # None if an output holds NaN where the reference does not
    outputs: Mapping[str, Mapping[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        return {"passed": self.passed, "max_abs_error": self.max_abs_error, "outputs": dict(self.outputs)}


def seeded_inputs(scenario: Scenario, launch: Launch, seed: int) -> Arrays:
    """Every input by name, already rounded to its type."""
    workload = scenario.workload
    if workload.reference is None:
        raise ScenarioError(f"workload: '{workload.name}' has no reference, so it cannot be verified")
    names = parameter_names(launch.kernel, len(launch.args))
    tensors = {a.name or name: a for name, a in zip(names, launch.args, strict=True) if isinstance(a, Placeholder)}
    if (total := sum(tensor.nbytes for tensor in tensors.values())) > MAX_BYTES:
        raise ScenarioError(
            f"problem: its tensors take {total:,} bytes, and verification computes at most {MAX_BYTES:,}. "
            "Verify a smaller problem with the same mapping."
        )
    rng = np.random.default_rng(seed)
    special = workload.inputs(scenario.problem, rng) if workload.inputs else {}
    inputs = {}
    for name, tensor in tensors.items():
        if tensor.role not in ("output", "workspace"):
            values = special.get(name) if tensor.values is None else tensor.values
            values = _random(tensor, rng) if values is None else values
            inputs[name] = np.asarray(values).astype(tensor.dtype.numpy).reshape(tensor.shape)
    return inputs


def _random(tensor: Placeholder, rng: np.random.Generator) -> NDArray[Any]:
    if tensor.dtype.name == "mxscale":
        return np.exp2(rng.integers(-3, 2, tensor.shape))
    if tensor.dtype.is_float:
        return rng.standard_normal(tensor.shape, np.float32)
    return rng.integers(0 if tensor.dtype.name.startswith("u") else -100, 100, tensor.shape, np.int8)


def verify(
    scenario: Scenario,
    inputs: Arrays,
    tensors: Mapping[Buffer, Placeholder],
    results: Mapping[Buffer, NDArray[np.uint8]],
) -> Verification:
    assert scenario.workload.reference is not None
    exact = {
        name: values.astype(np.int64 if values.dtype.kind in "iu" else np.float64) for name, values in inputs.items()
    }
    expected = scenario.workload.reference(scenario.problem, exact)
    by_name = {buffer.name: buffer for buffer in tensors}
    declared = {buffer.name for buffer in tensors if buffer.kind == "output"}
    if not (declared <= expected.keys() <= by_name.keys()) or (
        not expected and any(b.kind == "argument" for b in tensors)
    ):
        raise ScenarioError(
            f"workload: the reference returns {sorted(expected)}, but must return each output by its name, "
            f"from {sorted(by_name)}"
        )
    outputs = {}
    for name, wanted in expected.items():
        tensor = tensors[by_name[name]]
        got = unpack(results[by_name[name]][: tensor.nbytes], tensor.dtype)
        if got.size != np.size(wanted):
            raise ScenarioError(
                f"workload: the reference gives {np.size(wanted):,} values for '{name}', which has {got.size:,}"
            )
        outputs[name] = _compare(got, np.asarray(wanted, np.float64).reshape(-1), tensor.dtype)
    errors = [output["max_abs_error"] for output in outputs.values()]
    worst = None if None in errors else max(errors, default=0.0)
    return Verification(not any(output["wrong_elements"] for output in outputs.values()), worst, outputs)


def _compare(got: NDArray[Any], wanted: NDArray[np.float64], dtype: DataType) -> dict[str, Any]:
    pieces = [slice(start, start + length) for start, length in chunks(len(wanted), _PIECE)]
    largest = max(
        (np.abs(wanted[piece]).max(initial=0, where=np.isfinite(wanted[piece])) for piece in pieces), default=0
    )
    floor = _FP32_NOISE * largest + _FP16_SMALLEST * (dtype.name == "fp16")
    wrong, worst = 0, np.float64(0)
    for piece in pieces:
        ours, exact = got[piece].astype(np.float64), wanted[piece]
        with np.errstate(invalid="ignore"):
            error = np.where(ours == exact, 0, np.abs(ours - exact))
        allowed = _LAST_PLACE.get(dtype.name, 2.0**-3) * np.abs(exact) + floor if dtype.is_float else 0
        wrong += len(error) - int(np.count_nonzero((error <= allowed) & np.isfinite(error)))
        worst = np.maximum(worst, error.max())
    return {"wrong_elements": wrong, "max_abs_error": float(worst) if np.isfinite(worst) else None}
