"""The profiler's operators that route tokens. Their inputs are in the order of the prototypes in ops-transformer."""

from functools import partial
from math import prod
from typing import Any

from ascsim.workloads.profiled import Reader, Room, Skip, Tensor, Translation, even_split, shape_at

_USUAL_EXPERTS = 128
_DEEPSEEK = {"experts": 256, "groups": 8, "top_groups": 4}


def _choice(logits: Tensor, y: Tensor) -> dict[str, Any]:
    *tokens, experts = logits.plain_shape
    if prod(y.shape[:-1]) != prod(tokens):
        raise ValueError
    return {"tokens": prod(tokens), "experts": experts, "top_k": y.shape[-1], "dtype": logits.dtype}


def _gating(inputs: list[Tensor], y: Tensor) -> Translation:
    problem, by_row = _choice(inputs[0], y), {"kernel": "by_row"}
    if not shape_at(inputs, 1):
        assumes = "with no bias, the scores are taken to be a softmax, with no groups"
        return Translation("moe_gating", problem, assumes, by_row)
    problem |= {"scores": "sigmoid", "bias": True}
    if problem["experts"] == _DEEPSEEK["experts"] and problem["top_k"] <= 32:
        assumes = "with a bias, the scores are taken to be sigmoids, from 4 of 8 groups as in DeepSeek-V3"
        return Translation("moe_gating", problem | _DEEPSEEK, assumes)
    return Translation("moe_gating", problem, "with a bias, the scores are taken to be sigmoids, with no groups")


def _gating_softmax(inputs: list[Tensor], y: Tensor) -> Translation:
    return Translation("moe_gating", _choice(inputs[0], y), mapping={"kernel": "by_tile"})


def _routed(workload: str, tokens: Tensor, expanded: Tensor, slots: int, more: str = "") -> Translation:
    """A profile has neither the experts nor the routing."""
    (*outer, cols), rows = tokens.plain_shape, prod(expanded.plain_shape[:-1])
    top_k, rest = divmod(slots, prod(outer)) if slots else (1, 0)
    if rest or expanded.shape[-1] != cols:
        raise ValueError
    if len(expanded.shape) != 2 or rows > slots:
        raise Skip("padding each expert to a capacity is not modelled")
    experts = max(_USUAL_EXPERTS, top_k)
    problem = {"tokens": prod(outer), "experts": experts, "top_k": top_k, "cols": cols, "dtype": tokens.dtype}
    if rows < slots:
        problem["group_list"] = even_split(rows, experts)
    assumes = (
        f"the routing is not recorded, so it is taken to be uniform over {experts} experts, and every row to be in "
        "use, which is too many under expert parallelism"
    )
    return Translation(workload, problem, assumes + more, room=Room("rows", assumes))


def _permute(indices_at: int, has_range: bool, inputs: list[Tensor], y: Tensor) -> Translation:
    """Only one that takes a range of experts leaves out the rows of other ranks."""
    x = inputs[0]
    more = "; each row is taken to find its own scale, with no smoothing" * (x.dtype != y.dtype)
    found = _routed("moe_permute", x, y, prod(inputs[indices_at].shape), more)
    return found._replace(problem=found.problem | {"out_dtype": y.dtype}, room=found.room if has_range else None)


def _unpermute(indices_at: int, addends_at: tuple[int, ...], inputs: list[Tensor], y: Tensor) -> Translation:
    has_addends = any(shape_at(inputs, place) for place in addends_at)
    more = "; adding the residuals and the bias is left out" * has_addends
    return _routed("moe_unpermute", y, inputs[0], prod(inputs[indices_at].shape), more)


OPERATORS: dict[str, Reader] = {
    "moegatingtopk": _gating,
    "moegatingtopksoftmax": _gating_softmax,
    **dict.fromkeys(["moeinitrouting", "moeinitroutingquant"], partial(_permute, 2, False)),
    **dict.fromkeys(["moeinitroutingv2", "moeinitroutingquantv2", "moetokenpermute"], partial(_permute, 1, False)),
    **dict.fromkeys(["moeinitroutingv3", "moeinitroutingcustom"], partial(_permute, 1, True)),
    "moetokenunpermute": partial(_unpermute, 1, ()),
    "moefinalizerouting": partial(_unpermute, 5, (1, 2, 3)),
    "moefinalizeroutingv2": partial(_unpermute, 1, (2, 3, 4)),
}
