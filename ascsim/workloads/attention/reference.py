"""Attention in FP64, as its definition has it: a whole softmax for each query."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.base.arith import ceildiv
from ascsim.workloads.kit import Arrays, Piece, bands, exact

from .problem import Problem

_FEW_OUTPUTS, _AXES_IN_FRACTALS = 64, 5


def cache_shape(problem: Problem, width: int, in_fractals: bool = False) -> tuple[int, ...]:
    """Of the keys or the values. A paged cache has just the pages that are in use."""
    pages, rows = 1, problem.page_size or sum(problem.kv_lens)
    if problem.page_size:
        pages = sum(ceildiv(length, rows) for length in problem.kv_lens)
    if in_fractals:
        return pages, problem.kv_heads, width // 16, rows, 16
    return (pages, rows, problem.kv_heads, width) if problem.page_size else (rows, problem.kv_heads, width)


def inputs(problem: Problem, rng: np.random.Generator) -> Arrays:
    """The tolerance is a share of the largest output, and a few means of signed values may all be near zero."""
    if sum(problem.q_lens) * problem.heads * problem.value_dim >= _FEW_OUTPUTS:
        return {}
    name, width = ("k", problem.head_dim) if problem.shared_kv else ("v", problem.value_dim)
    return {name: rng.random(cache_shape(problem, width), np.float32)}


def pieces(problem: Problem, given: Arrays) -> Iterator[Piece]:
    shape = sum(problem.q_lens), problem.heads, problem.value_dim
    for sequence, end in enumerate(accumulate(problem.q_lens)):
        queries, length = problem.q_lens[sequence], problem.kv_lens[sequence]
        for kv_head in range(problem.kv_heads if queries else 0):
            keys = _cached(problem, given, "k", sequence, kv_head)
            values = keys[:, : shape[2]] if problem.shared_kv else _cached(problem, given, "v", sequence, kv_head)
            heads = slice(kv_head * problem.group, (kv_head + 1) * problem.group)
            for tokens in bands(queries, problem.group * length, end - queries):
                scores = exact(given["q"][tokens, heads]) @ keys.T / np.sqrt(problem.head_dim)
                if problem.causal:
                    own_key = np.arange(tokens.start, tokens.stop) - end + length
                    scores = np.where(np.arange(length) <= own_key[:, None, None], scores, -np.inf)
                weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
                yield Piece("out", shape, (tokens, heads), weights / weights.sum(axis=-1, keepdims=True) @ values)


def _cached(problem: Problem, given: Arrays, name: str, sequence: int, kv_head: int) -> NDArray[Any]:
    cache, positions = given[name], np.arange(problem.kv_lens[sequence])
    if problem.page_size is None:
        pages, rows = np.zeros_like(positions), sum(problem.kv_lens[:sequence]) + positions
    else:
        pages, rows = given["block_table"][sequence, positions // problem.page_size], positions % problem.page_size
    if cache.ndim == _AXES_IN_FRACTALS:
        return exact(cache[pages, kv_head, :, rows].reshape(len(positions), -1))
    return exact(cache[pages, rows, kv_head] if problem.page_size else cache[rows, kv_head])
