"""Writes a layer's steps in turn, and counts the memory that they keep."""

from typing import Any, NamedTuple

from attrs import evolve

from ascsim.base.dtypes import as_dtype
from ascsim.base.errors import ScenarioError
from ascsim.files.records import Verbatim
from ascsim.hardware.chip import Chip
from ascsim.workloads.decoder.problem import Problem
from ascsim.workloads.steps import Step

_SCALE_BYTES = 4


class Activation(NamedTuple):
    """A matrix that a step wrote, or a part of one. One with no step comes from outside, and is not in L2."""

    step: str | None
    rows: int
    cols: int
    dtype: str
    tensor: str | None = None  # by default, the step's first output
    offset: int | None = None

    def split(self, *widths: int) -> list["Activation"]:
        """Into columns. Each part is read as one block, which has the same size and the same place in L2's order."""
        starts = [(self.offset or 0) + self.rows * sum(widths[:i]) for i in range(len(widths))]
        return [self._replace(cols=width, offset=start) for width, start in zip(widths, starts, strict=True)]

    def band(self, first: int, rows: int) -> "Activation":
        return self if rows == self.rows else self._replace(rows=rows, offset=(self.offset or 0) + first * self.cols)

    def reshaped(self, cols: int) -> "Activation":
        return self._replace(rows=self.rows * self.cols // cols, cols=cols)

    @property
    def elsewhere(self) -> "Activation":
        return self._replace(step=None)

    @property
    def source(self) -> Any:
        """As `reads` has it."""
        if self.tensor is None and self.offset is None:
            return self.step
        keys = {"step": self.step, "tensor": self.tensor, "offset": self.offset}
        return {key: value for key, value in keys.items() if value is not None}


Inputs = Activation | dict[str, Activation] | None


class Builder:
    def __init__(self, problem: Problem, chip: Chip, dtype: str) -> None:
        self.problem, self.chip, self.dtype, self.batch = problem, chip, dtype, problem.batch
        self.steps: list[Step] = []
        self.weight_bytes = self.cache_bytes = 0
        self.collectives: list[str] = []
        self.notes: list[str] = []
        self._quantised: dict[Activation, Activation] = {}

    @property
    def is_quantised(self) -> bool:
        return self.problem.quant == "w8a8"

    def nbytes(self, elements: int, dtype: str | None = None) -> int:
        return as_dtype(dtype or self.dtype).nbytes(elements)

    def shard(self, size: int, key: str, chips: int | None = None) -> int:
        """This chip's part of something that tensor parallelism splits. `key` is its name in the config."""
        chips = chips or self.problem.tensor_parallel
        if size % chips:
            raise ScenarioError(f"problem.tensor_parallel: {chips} chips do not divide the config's {key}, {size}")
        return size // chips

    def add(self, name: str, workload: str, inputs: Inputs, out: tuple[int, int], /, **problem: Any) -> Activation:
        """`inputs` is its first input, or several by name, and `out` the shape of its first output."""
        if isinstance(inputs, dict):
            reads = {key: each.source for key, each in inputs.items() if each.step} or None
        else:
            reads = inputs.source if inputs and inputs.step else None
        problem = {key: value for key, value in ({"dtype": self.dtype} | problem).items() if value is not None}
        self.steps.append(Step(name=name, workload=workload, problem=Verbatim(problem), reads=reads))
        return Activation(name, *out, self.dtype)

    def remap(self, **keys: Any) -> None:
        """Of the step that was added last."""
        self.steps[-1] = evolve(self.steps[-1], mapping=Verbatim(keys))

    def by_rows(self, name: str, workload: str, x: Activation, **more: Any) -> Activation:
        return self.add(name, workload, x, (x.rows, x.cols), rows=x.rows, cols=x.cols, **more)

    def norm(self, name: str, x: Activation) -> Activation:
        self.weight_bytes += self.nbytes(x.cols)
        return self.by_rows(name, "rms_norm", x)

    def residual_norm(self, name: str, x: Activation, residual: Activation, to_int8: bool) -> Activation:
        self.weight_bytes += self.nbytes(x.cols)
        workload = "add_rms_norm_dynamic_quant" if to_int8 else "add_rms_norm"
        y = self.add(name, workload, {"x": x, "residual": residual}, (x.rows, x.cols), rows=x.rows, cols=x.cols)
        return y._replace(dtype="int8") if to_int8 else y

    def map(self, name: str, op: str, x: Activation, y: Activation | None = None) -> Activation:
        shapes = {"shape": [x.rows, x.cols], "y_shape": [y.rows, y.cols] if y and y.cols != x.cols else None}
        return self.add(name, "elementwise", {"x": x, "y": y} if y else x, (x.rows, x.cols), op=op, **shapes)

    def quantised(self, name: str, x: Activation) -> Activation:
        """Once, however many products take it."""
        if x.dtype != "int8" and x not in self._quantised:
            self._quantised[x] = self.by_rows(name, "dynamic_quant", x)._replace(dtype="int8")
        return self._quantised.get(x, x)

    def linear(self, name: str, x: Activation, n: int, *, bias: bool = False, is_exact: bool = False) -> Activation:
        """Under w8a8 it is in int8, unless it `is_exact`, as routers and gates are."""
        x = self.quantised(f"{name}_quant", x) if self.is_quantised and not is_exact else x
        keys = self.product_keys(x, n, 1) | {"trans_b": True, "bias": bias or None}
        return self.add(name, "matmul", x, (x.rows, n), m=x.rows, **keys)

    def product_keys(self, x: Activation, n: int, matrices: int) -> dict[str, Any]:
        """It counts the weights. They are NZ where serving stacks keep them so: in int8, and where ND is slow."""
        is_int8 = x.dtype == "int8"
        self.weight_bytes += matrices * (self.nbytes(n * x.cols, x.dtype) + is_int8 * n * _SCALE_BYTES)
        keys = {"n": n, "k": x.cols, "format_b": "NZ" if is_int8 or not self.chip.split_cores else None}
        return keys | ({"dtype": "int8", "dequant": "per_token", "out_dtype": self.dtype} if is_int8 else {})

    def swiglu(self, name: str, x: Activation) -> Activation:
        workload, shape = "dequant_swiglu_quant" if self.is_quantised else "swiglu", (x.rows, x.cols // 2)
        y = self.add(name, workload, x, shape, rows=x.rows, cols=x.cols // 2)
        return y._replace(dtype="int8") if self.is_quantised else y

    def exchange(self, collective: str, x: Activation) -> None:
        self.collectives.append(f"an {collective} of {self.nbytes(x.rows * x.cols, x.dtype):,} bytes after {x.step}")

    def reduced(self, x: Activation) -> Activation:
        """The partial sums of a product whose k is split between chips."""
        if self.problem.tensor_parallel > 1:
            self.exchange("all-reduce", x)
        return x
