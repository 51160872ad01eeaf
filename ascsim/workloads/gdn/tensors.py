"""The tensors in GM: their shapes, and which of them each stage reads and writes."""

from typing import Literal, NamedTuple

from ascsim.base.arith import align_up
from ascsim.workloads.kit import Placeholder

from .problem import Problem

RING_SLOTS = 4
_FP32 = "g", "g_sum", "masks"
_LAST_PLACE = {"fp16": 2.0**-10, "bf16": 2.0**-7}


class Signature(NamedTuple):
    reads: str
    writes: str
    scratch: str
    roundings: int  # what verification allows for the 16-bit steps on the way, in last places of the largest value


SIGNATURES = {
    "kkt": Signature("key g_sum beta_t masks", "a", "ring", 1),
    "solve_tril": Signature("a identities", "a_inv", "", 1),
    "wy": Signature("value key a_inv g_sum beta_t", "u w", "ring", 1),
    "state": Signature("u w key g_sum", "v_new h state", "ring", 2),
    "output": Signature("query key v_new h g_sum masks", "out", "ring", 2),
    "all": Signature(
        "query key value beta g masks identities", "out state", "g_sum beta_t a a_inv u w v_new h ring", 3
    ),
}


def slot_elements(problem: Problem) -> int:
    """A slot of the ring holds any matrix that the cube and the vector cores pass to each other."""
    size, dk, dv = problem.chunk, problem.dk, problem.dv
    return align_up(max(size * max(size, dk, dv), dv * dk), 256)


def shapes(problem: Problem, blocks: int = 1) -> dict[str, tuple[int, ...]]:
    t, nk, nv, dk, dv, size = problem.tokens, problem.nk, problem.nv, problem.dk, problem.dv, problem.chunk
    chunks = sum(problem.chunk_counts)
    return {
        **dict.fromkeys(["query", "key"], (t, nk, dk)),
        **dict.fromkeys(["value", "u", "v_new", "out"], (t, nv, dv)),
        **dict.fromkeys(["beta", "g"], (t, nv)),
        **dict.fromkeys(["beta_t", "g_sum"], (chunks, nv, size)),
        **dict.fromkeys(["a", "a_inv"], (t, nv, size)),
        "w": (t, nv, dk),
        "h": (chunks, nv, dv, dk),
        "state": (len(problem.seq_lens), nv, dv, dk),
        "masks": (2, size, size),
        "identities": (3, size, size),
        "ring": (blocks, RING_SLOTS, slot_elements(problem)),
    }


def placeholders(problem: Problem, blocks: int) -> dict[str, Placeholder]:
    signature, shape = SIGNATURES[problem.stage], shapes(problem, blocks)

    def tensor(name: str, role: Literal["input", "output", "workspace"]) -> Placeholder:
        return Placeholder(
            shape[name],
            "fp32" if name in _FP32 else problem.dtype,
            name=name,
            role="inout" if name == "state" else role,
            spare_bytes=64 * (name in ("beta", "g")),  # without a padded copy, a load rounds up to 16 heads
            tolerance=signature.roundings * _LAST_PLACE[problem.dtype] * (role == "output"),
        )

    return {
        **{name: tensor(name, "input") for name in signature.reads.split()},
        **{name: tensor(name, "output") for name in signature.writes.split()},
        **{name: tensor(name, "workspace") for name in signature.scratch.split()},
    }
