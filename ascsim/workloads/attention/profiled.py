"""The profiler's attention operators: those of ops-transformer, and ATB's kernels. No gradient is among them."""

from collections.abc import Iterable
from functools import partial
from math import prod
from typing import Any, NamedTuple

from ascsim.workloads.profiled import Reader, Room, Skip, Tensor, Translation, shape_at

from . import layouts
from .layouts import WIDEST_HEAD, Shape, Side, batched, cache_of, exactly, packed

_COMPRESSED_MASK = 2048, 2048  # the triangle that stands for a causal mask of any size
_LATENT_DIM = 512  # of MLA in decode, whose keys are its values


class Places(NamedTuple):
    """Of an operator's optional inputs. One that it lacks is at None."""

    mask: int
    lengths: int | None  # of the queries
    block_table: int | None = None
    query_rope: int | None = None
    extras: tuple[tuple[int, str], ...] = ((3, "position bias"),)  # which are not modelled


class Reading(NamedTuple):
    q: Side
    k: Side
    value_dim: int
    notes: list[str]
    page_size: int | None = None
    room: Room | None = None


def _translation(inputs: list[Tensor], read: Reading, causal: bool, rope: int = 0) -> Translation:
    if inputs[1].dtype != inputs[0].dtype or inputs[0].dtype not in ("fp16", "bf16"):
        raise Skip(f"attention with {inputs[0].dtype} queries and {inputs[1].dtype} keys is not modelled")
    if read.q.head_dim != read.k.head_dim or read.q.heads % read.k.heads or len(read.q.lengths) != len(read.k.lengths):
        raise ValueError
    problem: dict[str, Any] = {
        "q_lens": read.q.lengths,
        "kv_lens": read.k.lengths,
        "heads": read.q.heads,
        "kv_heads": read.k.heads,
        "head_dim": read.q.head_dim + rope,
        "causal": causal,
        "dtype": inputs[0].dtype,
    }
    notes = [*read.notes, "its mask is taken to be causal"] if causal else list(read.notes)
    if read.value_dim != problem["head_dim"]:
        problem["v_head_dim"] = read.value_dim
    if read.page_size:
        problem["page_size"] = read.page_size
    if rope and read.value_dim == read.q.head_dim == _LATENT_DIM:
        problem["shared_kv"] = True
        notes.append("its keys are taken to be its values, as in MLA")
    return Translation("attention", problem, "; ".join(notes), room=read.room)


def _with_options(inputs: list[Tensor], read: Reading, places: Places) -> Translation:
    """Without the compressed mask, what is skipped depends on attributes, whose defaults skip nothing."""
    mask, notes = shape_at(inputs, places.mask), list(read.notes)
    causal = mask[-2:] == _COMPRESSED_MASK
    if mask and not causal:
        notes.append("its mask is taken to skip no keys")
    notes += [f"its {name} is left out" for place, name in places.extras if shape_at(inputs, place)]
    rope = prod(shape_at(inputs, places.query_rope) or (0,)) // (sum(read.q.lengths) * read.q.heads)
    return _translation(inputs, read._replace(notes=notes), causal, rope)


def _unpaged(inputs: list[Tensor], layout: str, head_dim: int, notes: Iterable[str]) -> Reading:
    q, k, v = (tensor.plain_shape for tensor in inputs[:3])
    keys = batched(k, layout, head_dim)
    return Reading(batched(q, layout, head_dim), keys, exactly(prod(v) * keys.head_dim, prod(k)), list(notes))


def _ragged(inputs: list[Tensor], sequences: int) -> Reading:
    q, k, v = (tensor.plain_shape for tensor in inputs[:3])
    taken = "one sequence, which is the most work" if sequences == 1 else f"{sequences} equal sequences"
    note = f"lengths are not recorded, so it is taken to have {taken}"
    return Reading(packed(q, sequences), packed(k, sequences), v[-1], [note])


def _paged(inputs: list[Tensor], q: Side, table: Shape, notes: Iterable[str] = ()) -> Reading:
    keys, values = (cache_of(tensor.shape if len(tensor.shape) == 5 else tensor.plain_shape) for tensor in inputs[1:3])
    k = layouts.fullest(keys, table, q.head_dim)
    note = (
        f"lengths are not recorded, so each of {len(k.lengths)} sequences is taken to have the {k.lengths[0]:,} keys "
        "that there is room for. That is an upper bound, and may be many times too high: give --kv-len"
    )
    return Reading(q, k, exactly(values.width, k.heads), [*notes, note], keys.page_size, Room("keys", note))


_TRAINING = Places(6, 8, query_rope=15, extras=((3, "position bias"), (4, "dropout"), (7, "prefix")))


def _training(inputs: list[Tensor], row_maxima: Tensor) -> Translation:
    """Its first output is [B, N, S, 8] or [T, N, 8], which gives the layout away."""
    q, k = inputs[0].plain_shape, inputs[1].plain_shape
    if len(row_maxima.shape) == 3:
        return _with_options(inputs, _ragged(inputs, prod(shape_at(inputs, _TRAINING.lengths))), _TRAINING)
    batch, heads, tokens, _ = row_maxima.shape
    if len(q) == 3:
        layout = "BSH" if q[:2] == (batch, tokens) and k[0] == batch else "SBH"
    else:
        layout = layouts.four_axes(q, k) if heads == tokens else "BNSD" if q[1] == heads else "BSND"
    read = _unpaged(inputs, layout, exactly(prod(q), batch * heads * tokens), [])
    if (read.q.heads, read.q.lengths) != (heads, [tokens] * batch):
        raise ValueError
    return _with_options(inputs, read, _TRAINING)


def _inference(places: Places, inputs: list[Tensor], _: Tensor) -> Translation:
    table, lengths = shape_at(inputs, places.block_table), shape_at(inputs, places.lengths)
    read = _inference_paged(inputs, table, bool(lengths)) if table else _inference_unpaged(inputs, lengths)
    return _with_options(inputs, read, places)


def _inference_unpaged(inputs: list[Tensor], lengths: Shape) -> Reading:
    q, k = inputs[0].plain_shape, inputs[1].plain_shape
    whole = "every sequence is taken to have the full length"
    if len(q) == 4:
        layout = layouts.four_axes(q, k)
        return _unpaged(inputs, layout, 0, [f"its layout is taken to be {layout}", whole])
    if lengths and q[2] == k[2] <= WIDEST_HEAD and not q[0] == k[0] == prod(lengths):
        return _ragged(inputs, prod(lengths))
    head_dim, guess = layouts.guessed_head_dim(q[2], k[2])
    return _unpaged(inputs, "BSH", head_dim, [guess, whole])


def _inference_paged(inputs: list[Tensor], table: Shape, has_lengths: bool) -> Reading:
    q, k = inputs[0].plain_shape, inputs[1].shape
    cache = cache_of(k)
    if len(q) == 4:
        layout = "BNSD" if q[1] > q[2] else "BSND"
        return _paged(inputs, batched(q, layout), table, [f"its layout is taken to be {layout}"])
    if has_lengths and q[2] <= min(cache.width, WIDEST_HEAD):
        return _paged(inputs, packed(q, table[0]), table)
    if len(k) > 3:
        return _paged(inputs, batched(q, "BSH", cache.width // k[1]), table)
    head_dim, guess = layouts.guessed_head_dim(q[2], cache.width)
    return _paged(inputs, batched(q, "BSH", head_dim), table, [guess])


def _in_rows(inputs: list[Tensor]) -> None:
    if inputs[0].is_nz:
        raise Skip("its queries are in NZ, which hides the number of tokens and the size of a head")


def _atb_paged(inputs: list[Tensor], _: Tensor) -> Translation:
    """q, the two caches and the block table."""
    _in_rows(inputs)
    table = inputs[3].plain_shape
    queries = packed(inputs[0].plain_shape, table[0])
    return _translation(inputs, _paged(inputs, queries, table), causal=max(queries.lengths) > 1)


def _atb_prefill(inputs: list[Tensor], _: Tensor) -> Translation:
    """q, k and v, and somewhere later a mask. The lengths stay on the host."""
    _in_rows(inputs)
    notes = []
    if len(inputs[0].plain_shape) == 2:
        head_dim, guess = layouts.guessed_head_dim(*(tensor.shape[1] for tensor in inputs[:3]))
        split = [each._replace(shape=(each.shape[0], each.shape[1] // head_dim, head_dim)) for each in inputs[:3]]
        inputs, notes = [*split, *inputs[3:]], [guess]
    read = _ragged(inputs, 1)
    has_mask = any(len(tensor.shape) > 1 for tensor in inputs[3:])
    return _translation(inputs, read._replace(notes=[*notes, *read.notes]), has_mask)


def _ring_mla(inputs: list[Tensor], _: Tensor) -> Translation:
    """q and its rotary part, k and its, v, and a mask. Then come the results so far, if there are any."""
    q, q_rope, k, _, v = inputs[:5]
    read = _ragged([q, k, v], 1)
    if shape_at(inputs, 6) or shape_at(inputs, 7):
        read.notes.append("the merge with earlier results is left out")
    causal = bool(shape_at(inputs, 5)) and k.shape[0] >= q.shape[0]
    return _translation([q, k, v], read, causal, q_rope.plain_shape[-1])


_ATB_PAGED = "pagedattention", "pagedattentionoperation", "pagedattentionmaskndkernel", "paged_attention_mask"
_ATB_PAGED_310P = "pagedattentiondecodernzmaskkernel", "paged_attention_decoder_mask"
_ATB_PREFILL = [f"unpadflashattention{kind}" for kind in ("", "ndkernel", "bf16ndkernel", "nzkernel")]
OPERATORS: dict[str, Reader] = {
    "flashattentionscore": _training,
    "flashattentionvarlenscore": _training,
    "fusedinferattentionscore": partial(
        _inference, Places(4, 5, 14, 24, ((3, "position bias"), (21, "shared prefix")))
    ),
    "promptflashattention": partial(_inference, Places(4, 5)),
    "increflashattention": partial(_inference, Places(4, None, 13)),
    **dict.fromkeys([*_ATB_PAGED, *_ATB_PAGED_310P], _atb_paged),
    **dict.fromkeys(
        [*_ATB_PREFILL, "unpadflashattentionmlandkernel", "unpadflashattentionmlabf16ndkernel"], _atb_prefill
    ),
    **dict.fromkeys(["ringmla", "ringmlaprefillkernel", "ringmlaprefillbf16kernel"], _ring_mla),
}
