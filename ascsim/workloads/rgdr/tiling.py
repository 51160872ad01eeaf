"""The host tilings of RGDR, as functions of a TilingContext.

Each splits UB into a fixed part and a cost for each row of the state, and so finds `v_step`, the rows per slice.
"""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

from attrs import frozen

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, ceildiv
from ascsim.workloads.kit import ContextTensor, ScenarioError, TilingContext

QUERY, KEY, VALUE, BETA, STATE, SEQ_LENGTHS, STATE_INDICES, G, GK, ACCEPTED_TOKENS = range(10)
WORKSPACE_BYTES = 16 << 20
LITE_CORES = 8


class TilingError(ScenarioError):
    """The host refuses the problem. `reason` says which of its checks did."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


@frozen
class Tiling:
    vector_core_num: int
    ub_cal_size: int
    ub_rest_bytes: int
    t: int
    nk: int
    dk: int
    nv: int
    dv: int
    s_block_num: int
    b: int
    v_step: int
    state_out_buffer_num: int
    attn_out_buffer_num: int
    scale: float
    has_gama: int
    has_gama_k: int
    has_accepted_tokens: int


@frozen
class LiteTiling(Tiling):
    gama_k_scalar: int
    cu_seqlens_is_prefix: int
    cu_seqlens_is_int64: int
    ssm_state_indices_is_int64: int
    reserved: int


@frozen
class Wishes:
    """Choices that the user takes away from the host."""

    corrected: bool = False
    v_step: int | None = None
    state_buffers: int | None = None
    attn_buffers: int | None = None


class _Choice(NamedTuple):
    state_buffers: int
    attn_buffers: int
    v_step: int


def _choose(
    candidates: list[tuple[int, int]],
    row_bytes: Callable[[int, int], int],
    room: int,
    dv: int,
    granule: int,
    wishes: Wishes,
) -> _Choice:
    """The fewest slices, then the most buffers, then the longest step."""
    if wishes.v_step is not None and wishes.v_step % granule:
        raise TilingError(f"mapping.v_step: this kernel needs a multiple of {granule}, not {wishes.v_step}", "v_step")
    wished = [(wishes.state_buffers or state, wishes.attn_buffers or attn) for state, attn in candidates]
    fitting = []
    for buffers in wished:
        most = align_down(room // row_bytes(*buffers), granule)
        if most < granule:
            continue
        if dv == 0:
            raise TilingError("problem.dv: must be at least 1", "no_profile_fits")
        if most >= (wishes.v_step or 0):
            slices = ceildiv(dv, wishes.v_step or most)
            fitting.append((-slices, sum(buffers), wishes.v_step or align_up(ceildiv(dv, slices), granule), buffers))
    if fitting:
        _, _, v_step, buffers = max(fitting)
        return _Choice(*buffers, v_step)
    if wishes.v_step:  # too large, which the kernel's own allocations will show
        return _Choice(*wished[0], wishes.v_step)
    raise TilingError(
        "problem.dk: the tiling finds no fit. After the buffers that dk, dv and nv fix, "
        f"{max(room, 0):,} bytes of UB are left, and the smallest slice needs {granule * row_bytes(*wished[0]):,}. "
        "Lower those, or raise hardware.ub_bytes.",
        "no_profile_fits",
    )


def _required(context: TilingContext, *indices: int) -> list[ContextTensor]:
    tensors = [context.get_optional_input_tensor(index) for index in indices]
    if None in tensors:
        raise TilingError(f"RGDR's input {indices[tensors.index(None)]} is missing", "missing_input")
    return [tensor for tensor in tensors if tensor]


def _present(context: TilingContext, index: int) -> int:
    return int(context.get_optional_input_tensor(index) is not None)


def _publish(context: TilingContext, tiling: Tiling, block_dim: int) -> None:
    context.set_block_dim(block_dim)
    context.set_tiling_key(0)
    context.workspace_sizes, context.tiling_data = [WORKSPACE_BYTES], tiling


def lite_tiling(context: TilingContext, wishes: Wishes | None = None) -> LiteTiling:
    """MindSpore Lite's. Its row cost leaves out the state-in buffer, so the kernel's pool can pass the end of UB."""
    wishes, platform = wishes or Wishes(), context.platform
    cores = min(platform.vector_cores or platform.cube_cores or 1, LITE_CORES)
    query, value, state, lengths = _required(context, QUERY, VALUE, STATE, SEQ_LENGTHS)
    (t, nk, dk), (_, nv, dv), b = query.shape, value.shape, max(lengths.shape[0], 1)
    has_g, gk = _present(context, G), context.get_optional_input_tensor(GK)
    per_channel = int(gk is not None and prod(gk.shape) >= t * nv * dk)
    per_head = int(gk is not None and not per_channel and not has_g)

    k, v, n = align_up(dk, 16), align_up(dv, 16), align_up(nv, 16)
    fixed = 32 * k + 16 * v + 16 * n + 128 + 32 * n * per_head + 32 * k * per_channel
    working = fixed + 64 * k + 32 * v + 32 * n + 32 * n * has_g
    state_in = 2 * k if wishes.corrected else 0
    # The host counts input and output queues against one limit of 8, though the chip has 8 each way.
    candidates = [pair for pair in [(1, 1), (1, 2), (2, 2)] if 5 + per_channel + sum(pair) <= 8]
    choice = _choose(
        candidates, lambda ns, na: (2 * ns + 8) * k + 2 * na + 4 + state_in, platform.ub_bytes - working, dv, 16, wishes
    )
    rest = platform.ub_bytes - fixed - ((2 + 2 * choice.state_buffers) * k + 2 * choice.attn_buffers) * choice.v_step
    indices = context.get_optional_input_tensor(STATE_INDICES)
    tiling = LiteTiling(
        cores, platform.ub_bytes, rest, t, nk, dk, nv, dv, state.shape[0], b,
        choice.v_step, choice.state_buffers, choice.attn_buffers, context.get_attr(0, 1.0),
        has_g, per_head | per_channel, _present(context, ACCEPTED_TOKENS),
        per_head, 0, int(lengths.dtype is asc.int64), int(indices is not None and indices.dtype is asc.int64), 0,
    )  # fmt: skip
    _publish(context, tiling, min(max(b * nv, 1), cores))
    return tiling


def a2_tiling(context: TilingContext, wishes: Wishes | None = None, variant: str = "a2") -> Tiling:
    """vllm-ascend's for A2. `fla` and `v310` have room for 8 tokens and not 16; `v310` adds a fold buffer."""
    wishes, platform, on_310p = wishes or Wishes(), context.platform, variant == "v310"
    query, key, value, beta, state, lengths, indices = _required(context, *range(G))
    data_type, state_types = (asc.float16, [asc.float16]) if on_310p else (asc.bfloat16, [asc.bfloat16, asc.float32])
    if state.dtype not in state_types:
        wanted = " or ".join(map(str, state_types))
        raise TilingError(f"problem.state_dtype: the {variant} kernel takes {wanted}, not {state.dtype}", "dtype")
    index_types = {lengths.dtype, indices.dtype}
    if {query.dtype, key.dtype, value.dtype, beta.dtype} != {data_type} or index_types != {asc.int32}:
        raise TilingError(f"the {variant} kernel takes {data_type} data and int32 indices", "dtype")
    if not len(query.shape) == len(value.shape) == 3:
        raise TilingError("query and value must have three dimensions", "shape")
    (t, nk, dk), (_, nv, dv) = query.shape, value.shape
    if (key.shape, value.shape[0], beta.shape, state.shape[1:]) != (query.shape, t, (t, nv), (nv, dv, dk)):
        raise TilingError("the shapes of query, key, value, beta and state do not agree", "shape")
    for name, size, limit in (("nk", nk, 256), ("nv", nv, 256), ("dk", dk, 512), ("dv", dv, 512)):
        if size > limit:
            raise TilingError(f"problem.{name}: the {variant} kernel takes at most {limit}, not {size}", "size_limit")
    if nk == 0 or nv % nk:
        raise TilingError(f"problem.nv: must be a multiple of nk, but nv is {nv} and nk is {nk}", "head_ratio")
    b = lengths.shape[0] if on_310p else (lengths.shape[0] - 1) % 2**32  # elsewhere the first entry is an offset

    k, v, n, size = align_up(dk, 16), align_up(dv, 16), align_up(nv, 16), state.dtype.sizeof()
    tokens, has_g, has_gk = max_tokens(variant), _present(context, G), _present(context, GK)
    fixed = tokens * (4 * k + 2 * v + 2 * n + 4 * k * has_gk + 4 * n * has_g) + 128
    working = fixed + tokens * (8 * k + 4 * v + 4 * n) + 384 * on_310p
    choice = _choose(
        [(1, 1), (1, 2), (2, 2), (3, 3)][: 4 if variant == "a2" else 3],
        lambda ns, na: (size * (1 + ns) + 8 + 2 * on_310p) * k + 4 * na + 8,
        platform.ub_bytes - working,
        dv,
        16 if on_310p and wishes.corrected else 8,  # without a padded copy, a slice of the output needs whole blocks
        wishes,
    )
    rest = platform.ub_bytes - fixed - (size * (1 + choice.state_buffers) * k + 4 * choice.attn_buffers) * choice.v_step
    block_dim = min(max(b * nv, 1), max(platform.vector_cores, 1))
    tiling = Tiling(
        block_dim, platform.ub_bytes, rest, t, nk, dk, nv, dv, state.shape[0], b,
        choice.v_step, choice.state_buffers, choice.attn_buffers, context.get_attr(0, 1.0),
        has_g, has_gk, _present(context, ACCEPTED_TOKENS),
    )  # fmt: skip
    _publish(context, tiling, block_dim)
    return tiling


def max_tokens(kernel: str) -> int:
    """The longest sequence that a kernel has room for."""
    return 16 if kernel == "a2" else 8
