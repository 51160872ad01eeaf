"""The profiler's operators that are matmuls."""

from functools import partial
from math import prod
from typing import Any, NamedTuple

from ascsim.workloads.profiled import Reader, Skip, Tensor, Translation, even_split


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
    if x.dtype != weight.dtype:
        raise Skip("weight-only quantisation is not modelled")
    if x.dtype == "int8" and y.dtype != "int32":
        problem["dequant"] = "per_channel"
    return problem | {"out_dtype": y.dtype}, _joined(
        "square weights are taken to be stored [n, k]" * (fits(0) and fits(1)),
        "k is taken to fill its NZ blocks" * x.is_nz,
        "an NZ result is taken to fill its blocks, and is written as rows" * y.is_nz,
    )


def _is_size(tensor: Tensor, listed: int, size: int, other: Tensor) -> bool:
    """Whether what a tensor lists can be the size that another lists. Either may be padded to its NZ blocks."""
    return -(32 if other.is_nz else 1) < listed - size < (32 if tensor.is_nz else 1)


def _shape_at(inputs: list[Tensor], place: int | None) -> tuple[int, ...]:
    return inputs[place].shape if place is not None and place < len(inputs) else ()


def _matmul(order: _Order, inputs: list[Tensor], y: Tensor) -> Translation:
    x, weight, (m, n), batch = inputs[0], inputs[1], y.logical[-2:], prod(y.logical[:-2])
    problem, assumes = _product(x, weight, m, n, y)
    problem["bias"] = bool(_shape_at(inputs, order.bias))
    row_scales, column_scales = _shape_at(inputs, order.row_scales), _shape_at(inputs, order.column_scales)
    if prod(row_scales) not in (1, m, batch * m) or prod(column_scales) not in (1, n, batch * n):
        raise Skip("scales that vary along k are not modelled")
    if "dequant" in problem and row_scales and prod(row_scales) >= m:
        problem["dequant"] = "per_token"
    if prod(weight.logical[:-2]) == 1 and not (batch > 1 and problem["trans_a"]):
        return Translation("matmul", problem | {"m": batch * m}, assumes)
    return Translation(
        "grouped_matmul",
        problem | {"group_list": even_split(batch * m, batch)},
        _joined("a batch runs as equal groups", assumes),
    )


def _grouped(inputs: list[Tensor], y: Tensor) -> Translation:
    x, weight = inputs[:2]
    if len(x.logical) != 2 or len(weight.logical) != 3 or len(y.logical) != 2:
        raise Skip("only one input split by rows, with stacked weights, is recognised")
    problem, doubt = _product(x, weight, *y.logical, y)
    problem["bias"] = len(inputs) > 2 and bool(inputs[2].shape)
    if "dequant" in problem and any(t.shape == y.shape[:1] and t.type_name == "FLOAT" for t in inputs[2:]):
        problem["dequant"] = "per_token"
    assumes = _joined("the group list is not recorded, so rows are spread evenly over all experts", doubt)
    return Translation("grouped_matmul", problem | {"group_list": even_split(y.logical[0], weight.logical[0])}, assumes)


def _joined(*assumptions: str) -> str:
    return "; ".join(filter(None, assumptions))


# As in the operators' prototypes, in CANN's ops-nn.
_QUANT_V3, _QUANT_V4 = _Order(column_scales=2, bias=4, row_scales=5), _Order(bias=2, row_scales=3, column_scales=4)
OPERATORS: dict[str, Reader] = {
    **dict.fromkeys(["matmul", "matmulcommon", "batchmatmul", "batchmatmulnd"], partial(_matmul, _Order())),
    **dict.fromkeys(["quantbatchmatmul", "quantbatchmatmulv3"], partial(_matmul, _QUANT_V3)),
    "quantbatchmatmulv4": partial(_matmul, _QUANT_V4),
    "groupedmatmul": _grouped,
}
