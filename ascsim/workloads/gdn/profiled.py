"""The profiler's operators for the chunked gated delta rule. Those of one stage have heads before tokens."""

from collections.abc import Sequence
from typing import Any

from ascsim.base.arith import ceildiv
from ascsim.workloads.profiled import Reader, Skip, Tensor, Translation, even_split

from .problem import CHUNK_SIZES

_USUAL_CHUNK = 64
_ANOTHER_KERNEL = "it is timed as megagdn-pto's kernel, which is not this operator's own"


def _lengths(batch: int, tokens: int, optional: Sequence[Tensor]) -> list[int]:
    """The first list among the optional inputs is cu_seqlens, which packs the sequences."""
    entries = next((tensor.shape[0] for tensor in optional if len(tensor.shape) == 1), 0)
    return even_split(batch * tokens, entries - 1 if entries > 1 else batch)


def _translation(stage: str, lead: Tensor, lengths: list[int], chunk: int, *notes: str, **heads: int) -> Translation:
    if lead.dtype not in ("fp16", "bf16"):
        raise Skip(f"gdn_chunk takes fp16 or bf16, not {lead.dtype}")
    if chunk not in CHUNK_SIZES:
        raise Skip(f"gdn_chunk takes chunks of 16, 32, 64 or 128 tokens, not {chunk}")
    problem: dict[str, Any] = {"seq_lens": lengths, **heads, "chunk": chunk, "dtype": lead.dtype, "stage": stage}
    if len(lengths) > 1:
        notes += (f"it is taken to have {len(lengths)} equal sequences",)
    return Translation("gdn_chunk", problem, "; ".join((*notes, _ANOTHER_KERNEL)))


def _of_keys_and_values(stage: str, k: Tensor, v: Tensor, lengths: list[int], chunk: int) -> Translation:
    (batch, nk, tokens, dk), (v_batch, nv, v_tokens, dv) = k.plain_shape, v.plain_shape
    if (batch, tokens) != (v_batch, v_tokens):
        raise ValueError
    return _translation(stage, k, lengths, chunk, nk=nk, nv=nv, dk=dk, dv=dv)


def _chunk_size(h: Tensor, lengths: list[int]) -> int:
    """The size at which the tokens can make as many chunks as h has states."""
    batch, _, states, _, _ = h.plain_shape
    tokens = sum(lengths)
    for size in sorted(CHUNK_SIZES, key=lambda size: size != _USUAL_CHUNK):
        if ceildiv(tokens, size) <= batch * states <= (tokens + len(lengths) * (size - 1)) // size:
            return size
    raise Skip(f"no chunk of 16 to 128 tokens cuts its {tokens:,} tokens into {batch * states:,} chunks")


def _refuse_channel_gates(optional: Sequence[Tensor], shape: tuple[int, ...]) -> None:
    if any(tensor.shape == shape for tensor in optional):
        raise Skip("it has a gate for each channel, which gdn_chunk does not model")


def _kkt(inputs: list[Tensor], y: Tensor) -> Translation:
    (batch, nk, tokens, dk), (_, nv, _, chunk) = inputs[0].plain_shape, y.plain_shape
    return _translation("kkt", inputs[0], _lengths(batch, tokens, inputs[3:]), chunk, nk=nk, nv=nv, dk=dk, dv=dk)


def _solve_tril(inputs: list[Tensor], y: Tensor) -> Translation:
    *outer, one, other, chunk = inputs[0].plain_shape
    (batch,), (nv, tokens) = outer or [1], sorted((one, other))
    note = "its layout is not recorded, so it is taken to have more tokens than heads"
    lengths = _lengths(batch, tokens, inputs[1:])
    return _translation("solve_tril", inputs[0], lengths, chunk, note, nk=nv, nv=nv, dk=chunk, dv=chunk)


def _wy(inputs: list[Tensor], y: Tensor) -> Translation:
    k, v, _, a, *optional = inputs
    batch, nv, tokens, chunk = a.plain_shape
    _refuse_channel_gates(optional, (batch, nv, tokens, k.plain_shape[-1]))
    return _of_keys_and_values("wy", k, v, _lengths(batch, tokens, optional), chunk)


def _state(inputs: list[Tensor], y: Tensor) -> Translation:
    k, _, u, *optional = inputs
    (batch, nv, tokens, dv), dk = u.plain_shape, k.plain_shape[-1]
    if (tokens, dk) not in ((dk, dv), (dv, dk)):  # or else an initial state has the same shape
        _refuse_channel_gates(optional, (batch, nv, tokens, dk))
    lengths = _lengths(batch, tokens, optional)
    return _of_keys_and_values("state", k, u, lengths, _chunk_size(y, lengths))


def _output(inputs: list[Tensor], y: Tensor) -> Translation:
    q, _, v, h, *optional = inputs
    batch, _, tokens, _ = q.plain_shape
    lengths = _lengths(batch, tokens, optional)
    return _of_keys_and_values("output", q, v, lengths, _chunk_size(h, lengths))


def _whole(inputs: list[Tensor], y: Tensor) -> Translation:
    """That of ops-transformer has the state and then lengths. The 310P's has g earlier, and then cu_seqlens."""
    q, _, v, _, fifth, sixth, *rest = inputs
    (tokens, nk, dk), (v_tokens, nv, dv) = q.plain_shape, v.plain_shape
    has_lengths = len(fifth.shape) == 4
    (entries,) = (sixth if has_lengths or not rest else rest[0]).plain_shape
    sequences = entries if has_lengths else entries - 1
    if tokens != v_tokens or sequences < 1:
        raise ValueError
    note = f"its chunk is not recorded, so it is taken as {_USUAL_CHUNK}"
    return _translation("all", q, even_split(tokens, sequences), _USUAL_CHUNK, note, nk=nk, nv=nv, dk=dk, dv=dv)


OPERATORS: dict[str, Reader] = {
    "chunkscaleddotkkt": _kkt,
    **dict.fromkeys(["solvetri", "solvetril"], _solve_tril),
    "recomputewufwd": _wy,
    "chunkgateddeltarulefwdh": _state,
    "chunkfwdo": _output,
    "chunkgateddeltarule": _whole,
}
