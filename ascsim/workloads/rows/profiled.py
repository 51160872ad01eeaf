"""The profiler's operators that work row by row."""

from functools import partial
from math import prod
from typing import Any

from ascsim.workloads.profiled import Reader, Room, Skip, Tensor, Translation, shape_at

_GROUPED = Room("rows", "its groups are taken to fill every row")
_INTERLEAVED_ROWS = 63  # what SplitHiddenDim fits in an A2's UB (hicann/ops-transformer)


def _problem(x: Tensor, y: Tensor, cols: int) -> dict[str, Any]:
    return {"rows": prod(y.plain_shape) // cols, "cols": cols, "dtype": x.dtype}


def _given(inputs: list[Tensor], index: int) -> bool:
    return bool(shape_at(inputs, index))


def _noting(*notes: tuple[bool, str]) -> str:
    return "; ".join(note for applies, note in notes if applies)


def _rows(workload: str, assumes: str, inputs: list[Tensor], y: Tensor) -> Translation:
    weights = [t.plain_shape for t in inputs if t.plain_shape and t.type_name[:3] != "INT"][1:]
    cols = prod(weights[0] if weights and "norm" in workload else y.shape[-1:])
    return Translation(workload, _problem(inputs[0], y, cols), assumes)


def _add_rms_norm(inputs: list[Tensor], y: Tensor) -> Translation:
    x, residual, gamma, *_ = inputs
    if residual.plain_shape != x.plain_shape:
        raise ValueError
    assumes = _noting((_given(inputs, 3), "the bias after the norm is left out"))
    return Translation("add_rms_norm", _problem(x, x, prod(gamma.plain_shape)), assumes)


def _quantised(workload: str, x: Tensor, y: Tensor, cols: int, smooth: bool, assumes: str) -> Translation:
    if y.type_name != "INT8":
        raise Skip(f"quantisation to {y.type_name or '(no type)'} is not modelled, only to INT8")
    return Translation(workload, _problem(x, y, cols) | {"smooth": smooth}, assumes)


def _dynamic_quant(inputs: list[Tensor], y: Tensor) -> Translation:
    assumes = _noting(
        (True, "it is taken to be symmetric, with a scale per row"),
        (_given(inputs, 2), "all its groups are taken to share one smoothing scale"),
    )
    return _quantised("dynamic_quant", inputs[0], y, y.shape[-1], _given(inputs, 1), assumes)


def _norm_quant(workload: str, gamma: int, inputs: list[Tensor], y: Tensor) -> Translation:
    """After gamma come a smoothing scale, in the form with a residual a second one, and a bias."""
    if gamma == 2 and _given(inputs, 4):
        raise Skip("a second smoothing scale, with its second quantised output, is not modelled")
    assumes = _noting((_given(inputs, 2 * gamma + 1), "the bias after the norm is left out"))
    cols = prod(inputs[gamma].plain_shape)
    return _quantised(workload, inputs[0], y, cols, _given(inputs, gamma + 1), assumes)


def _swiglu_quant(inputs: list[Tensor], y: Tensor) -> Translation:
    """Some captures keep no place for an absent input, so those after the dequantisation's are told by their widths."""
    x, cols = inputs[0], y.plain_shape[-1]
    if x.plain_shape[-1] != 2 * cols:
        raise Skip("only the halves of the last axis are modelled as the gate and its operand")
    others = [t for t in inputs[3 if x.type_name == "INT32" else 1 :] if t.shape]
    integers = [t for t in others if t.type_name.startswith("INT")]
    has_groups = any(t.shape[-1] != 2 * cols for t in integers)
    assumes = _noting(
        (True, "its quantisation is taken to be dynamic"),
        (has_groups, f"{_GROUPED.note}; they are taken to share scales"),
        (any(t.shape[-1] == 2 * cols for t in others), "the bias is left out"),
    )
    smooth = any(t.shape[-1] == cols for t in others if t not in integers)
    found = _quantised("dequant_swiglu_quant", x, y, cols, smooth, assumes)
    return found._replace(room=_GROUPED if has_groups else None)


def _rotary(turned: list[Tensor], tokens: int, cols: int, assumes: str = "") -> Translation:
    rows, rest = divmod(sum(prod(tensor.plain_shape) for tensor in turned), cols)
    if rest or rows % tokens:
        raise Skip("its cosines do not divide among its rows")
    problem = {"rows": rows, "cols": cols, "dtype": turned[0].dtype, "heads": rows // tokens}
    notes = _noting(
        (True, "halves are taken to be rotated, by a cosine and a sine for each pair"),
        (rows > tokens, "rows that share them are taken to lie together"),
        (len(turned) > 1, "queries and keys are taken as one tensor"),
        (bool(assumes), assumes),
    )
    return Translation("rope", problem, notes)


def _rope(turned: int, inputs: list[Tensor], y: Tensor) -> Translation:
    """The cosines follow the `turned` tensors that they turn."""
    cols, cos = inputs[0].plain_shape[-1], inputs[turned].plain_shape
    if cols not in (cos[-1], 2 * cos[-1]):
        raise Skip("turning only a part of each head is not modelled")
    return _rotary(inputs[:turned], prod(cos[:-1]), cols)


def _interleave_rope(inputs: list[Tensor], y: Tensor) -> Translation:
    """With one row of cosines for each batch, its kernel takes a batch at a time, through one buffer."""
    found = _rope(1, inputs, y)
    if inputs[1].plain_shape[1:-1] != (1, 1):
        return found
    return found._replace(mapping={"buffers": 1, "rows_per_tile": min(found.problem["heads"], _INTERLEAVED_ROWS)})


def _rope_from_cache(inputs: list[Tensor], y: Tensor) -> Translation:
    _, query, key, cache, *_ = inputs
    assumes = "a head is taken to be as wide as the cache, and looking up positions is left out"
    return _rotary([query, key], query.plain_shape[0], cache.plain_shape[-1], assumes)


OPERATORS: dict[str, Reader] = {
    "rmsnorm": partial(_rows, "rms_norm", ""),
    "gemmarmsnorm": partial(_rows, "rms_norm", "adding 1 to the weight is left out"),
    "layernorm": partial(_rows, "layer_norm", ""),
    "softmax": partial(_rows, "softmax", "the axis is taken to be the last"),
    "swiglu": partial(_rows, "swiglu", ""),
    **dict.fromkeys(["addrmsnorm", "addrmsnormbias", "inplaceaddrmsnorm"], _add_rms_norm),
    "dynamicquant": _dynamic_quant,
    "rmsnormdynamicquant": partial(_norm_quant, "rms_norm_dynamic_quant", 1),
    "addrmsnormdynamicquant": partial(_norm_quant, "add_rms_norm_dynamic_quant", 2),
    **dict.fromkeys(["dequantswigluquant", "swigluquant"], _swiglu_quant),
    **dict.fromkeys(["rotarypositionembedding", "rotarymul"], partial(_rope, 1)),
    "interleaverope": _interleave_rope,
    "applyrotaryposemb": partial(_rope, 2),
    "ropewithsincoscache": _rope_from_cache,
}
