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
    if x.is_nz or y.is_nz:
        raise Skip("only the weights may be in NZ format")
    rows, columns = x.plain_shape[-2:]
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
    return Translation("grouped_matmul", problem | {"group_list": even_split(y.shape[0], weight.logical[0])}, assumes)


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
