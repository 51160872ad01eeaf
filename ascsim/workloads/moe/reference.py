"""FP64 references. Of two equal scores, the lower expert comes first."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.workloads.kit import Arrays, Piece, bands, exact
from ascsim.workloads.quantising import quantised

from .problem import Gating, Permute, Unpermute

Matrix = NDArray[Any]
# Scores this close are a tie, since fp32 may order them either way. Its exp(-87) is off by 5e-6, and underflows below.
_TIE_SHARE, _TIE_FLOOR = 1e-5, 1e-37


def gating(problem: Gating, given: Arrays) -> Iterator[Piece]:
    """If `given` has the kernel's `expert_idx`, that settles the ties, and nothing else."""
    shape, bias = (problem.tokens, problem.top_k), exact(given["bias"]) if problem.bias else np.zeros(1)
    for rows in bands(problem.tokens, problem.experts) or [slice(0)]:
        scores = _scores(problem, exact(given["logits"][rows]))
        claimed = given["expert_idx"][rows].clip(0, problem.experts - 1) if "expert_idx" in given else None
        chosen = _choose(problem, scores + bias, _TIE_SHARE * (scores + np.abs(bias)) + _TIE_FLOOR, claimed)
        weights = np.take_along_axis(scores, chosen, 1)
        if problem.sums_to_one:
            weights /= weights.sum(axis=1, keepdims=True) + 1e-20
        yield Piece("weights", shape, rows, weights)
        yield Piece("expert_idx", shape, rows, chosen)


def _scores(problem: Gating, logits: Matrix) -> Matrix:
    total = np.logaddexp(0, logits) if problem.scores == "sigmoid" else np.logaddexp.reduce(logits, 1, keepdims=True)
    return np.asarray(np.exp(logits - total))


def _choose(problem: Gating, keys: Matrix, slack: Matrix, claimed: Matrix | None) -> Matrix:
    """Each claimed expert gains a little more than the one claimed after it."""
    favour = np.zeros_like(keys)
    if claimed is not None:
        np.put_along_axis(favour, claimed[:, ::-1], np.take_along_axis(slack, claimed[:, ::-1], 1).cumsum(axis=1), 1)
    if problem.drops_groups:
        keys = np.where(_in_kept_groups(problem, keys, slack, favour > 0), keys, -np.inf)
    return _best(keys + favour, problem.top_k)


def _in_kept_groups(problem: Gating, keys: Matrix, slack: Matrix, is_claimed: Matrix) -> Matrix:
    """A group scores the sum of its two best. A claimed expert shows that it was kept; one passed over, dropped."""
    shape = len(keys), problem.groups, problem.experts // problem.groups
    is_passed_over = keys > np.where(is_claimed, keys, np.inf).min(axis=1, keepdims=True)
    leaning = np.where(is_claimed.reshape(shape).any(axis=2), 1, -1 * is_passed_over.reshape(shape).any(axis=2))
    scores = np.sort(keys.reshape(shape))[..., -2:].sum(axis=2) + leaning * slack.reshape(shape).max(axis=2)
    is_kept = np.zeros(shape[:2], bool)
    np.put_along_axis(is_kept, _best(scores, problem.kept_groups), True, 1)
    return is_kept.repeat(shape[2], axis=1)


def _best(keys: Matrix, count: int) -> Matrix:
    return np.argsort(-keys, axis=1, kind="stable")[:, :count]


def permute(problem: Permute, given: Arrays) -> Iterator[Piece]:
    named = given["expert_idx"].ravel()
    by_expert = [np.flatnonzero(named == expert) for expert in range(problem.local_experts)]
    slots = np.concatenate(by_expert)
    tokens, row_of_slot = slots // problem.top_k, np.full(problem.slots, -1)
    row_of_slot[slots] = np.arange(len(slots))
    for rows in bands(problem.rows, problem.cols) or [slice(0)]:
        values = exact(given["x"][tokens[rows]])
        if problem.quantises:
            values, scales = quantised(values)
            yield Piece("expanded_scale", (problem.rows,), rows, scales)
        yield Piece("expanded", (problem.rows, problem.cols), rows, values)
    yield Piece("row_idx", (problem.slots,), slice(None), row_of_slot)
    yield Piece("counts", (problem.local_experts,), slice(None), np.array(list(map(len, by_expert))))
    if problem.dtype == "int8":
        yield Piece("expanded_scale", (problem.rows,), slice(None), exact(given["scale"][tokens]))


def unpermute(problem: Unpermute, given: Arrays) -> Iterator[Piece]:
    for tokens in bands(problem.tokens, problem.top_k * problem.cols) or [slice(0)]:
        rows = given["row_idx"][tokens]
        terms = np.zeros((*rows.shape, problem.cols))
        terms[rows >= 0] = exact(given["expanded"][rows[rows >= 0]])
        sums = np.einsum("tk,tkc->tc", exact(given["weights"][tokens]), terms)
        yield Piece("y", (problem.tokens, problem.cols), tokens, sums)
