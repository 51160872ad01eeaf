"""The profiler's operators that are matmuls."""

from functools import partial
from itertools import takewhile
from math import prod
from typing import Any, NamedTuple

from ascsim.workloads.profiled import Reader, Room, Skip, Tensor, Translation, even_split, joined, shape_at

_BY_COLUMN = "narrow weights are taken to have one scale for each column, and no offset"
_EVEN = "the group list is not recorded, so rows are spread evenly over all experts"
_PADDED = Room("rows", _EVEN)


class _Order(NamedTuple):
    """Where an operator has its optional inputs."""

    bias: int = 2
    row_scales: int | None = None
    column_scales: int | None = None


def _product(x: Tensor, weight: Tensor, m: int, n: int, y: Tensor) -> tuple[dict[str, Any], str]:
    """Transposes follow from the output's shape, unless an operand is square."""
    rows, columns = x.logical[-2:]
    trans_a = not _is_size(x, rows, m, y)
    k, stored = rows if trans_a else columns, weight.logical[-2:]

    def fits(place_of_n: int) -> bool:
        return _is_size(weight, stored[place_of_n], n, y) and _is_size(weight, stored[1 - place_of_n], k, x)

    if not _is_size(x, columns if trans_a else rows, m, y) or not (fits(0) or fits(1)):
        raise ValueError
    problem = {
        "n": n,
        "k": k,
        "dtype": x.dtype,
        "trans_a": trans_a,
        "trans_b": fits(0),
        "format_b": "NZ" if weight.is_nz else "ND",
    } | ({"format_a": "NZ"} if x.is_nz else {})
    if y.dtype == "int8":
        raise Skip("requantising by a fixed scale is not modelled")
    if x.dtype != weight.dtype:
        problem["weight_dtype"] = weight.dtype
    if x.dtype == "int8" and y.dtype != "int32":
        problem["dequant"] = "per_channel"
    return problem | {"out_dtype": y.dtype}, joined(
        "square weights are taken to be stored [n, k]" * (fits(0) and fits(1)),
        _BY_COLUMN * (x.dtype != weight.dtype),
        "k is taken to fill its NZ blocks" * x.is_nz,
        "an NZ result is taken to fill its blocks, and is written as rows" * y.is_nz,
    )


def _is_size(tensor: Tensor, listed: int, size: int, other: Tensor) -> bool:
    """Whether what a tensor lists can be the size that another lists. Either may be padded to its NZ blocks."""
    return -(32 if other.is_nz else 1) < listed - size < (32 if tensor.is_nz else 1)


def _unpacked(weight: Tensor) -> Tensor:
    """Frameworks hand int4 over as eight to an int32."""
    if weight.type_name != "INT32":
        return weight
    return weight._replace(shape=(*weight.shape[:-1], 8 * weight.shape[-1]), type_name="INT4")


def _has_bias(problem: dict[str, Any], shape: tuple[int, ...]) -> bool:
    """For int8 by int4, that input holds the sums of the weights."""
    return bool(shape) and not ("dequant" in problem and "weight_dtype" in problem)


def _matmul(order: _Order, inputs: list[Tensor], y: Tensor) -> Translation:
    x, weight, (m, n), batch = inputs[0], _unpacked(inputs[1]), y.logical[-2:], prod(y.logical[:-2])
    problem, assumes = _product(x, weight, m, n, y)
    problem["bias"] = _has_bias(problem, shape_at(inputs, order.bias))
    row_scales, column_scales = shape_at(inputs, order.row_scales), shape_at(inputs, order.column_scales)
    if prod(row_scales) not in (1, m, batch * m) or prod(column_scales) not in (1, n, batch * n):
        raise Skip("scales that vary along k are not modelled")
    if "dequant" in problem and row_scales and prod(row_scales) >= m:
        problem["dequant"] = "per_token"
    if prod(weight.logical[:-2]) == 1 and not (batch > 1 and problem["trans_a"]):
        return Translation("matmul", problem | {"m": batch * m}, assumes)
    return Translation(
        "grouped_matmul",
        problem | {"group_list": even_split(batch * m, batch)},
        joined("a batch runs as equal groups", assumes),
    )


def _grouped(inputs: list[Tensor], y: Tensor) -> Translation:
    x, weight = inputs[0], _unpacked(inputs[1])
    if len(x.logical) != 2 or len(weight.logical) != 3 or len(y.logical) != 2:
        raise Skip("only one input split by rows, with stacked weights, is recognised")
    problem, doubt = _product(x, weight, *y.logical, y)
    problem["bias"] = _has_bias(problem, shape_at(inputs, 2))
    if "dequant" in problem and any(t.shape == y.shape[:1] and t.type_name == "FLOAT" for t in inputs[2:]):
        problem["dequant"] = "per_token"
    problem["group_list"] = even_split(y.logical[0], weight.logical[0])
    return Translation("grouped_matmul", problem, joined(_EVEN, doubt), room=_PADDED)


def _swiglu_quant(weight_at: int, inputs: list[Tensor], y: Tensor) -> Translation:
    """The weights are stacked, or are a tensor for each expert."""
    weight, (m, half) = _unpacked(inputs[weight_at]), y.plain_shape
    listed = len(list(takewhile(inputs[weight_at].__eq__, inputs[weight_at:])))
    problem, doubt = _product(inputs[0], weight, m, 2 * half, y._replace(type_name="FLOAT16"))
    problem |= {"activation": "swiglu", "out_dtype": y.dtype, "dequant": "per_token"}
    problem["group_list"] = even_split(m, weight.logical[0] if len(weight.logical) == 3 else listed)
    return Translation("grouped_matmul", problem, joined(_EVEN, doubt), room=_PADDED)


def _qwen_w4a8(inputs: list[Tensor], y: Tensor) -> Translation:
    """Its last input is an expert for each row if it is int32, and else where each expert's rows end."""
    (experts, n, packed_k), (m, columns) = inputs[4].plain_shape, y.plain_shape
    if columns != n or inputs[0].shape[-1] != packed_k:
        raise ValueError
    is_routed = inputs[8].type_name == "INT32"
    problem = {"n": n, "k": 2 * packed_k, "dtype": "int8", "weight_dtype": "int4", "trans_b": True, "format_b": "NZ"}
    problem |= {"out_dtype": y.dtype, "group_list": even_split(m, min(m, experts) if is_routed else experts)}
    assumes = joined(
        "each row is taken to have an expert of its own" if is_routed else _EVEN,
        "the weights are taken to be laid out for the cube",
        "its scales and offsets for every 128 of k are left out, and splitting x, which it is spared, is counted",
    )
    return Translation("grouped_matmul", problem, assumes)


# As in the operators' prototypes, in CANN's ops-nn and ops-transformer, and in vllm-ascend.
_QUANT_V3, _QUANT_V4 = _Order(column_scales=2, bias=4, row_scales=5), _Order(bias=2, row_scales=3, column_scales=4)
OPERATORS: dict[str, Reader] = {
    **dict.fromkeys(["matmul", "matmulcommon", "batchmatmul", "batchmatmulnd"], partial(_matmul, _Order())),
    **dict.fromkeys(["quantbatchmatmul", "quantbatchmatmulv3"], partial(_matmul, _QUANT_V3)),
    "quantbatchmatmulv4": partial(_matmul, _QUANT_V4),
    "weightquantbatchmatmul": partial(_matmul, _Order(bias=6)),
    "groupedmatmul": _grouped,
    "groupedmatmulswigluquant": partial(_swiglu_quant, 1),
    "groupedmatmulswigluquantweightnztensorlist": partial(_swiglu_quant, 1),
    "groupedmatmulswigluquantv2": partial(_swiglu_quant, 3),
    "qwenw4a8int4matmul": _qwen_w4a8,
}
