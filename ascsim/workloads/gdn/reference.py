"""Inputs that suit each stage, and the FP64 references: a stage's formula, or for `all` the recurrence itself."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.workloads.kit import Arrays, Piece, exact

from .problem import Chunk, Problem
from .tensors import shapes

Array = NDArray[Any]
_NARROWEST_UNIT_KEY = 32  # unit keys with fewer elements are so alike that the inverse loses its digits in bf16


def inputs(problem: Problem, rng: np.random.Generator) -> Arrays:
    """As in a model, with gates so mild that a state outlasts its chunk. A stage gets what those before it give."""
    shape, size = shapes(problem), problem.chunk
    query, key = rng.standard_normal((2, *shape["key"])) / np.sqrt(max(problem.dk, _NARROWEST_UNIT_KEY))
    given = {
        "query": query,
        "key": key,
        "beta": rng.random(shape["beta"]),
        "g": -2 / size * rng.random(shape["g"]),
        "masks": np.stack([np.tri(size, k=-1), np.tri(size)]),
        "identities": np.stack([np.eye(size), -np.eye(size), np.zeros((size, size))]),
    }
    if problem.stage == "all":
        return given
    given |= {name: rng.standard_normal(shape[name]) for name in ("value", "state")}
    given |= {"g_sum": _by_chunk(problem, given["g"]).cumsum(axis=2), "beta_t": _by_chunk(problem, given["beta"])}
    for stage in list(_FORMULAS)[: list(_FORMULAS).index(problem.stage)]:
        for piece in _FORMULAS[stage](problem, given):
            if piece.output != "state":
                if piece.output not in given:
                    given[piece.output] = np.zeros(piece.shape)
                piece.within(given[piece.output])[...] = piece.values
    return given


def reference(problem: Problem, given: Arrays) -> Iterator[Piece]:
    return (_recurrence if problem.stage == "all" else _FORMULAS[problem.stage])(problem, given)


def _by_chunk(problem: Problem, values: Array) -> Array:
    padded = np.zeros(shapes(problem)["g_sum"])
    for chunk in problem.chunks():
        padded[chunk.number, :, : chunk.rows] = values[chunk.tokens].T
    return padded


def _recurrence(problem: Problem, given: Arrays) -> Iterator[Piece]:
    """Token by token, with no chunks."""
    first, states = 0, given["state"]
    for sequence, length in enumerate(problem.seq_lens):
        s = exact(states[sequence])
        for j in range(first, first + length):
            q, k = (exact(given[name][j]).repeat(problem.nv // problem.nk, axis=0) for name in ("query", "key"))
            v, beta, g = (exact(given[name][j]) for name in ("value", "beta", "g"))
            s *= np.exp(g)[:, None, None]
            s += (beta[:, None] * (v - np.einsum("hvk,hk->hv", s, k)))[:, :, None] * k[:, None, :]
            out = np.einsum("hvk,hk->hv", s, problem.scale * q)
            yield Piece("out", given["value"].shape, slice(j, j + 1), out[None])
        yield Piece("state", states.shape, slice(sequence, sequence + 1), s[None])
        first += length


class _Heads:
    """One chunk of each tensor, with the value heads outermost."""

    def __init__(self, problem: Problem, given: Arrays, chunk: Chunk) -> None:
        self.problem, self.given, self.chunk = problem, given, chunk

    def __getitem__(self, name: str) -> Array:
        chunk, whole = self.chunk, self.given[name]
        if name in ("g_sum", "beta_t"):
            return exact(whole[chunk.number, :, : chunk.rows, None])
        values = exact(whole[chunk.tokens]).swapaxes(0, 1).repeat(self.problem.nv // whole.shape[1], axis=0)
        return values[:, :, : chunk.rows] if name in ("a", "a_inv") else values

    def decayed(self, name: str) -> Array:
        """Each row's products with the keys up to its own, times the decay between the two tokens."""
        g = self["g_sum"]
        products: Array = self[name] @ _transposed(self["key"]) * np.exp(np.tril(g - _transposed(g)))
        return np.tril(products)

    def piece(self, name: str, values: Array) -> Piece:
        heads, _, columns = values.shape
        width = self.problem.chunk if name in ("a", "a_inv") else columns
        padded = np.pad(values.swapaxes(0, 1), ((0, 0), (0, 0), (0, width - columns)))
        return Piece(name, (self.problem.tokens, heads, width), self.chunk.tokens, padded)


def _transposed(matrices: Array) -> Array:
    return matrices.swapaxes(1, 2)


def _each_chunk(problem: Problem, given: Arrays) -> Iterator[_Heads]:
    return (_Heads(problem, given, chunk) for chunk in problem.chunks())


def _kkt(problem: Problem, given: Arrays) -> Iterator[Piece]:
    for x in _each_chunk(problem, given):
        yield x.piece("a", np.tril(x["beta_t"] * x.decayed("key"), -1))


def _solve_tril(problem: Problem, given: Arrays) -> Iterator[Piece]:
    for x in _each_chunk(problem, given):
        yield x.piece("a_inv", np.linalg.inv(np.eye(x.chunk.rows) + x["a"]))


def _wy(problem: Problem, given: Arrays) -> Iterator[Piece]:
    for x in _each_chunk(problem, given):
        yield x.piece("u", x["a_inv"] @ (x["beta_t"] * x["value"]))
        yield x.piece("w", x["a_inv"] @ (x["beta_t"] * np.exp(x["g_sum"]) * x["key"]))


def _state(problem: Problem, given: Arrays) -> Iterator[Piece]:
    states, shape = exact(given["state"]), shapes(problem)["h"]
    for x in _each_chunk(problem, given):
        s, g = states[x.chunk.sequence], x["g_sum"]
        v_new = x["u"] - x["w"] @ _transposed(s)
        yield Piece("h", shape, slice(x.chunk.number, x.chunk.number + 1), s[None].copy())
        yield x.piece("v_new", v_new)
        s[...] = np.exp(g[:, -1:]) * s + _transposed(v_new) @ (np.exp(g[:, -1:] - g) * x["key"])
    yield Piece("state", states.shape, slice(None), states)


def _output(problem: Problem, given: Arrays) -> Iterator[Piece]:
    for x in _each_chunk(problem, given):
        carried = np.exp(x["g_sum"]) * x["query"] @ _transposed(exact(given["h"][x.chunk.number]))
        yield x.piece("out", problem.scale * (carried + x.decayed("query") @ x["v_new"]))


_FORMULAS: dict[str, Callable[[Problem, Arrays], Iterator[Piece]]] = {
    "kkt": _kkt,
    "solve_tril": _solve_tril,
    "wy": _wy,
    "state": _state,
    "output": _output,
}
