"""The seeded routing of a problem: which expert each slot names, and so where its row goes."""

from functools import cached_property

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.workloads.kit import MAX_DRAWS, Arrays, Routing, ScenarioError

from .problem import Routed

Indices = NDArray[np.int64]
ARRIVALS = 8 * 4096  # elements in the workspace of a software sync_all: a block for each core that a mapping may have


@frozen(eq=False)
class Forecast:
    """What the kernels will find in their index tensors. A timing-only run computes none, and takes these instead."""

    experts: Indices  # of each slot; the local experts have the lowest numbers
    rows: int

    @cached_property
    def order(self) -> Indices:
        """The slots, sorted by expert."""
        return np.argsort(self.experts.astype(np.int16), kind="stable")

    @cached_property
    def sorted_experts(self) -> Indices:
        return self.experts[self.order]

    @cached_property
    def row_of_slot(self) -> Indices:
        rows = np.full(len(self.experts), -1)
        rows[self.order[: self.rows]] = np.arange(self.rows)
        return rows


def draw(problem: Routed) -> Forecast:
    """Each expert takes the next tokens of one shuffled ring, so no token names it twice if that can be avoided."""
    counts = problem.counts or _uniform_counts(problem)
    named = np.repeat(np.arange(len(counts) + 1), [*counts, problem.slots - problem.rows])
    rng = np.random.default_rng(problem.seed)
    by_token = rng.permutation(named.reshape(problem.top_k, problem.tokens).T)
    return Forecast(rng.permuted(by_token, axis=1).ravel(), problem.rows)


def _uniform_counts(problem: Routed) -> list[int]:
    if problem.tokens * problem.experts > MAX_DRAWS:
        raise ScenarioError(f"problem.tokens: with no group_list, tokens x experts may be at most {MAX_DRAWS:,}")
    return Routing(problem.tokens, problem.experts, problem.top_k, seed=problem.seed).counts()


def permute_inputs(problem: Routed, rng: np.random.Generator) -> Arrays:
    """Neither is a Placeholder's `values`, for then each read of UB would be traced back to its load, which is slow."""
    return {"expert_idx": draw(problem).experts, "arrivals": np.zeros(ARRIVALS)}


def unpermute_inputs(problem: Routed, rng: np.random.Generator) -> Arrays:
    return {"row_idx": draw(problem).row_of_slot, "weights": rng.uniform(0.1, 1, problem.slots)}
