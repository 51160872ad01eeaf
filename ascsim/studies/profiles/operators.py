"""From a profiler's operator type and shapes to a workload and a problem. Attributes are not recorded."""

import re
from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any, NamedTuple

from ascsim.base.arith import share
from ascsim.studies.profiles.capture import Signature

_TYPES = {
    "FLOAT": "fp32",
    "FLOAT32": "fp32",
    "FLOAT16": "fp16",
    "BF16": "bf16",
    "BFLOAT16": "bf16",
    "INT8": "int8",
    "INT32": "int32",
}
_MAX_GROUPS = 65_536


class Skip(Exception):
    """Why an operator cannot be simulated."""


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    type_name: str
    format: str

    @property
    def dtype(self) -> str:
        if self.type_name not in _TYPES:
            raise Skip(f"the type {self.type_name or '(none)'} is not modelled")
        return _TYPES[self.type_name]

    @property
    def is_nz(self) -> bool:
        return self.format == "FRACTAL_NZ"

    @property
    def logical(self) -> tuple[int, ...]:
        """An NZ tensor lists its blocks, so its sizes come out padded."""
        if not self.is_nz:
            return self.shape
        *batch, across, down, height, width = self.shape
        return *batch, down * height, across * width


class Translation(NamedTuple):
    workload: str
    problem: dict[str, Any]
    assumes: str = ""


def translate(signature: Signature) -> Translation:
    reader = _READERS.get(re.sub(r"v\d$", "", signature.operator.lower()))
    if reader is None:
        raise Skip("no workload models this operator")
    if signature.shapes == "too many":
        raise Skip("the capture has too many distinct shapes")
    if not signature.shapes or not signature.out_shapes:
        raise Skip("no shapes were recorded; profile at level 1 or above")
    try:
        inputs = _tensors(signature.shapes, signature.dtypes, signature.formats)
        return reader(inputs, _tensors(signature.out_shapes, signature.out_dtypes, "")[0])
    except (ValueError, IndexError, ZeroDivisionError):
        raise Skip("its shapes are not those of this operator") from None


def _tensors(shapes: str, dtypes: str, formats: str) -> list[Tensor]:
    def entry(text: str, i: int, prefix: str) -> str:
        return [*text.split(";")[i:], ""][0].removeprefix(prefix)

    return [
        Tensor(tuple(map(int, filter(None, shape.split(",")))), entry(dtypes, i, "DT_"), entry(formats, i, "FORMAT_"))
        for i, shape in enumerate(shapes.split(";"))
    ]


def _product(x: Tensor, weight: Tensor, m: int, n: int, y: Tensor) -> tuple[dict[str, Any], str]:
    """Transposes follow from the output's shape, unless an operand is square."""
    if x.is_nz or y.is_nz:
        raise Skip("only the weights may be in NZ format")
    rows, columns = x.shape[-2:]
    trans_a = rows != m
    k, stored = rows if trans_a else columns, weight.logical[-2:]

    def fits(height: int, width: int) -> bool:
        return all(
            0 <= have - want < (32 if weight.is_nz else 1) for have, want in zip(stored, (height, width), strict=True)
        )

    if m not in (rows, columns) or not (fits(n, k) or fits(k, n)):
        raise ValueError
    problem = {
        "n": n,
        "k": k,
        "dtype": x.dtype,
        "trans_a": trans_a,
        "trans_b": fits(n, k),
        "format_b": "NZ" if weight.is_nz else "ND",
    }
    if x.dtype != weight.dtype:
        raise Skip("weight-only quantisation is not modelled")
    if x.dtype == "int8" and y.dtype != "int32":
        problem["dequant"] = "per_channel"
    return problem | {"out_dtype": y.dtype}, "square weights are taken to be stored [n, k]" * (
        fits(n, k) and fits(k, n)
    )


def _matmul(inputs: list[Tensor], y: Tensor, bias_at: int = 2) -> Translation:
    x, weight, (m, n), batch = inputs[0], inputs[1], y.shape[-2:], prod(y.shape[:-2])
    problem, assumes = _product(x, weight, m, n, y)
    problem["bias"] = len(inputs) > bias_at and bool(inputs[bias_at].shape)
    if "dequant" in problem and len(inputs) > 5 and inputs[5].shape:
        problem["dequant"] = "per_token"
    if prod(weight.logical[:-2]) == 1 and not (batch > 1 and problem["trans_a"]):
        return Translation("matmul", problem | {"m": batch * m}, assumes)
    return Translation(
        "grouped_matmul",
        problem | {"group_list": _even(batch * m, batch)},
        _joined("a batch runs as equal groups", assumes),
    )


def _grouped(inputs: list[Tensor], y: Tensor) -> Translation:
    x, weight = inputs[:2]
    if len(x.shape) != 2 or len(weight.logical) != 3 or len(y.shape) != 2:
        raise Skip("only one input split by rows, with stacked weights, is recognised")
    problem, doubt = _product(x, weight, *y.shape, y)
    problem["bias"] = len(inputs) > 2 and bool(inputs[2].shape)
    if "dequant" in problem and any(t.shape == y.shape[:1] and t.type_name == "FLOAT" for t in inputs[2:]):
        problem["dequant"] = "per_token"
    assumes = _joined("the group list is not recorded, so rows are spread evenly over all experts", doubt)
    return Translation("grouped_matmul", problem | {"group_list": _even(y.shape[0], weight.logical[0])}, assumes)


def _joined(*assumptions: str) -> str:
    return "; ".join(filter(None, assumptions))


def _even(total: int, parts: int) -> list[int]:
    if parts > _MAX_GROUPS:
        raise Skip(f"it has more than {_MAX_GROUPS:,} groups")
    return [share(total, parts, i)[1] for i in range(parts)]


def _rows(workload: str, assumes: str, inputs: list[Tensor], y: Tensor) -> Translation:
    gamma = (
        next((t.shape for t in inputs[1:] if t.shape and t.type_name[:3] != "INT"), ()) if "norm" in workload else ()
    )
    cols = prod(gamma or y.shape[-1:])
    return Translation(workload, {"rows": prod(y.shape) // cols, "cols": cols, "dtype": inputs[0].dtype}, assumes)


def _elementwise(op: str, inputs: list[Tensor], y: Tensor) -> Translation:
    operands = inputs[:2] if op in ("add", "mul", "maximum") else inputs[:1]
    if any(prod(tensor.shape) != prod(y.shape) for tensor in operands):
        raise Skip("broadcasting is not modelled")
    if len({tensor.dtype for tensor in operands}) > 1:
        raise Skip("inputs of different types are not modelled")
    return Translation(
        "elementwise", {"op": op, "shape": list(y.shape or (1,)), "dtype": inputs[0].dtype, "out_dtype": y.dtype}
    )


def _rgdr(inputs: list[Tensor], y: Tensor) -> Translation:
    (tokens, nk, dk), (_, nv, dv), (entries,) = inputs[0].shape, inputs[2].shape, inputs[5].shape
    g, gk, accepted = (inputs[i].shape if i < len(inputs) else () for i in (7, 8, 9))
    leads_with_offset = (
        inputs[0].dtype == "bf16" and entries > 1 and tokens >= entries - 1
    )  # as the A2 kernel's list does
    sequences = accepted[0] if accepted else entries - leads_with_offset
    problem = {
        "seq_lens": _even(tokens, sequences),
        "nk": nk,
        "nv": nv,
        "dk": dk,
        "dv": dv,
        "state_dtype": inputs[4].dtype,
    }
    problem |= {"g": bool(g), "gk": "none" if not gk else "per_channel" if prod(gk) >= tokens * nv * dk else "per_head"}
    return Translation("rgdr", problem, f"lengths are not recorded, so it is taken to have {sequences} equal sequences")


_READERS: dict[str, Callable[[list[Tensor], Tensor], Translation]] = {
    "matmul": _matmul,
    "batchmatmul": _matmul,
    "quantbatchmatmul": partial(_matmul, bias_at=4),
    "groupedmatmul": _grouped,
    "rmsnorm": partial(_rows, "rms_norm", ""),
    "layernorm": partial(_rows, "layer_norm", ""),
    "softmax": partial(_rows, "softmax", "the axis is taken to be the last"),
    "swiglu": partial(_rows, "swiglu", ""),
    "rotarypositionembedding": partial(_rows, "rope", "every row is taken to have its own cosines and sines"),
    "recurrentgateddeltarule": _rgdr,
    **{op: partial(_elementwise, op) for op in ("add", "mul", "maximum", "cast", "gelu")},
}
