"""The steps of a gated-delta layer."""

from ascsim.workloads.decoder.attention import joined
from ascsim.workloads.decoder.builder import Activation, Builder
from ascsim.workloads.decoder.model import GatedDelta


def gated_delta(on: Builder, mixer: GatedDelta, x: Activation) -> Activation:
    nk, nv = on.shard(mixer.nk, "linear_num_key_heads"), on.shard(mixer.nv, "linear_num_value_heads")
    key_cols, value_cols = nk * mixer.dk, nv * mixer.dv
    channels = 2 * key_cols + value_cols
    qkv, z = on.linear("in_proj", x, channels + value_cols).split(channels, value_cols)
    b, a = on.linear("in_proj_ba", x, 2 * nv, is_exact=True).split(nv, nv)
    on.weight_bytes += on.nbytes(channels * mixer.conv_width + 2 * nv)
    keys = {"seq_lens": on.batch.q_lens, "channels": channels, "width": mixer.conv_width}
    qk, v = on.add("conv", "causal_conv1d", qkv, (x.rows, channels), **keys).split(2 * key_cols, value_cols)
    q, k = on.by_rows("qk_norm", "rms_norm", qk.reshaped(mixer.dk)).reshaped(qk.cols).split(key_cols, key_cols)
    on.map("beta", "sigmoid", b)
    on.map("decay", "softplus", a)
    y = _recurrence(on, mixer, nk, nv, {"query": q, "key": k, "value": v})
    y = on.norm("output_norm", y.reshaped(mixer.dv)).reshaped(value_cols)
    y = on.map("output_gate", "mul", y, on.map("output_silu", "silu", z))
    return on.reduced(on.linear("o_proj", y, x.cols))


def _recurrence(on: Builder, mixer: GatedDelta, nk: int, nv: int, inputs: dict[str, Activation]) -> Activation:
    state_dtype = "fp32" if mixer.has_fp32_state and on.chip.split_cores else None
    state = on.nbytes(nv * mixer.dk * mixer.dv, state_dtype)
    window = on.nbytes((2 * nk * mixer.dk + nv * mixer.dv) * (mixer.conv_width - 1))
    on.cache_bytes += len(on.batch.q_lens) * (state + window)
    (decodes, prefills), parts = on.batch.phases(), []
    keys, cols = {"nk": nk, "nv": nv, "dk": mixer.dk, "dv": mixer.dv}, nv * mixer.dv
    if decodes.tokens:
        is_own_type = on.dtype == ("bf16" if on.chip.split_cores else "fp16")  # each RGDR kernel has one
        own = {name: each.band(0, decodes.tokens) for name, each in inputs.items() if is_own_type}
        more = {"seq_lens": decodes.q_lens, "state_dtype": state_dtype, "dtype": None}
        y = on.add("rgdr", "rgdr", own, (decodes.tokens, cols), **keys, **more)
        if not on.chip.split_cores:
            on.remap(kernel="v310")  # vllm-ascend's, where the workload's own default is MindSpore Lite's
        parts.append(y if is_own_type else y.elsewhere)
    if prefills.tokens:
        own = {name: each.band(decodes.tokens, prefills.tokens) for name, each in inputs.items()}
        parts.append(on.add("gdn_chunk", "gdn_chunk", own, (prefills.tokens, cols), **keys, seq_lens=prefills.q_lens))
    return joined(parts)
