"""The profiler's operators that are matmuls."""

from functools import partial
from math import prod
from typing import Any

from ascsim.workloads.profiled import Reader, Skip, Tensor, Translation, even_split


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
        problem | {"group_list": even_split(batch * m, batch)},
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
    return Translation("grouped_matmul", problem | {"group_list": even_split(y.shape[0], weight.logical[0])}, assumes)


def _joined(*assumptions: str) -> str:
    return "; ".join(filter(None, assumptions))


OPERATORS: dict[str, Reader] = {
    "matmul": _matmul,
    "batchmatmul": _matmul,
    "quantbatchmatmul": partial(_matmul, bias_at=4),
    "groupedmatmul": _grouped,
}
