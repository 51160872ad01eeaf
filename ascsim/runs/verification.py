"""Seeded inputs for a workload, and the comparison of its outputs with the FP64 reference."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from math import prod
from typing import Any

import numpy as np
from attrs import define, frozen
from numpy.typing import NDArray

from ascsim.base.dtypes import DataType
from ascsim.base.errors import ScenarioError
from ascsim.program.access import Array, unpack
from ascsim.program.instruction import Buffer
from ascsim.runs.arguments import Arguments, named_placeholders
from ascsim.runs.scenario import Scenario
from ascsim.workloads.contract import Arrays, Launch, Placeholder
from ascsim.workloads.piecewise import Piece, Piecewise, bands, exact, slices

# An output may be off by one unit in its last place, plus what fp32 arithmetic loses beside the largest value.
_LAST_PLACE = {"fp16": 2.0**-10, "bf16": 2.0**-7, "fp32": 2.0**-23}
_FP32_NOISE = 2e-5
_FP16_SMALLEST = 2.0**-24
_CACHED_ELEMENTS = 1 << 14  # compared at a time, so that they stay in the CPU's cache


@frozen
class Verification:
    passed: bool
    max_abs_error: float | None  # None if an output holds NaN where the reference does not
    outputs: Mapping[str, Mapping[str, Any]]

    @classmethod
    def of(cls, outputs: Mapping[str, Mapping[str, Any]]) -> "Verification":
        errors = [output["max_abs_error"] for output in outputs.values()]
        worst = None if None in errors else max(errors, default=0.0)
        return cls(not any(output["wrong_elements"] for output in outputs.values()), worst, outputs)

    def to_dict(self) -> dict[str, Any]:
        return {"passed": self.passed, "max_abs_error": self.max_abs_error, "outputs": dict(self.outputs)}


def seeded_inputs(scenario: Scenario, launch: Launch, seed: int) -> Arrays:
    """Every input by name, already rounded to its type."""
    workload = scenario.workload
    if workload.reference is None:
        raise ScenarioError(f"workload: '{workload.name}' has no reference, so it cannot be verified")
    rng = np.random.default_rng(seed)
    special = workload.inputs(scenario.problem, rng) if workload.inputs else {}
    inputs = {}
    for name, tensor in named_placeholders(launch).items():
        if _is_input(tensor):
            values = special.get(name) if tensor.values is None else tensor.values
            values = _random(tensor, rng) if values is None else np.asarray(values).astype(tensor.dtype.numpy)
            inputs[name] = values.reshape(tensor.shape)
    return inputs


def _is_input(tensor: Placeholder) -> bool:
    return tensor.role not in ("output", "workspace")


def _random(tensor: Placeholder, rng: np.random.Generator) -> NDArray[Any]:
    values = np.empty(prod(tensor.shape), tensor.dtype.numpy)
    for band in bands(len(values)):
        count = band.stop - band.start
        if tensor.dtype.name == "mxscale":
            values[band] = np.exp2(rng.integers(-3, 2, count))
        elif tensor.dtype.is_float:
            values[band] = rng.standard_normal(count, np.float32)
        else:
            values[band] = rng.integers(0 if tensor.dtype.name.startswith("u") else -100, 100, count, np.int8)
    return values


def _elements(tensor: Placeholder, data: Array) -> NDArray[Any]:
    return unpack(data[: tensor.nbytes], tensor.dtype)[: prod(tensor.shape)].reshape(tensor.shape)


def verify_outputs(scenario: Scenario, arguments: Arguments, results: Mapping[Buffer, Array]) -> Verification:
    tensors = arguments.placeholders
    inputs = {b.name: _elements(tensor, arguments.contents[b]) for b, tensor in tensors.items() if _is_input(tensor)}
    reference = scenario.workload.reference
    assert reference is not None
    if isinstance(reference, Piecewise):
        inputs |= {b.name: _elements(t, results[b]) for b, t in tensors.items() if b.name in reference.may_tie}
        expected: Callable[[], Iterable[Piece]] = partial(reference.pieces, scenario.problem, inputs)
    else:
        whole = reference(scenario.problem, {name: exact(values) for name, values in inputs.items()})
        expected = [Piece(name, (np.size(v),), slice(None), np.ravel(v)) for name, v in whole.items()].copy
    tallies = _compare(expected(), tensors, results, {})
    if any(tally.wrong for tally in tallies.values()):  # perhaps only because the largest value came late
        tallies = _compare(expected(), tensors, results, {name: tally.largest for name, tally in tallies.items()})
    return Verification.of({name: tally.report() for name, tally in tallies.items()})


@define
class _Tally:
    """Of one output. What is allowed grows with the largest expected value so far."""

    got: NDArray[Any]
    dtype: DataType
    largest: float
    tolerance: float
    compared: int = 0
    wrong: int = 0
    worst: float = 0

    def add(self, piece: Piece) -> None:
        got, wanted = piece.within(self.got).reshape(-1), np.asarray(piece.values, np.float64).reshape(-1)
        parts = slices(len(wanted), _CACHED_ELEMENTS)
        for part in parts:
            self.largest = np.abs(wanted[part]).max(initial=self.largest, where=np.isfinite(wanted[part]))
        floor = (_FP32_NOISE + self.tolerance) * self.largest + _FP16_SMALLEST * (self.dtype.name == "fp16")
        for part in parts:
            ours, right = got[part].astype(np.float64), wanted[part]
            with np.errstate(invalid="ignore"):
                error = np.where(ours == right, 0, np.abs(ours - right))
            last_place = _LAST_PLACE.get(self.dtype.name, 2.0**-3) * np.abs(right)
            allowed = last_place + floor if self.dtype.is_float else self.tolerance * self.largest
            self.wrong += len(error) - int(np.count_nonzero((error <= allowed) & np.isfinite(error)))
            self.worst = np.maximum(self.worst, error.max())
        self.compared += len(wanted)

    def report(self) -> dict[str, Any]:
        assert self.compared == self.got.size, "the pieces of a reference cover each output once"
        return {"wrong_elements": self.wrong, "max_abs_error": float(self.worst) if np.isfinite(self.worst) else None}


def _compare(
    pieces: Iterable[Piece],
    tensors: Mapping[Buffer, Placeholder],
    results: Mapping[Buffer, Array],
    largest: Mapping[str, float],
) -> dict[str, _Tally]:
    by_name, tallies = {buffer.name: buffer for buffer in tensors}, dict[str, _Tally]()
    for piece in pieces:
        name = piece.output
        if name not in tallies:
            if name not in by_name:
                raise ScenarioError(f"workload: the reference returns '{name}', which is none of {sorted(by_name)}")
            tensor = tensors[by_name[name]]
            if (given := prod(piece.shape)) != (size := prod(tensor.shape)):
                raise ScenarioError(f"workload: the reference gives {given:,} values for '{name}', which has {size:,}")
            got = _elements(tensor, results[by_name[name]])
            tallies[name] = _Tally(got, tensor.dtype, largest.get(name, 0.0), tensor.tolerance)
        tallies[name].add(piece)
    declared = {buffer.name for buffer in tensors if buffer.kind == "output"}
    if not declared <= tallies.keys() or (not tallies and any(buffer.kind == "argument" for buffer in tensors)):
        raise ScenarioError(
            f"workload: the reference returns {sorted(tallies)}, but must return each output by its name, "
            f"from {sorted(by_name)}"
        )
    return tallies
