"""The steps of attention: with grouped queries, or DeepSeek's latent attention."""

from typing import Any

from ascsim.workloads.decoder.builder import Activation, Builder
from ascsim.workloads.decoder.model import Attention, LatentAttention
from ascsim.workloads.decoder.problem import Batch

PAGE_SIZE = 128  # as in vllm-ascend


def grouped_query(on: Builder, mixer: Attention, x: Activation) -> Activation:
    heads, kv_heads, size = on.shard(mixer.heads, "num_attention_heads"), _kv_heads(on, mixer), mixer.head_dim
    q_cols, kv_cols = heads * size, kv_heads * size
    projected = on.linear("qkv", x, (1 + mixer.has_gate) * q_cols + 2 * kv_cols, bias=mixer.bias)
    qk, v, gate = projected.split(q_cols + kv_cols, kv_cols, mixer.has_gate * q_cols)
    if mixer.has_qk_norm:
        qk = on.norm("qk_norm", qk.reshaped(size)).reshaped(qk.cols)
    qk = _rotated(on, qk, heads + kv_heads, mixer.rotary_dim)
    q, k = qk.split(q_cols, kv_cols)
    _store(on, k, v)
    keys = {"heads": heads, "kv_heads": kv_heads, "head_dim": size}
    inputs = {"q": q, "k": k, "v": v} if on.batch.is_fresh else {"q": q}
    y = _attend(on, "attention", on.batch, inputs, q_cols, **keys, page_size=None if on.batch.is_fresh else PAGE_SIZE)
    if mixer.has_gate:
        y = on.map("output_gate", "mul", y, on.map("output_sigmoid", "sigmoid", gate))
    return on.reduced(on.linear("o_proj", y, x.cols, bias=mixer.bias and not mixer.has_gate))


def _kv_heads(on: Builder, mixer: Attention) -> int:
    """With more chips than heads, each keeps a copy of one."""
    is_copied = on.problem.tensor_parallel % mixer.kv_heads == 0
    return 1 if is_copied else on.shard(mixer.kv_heads, "num_key_value_heads")


def _rotated(on: Builder, x: Activation, heads: int, rotary_dim: int) -> Activation:
    """Of a part of each head, the rest stays where it was."""
    turned = on.by_rows("rope", "rope", x.split(heads * rotary_dim)[0].reshaped(rotary_dim), heads=heads)
    return turned.reshaped(x.cols) if heads * rotary_dim == x.cols else x


def _store(on: Builder, first: Activation, second: Activation) -> None:
    """The new tokens go into the two caches, in one launch."""
    slots, shapes = sum(on.batch.kv_lens), {"shape": [first.rows, first.cols], "y_shape": [second.rows, second.cols]}
    on.cache_bytes += on.nbytes(slots * (first.cols + second.cols))
    on.add("cache", "copy", {"x": first, "y": second}, (slots, first.cols), op="scatter", slots=slots, **shapes)


def _attend(on: Builder, name: str, batch: Batch, inputs: dict[str, Activation], cols: int, **keys: Any) -> Activation:
    return on.add(name, "attention", inputs, (batch.tokens, cols), **batch._asdict(), causal=True, **keys)


def latent(on: Builder, mixer: LatentAttention, x: Activation) -> Activation:
    heads, query_dim = on.shard(mixer.heads, "num_attention_heads"), mixer.plain_dim + mixer.rotary_dim
    q_cols = mixer.q_rank or heads * query_dim
    q, kv, rotary_key = on.linear("qkv_a", x, q_cols + mixer.kv_rank + mixer.rotary_dim).split(
        q_cols, mixer.kv_rank, mixer.rotary_dim
    )
    if mixer.q_rank:
        q = on.linear("q_b", on.norm("q_norm", q), heads * query_dim)
    kv = on.norm("kv_norm", kv)
    on.by_rows("rope", "rope", q.split((heads + 1) * mixer.rotary_dim)[0].reshaped(mixer.rotary_dim), heads=heads + 1)
    _store(on, kv, rotary_key)
    weights = on.weight_bytes + on.nbytes(mixer.kv_rank * heads * (mixer.plain_dim + mixer.value_dim))
    decodes, prefills = on.batch.phases()
    parts = []
    if decodes.tokens:
        parts.append(_absorbed(on, mixer, heads, decodes, q.band(0, decodes.tokens)))
    if prefills.tokens:
        first = decodes.tokens
        parts.append(
            _expanded(on, mixer, heads, prefills, q.band(first, prefills.tokens), kv.band(first, prefills.tokens))
        )
    on.weight_bytes = weights  # both forms use the one kv_b matrix
    return on.reduced(on.linear("o_proj", joined(parts), x.cols))


def joined(parts: list[Activation]) -> Activation:
    """Decodes and prefills write one tensor between them, which no link can name. So it counts as not in L2."""
    return parts[0] if len(parts) == 1 else parts[0].elsewhere._replace(rows=sum(part.rows for part in parts))


def _absorbed(on: Builder, mixer: LatentAttention, heads: int, batch: Batch, q: Activation) -> Activation:
    """A decode multiplies kv_b into the queries and the output, so that all heads attend to the one cached latent."""

    def by_head(name: str, x: Activation, n: int) -> Activation:
        keys = on.product_keys(x, n, heads) | {"group_list": [batch.tokens] * heads}
        return on.add(name, "grouped_matmul", x, (x.rows, n), **keys)

    by_head("absorb_k", q.split(heads * mixer.plain_dim)[0].reshaped(mixer.plain_dim), mixer.kv_rank)
    keys = {"head_dim": mixer.kv_rank + mixer.rotary_dim, "v_head_dim": mixer.kv_rank, "page_size": PAGE_SIZE}
    y = _attend(on, "attention", batch, {}, heads * mixer.kv_rank, heads=heads, kv_heads=1, shared_kv=True, **keys)
    return by_head("absorb_v", y.reshaped(mixer.kv_rank), mixer.value_dim).reshaped(heads * mixer.value_dim)


def _expanded(
    on: Builder, mixer: LatentAttention, heads: int, batch: Batch, q: Activation, kv: Activation
) -> Activation:
    """A prefill makes each head's keys and values from the latents, the cached ones too."""
    latents = kv if batch.is_fresh else kv.elsewhere._replace(rows=sum(batch.kv_lens))
    expanded = on.linear("kv_b", latents, heads * (mixer.plain_dim + mixer.value_dim), is_exact=True)
    _, v = expanded.split(heads * mixer.plain_dim, heads * mixer.value_dim)
    keys = {"head_dim": mixer.plain_dim + mixer.rotary_dim, "v_head_dim": mixer.value_dim}
    name = "attention" if batch == on.batch else "prefill_attention"
    return _attend(on, name, batch, {"q": q, "v": v}, v.cols, heads=heads, kv_heads=heads, **keys)
