"""Reads a Hugging Face config.json. A key has a default only where published configs leave it out."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, NamedTuple

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.records import Natural, Positive, Range, convert
from ascsim.files.text import fold
from ascsim.workloads.decoder.model import Attention, Dense, Experts, GatedDelta, LatentAttention, Layer, Mlp, Model

MAX_LAYERS = 4096
_REQUIRED = object()
_Share = Annotated[float, Range(0.001, 1)]


class Config:
    """`used` gathers the keys that were read, and is itself a config for the same model."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        text = document.get("text_config")  # a model that also takes images nests its decoder's keys
        self._table = {**document, **text} if isinstance(text, Mapping) else dict(document)
        self._table |= {"model_type": document["model_type"]} if "model_type" in document else {}
        self.used: dict[str, Any] = {}

    def get(self, key: str, hint: Any = Positive, default: Any = _REQUIRED) -> Any:
        if self._table.get(key) is not None:
            self.used[key] = convert(hint, self._table[key], key)
            return self.used[key]
        if default is _REQUIRED:
            kind = f", which a {self.used['model_type']} model needs" if "model_type" in self.used else ""
            raise ScenarioError(f"lacks the key '{key}'{kind}")
        return default

    def zero_if_null(self, key: str) -> int:
        if key in self._table and self._table[key] is None:
            self._table[key] = 0
        return int(self.get(key, Natural))

    def first_of(self, *keys: str) -> str:
        """Versions of the library differ in some names."""
        return next((key for key in keys if self._table.get(key) is not None), keys[0])


def model_of(config: Config) -> Model:
    model_type = config.get("model_type", str)
    if (family := _FAMILIES.get(fold(model_type).replace(".", "_").removesuffix("_text"))) is None:
        raise ScenarioError(
            f"model_type: {brief(model_type)} is unsupported. decoder_layer reads {', '.join(_FAMILIES)}. "
            "For another model, list its steps in a `sequence`."
        )
    count, hidden = config.get("num_hidden_layers", Annotated[int, Range(1, MAX_LAYERS)]), config.get("hidden_size")
    config.get("hidden_act", Literal["silu", "swish"], "silu")
    tables = 1 if config.get("tie_word_embeddings", bool, False) else 2
    return Model(
        model_type=model_type,
        hidden=hidden,
        layers=tuple(map(Layer, family.mixers(config, count), family.mlps(config, count))),
        dtype=config.get(config.first_of("dtype", "torch_dtype"), str, "").removeprefix("torch."),
        embeddings=tables * config.get("vocab_size", default=0),
        is_quantised=_is_quantised(config),
    )


def _is_quantised(config: Config) -> bool:
    if found := bool(config.get("quantization_config", Any, None)):
        config.used["quantization_config"] = True  # its table may list every module
    return found


def _attention(config: Config, kv_heads: int, head_dim: int, **traits: Any) -> Attention:
    heads = config.get("num_attention_heads")
    if heads % kv_heads:
        raise ScenarioError(f"num_attention_heads: {heads} is not a multiple of num_key_value_heads, {kv_heads}")
    if config.get("use_sliding_window", bool, False):
        raise ScenarioError("use_sliding_window: attention over a sliding window is unsupported")
    bias = config.get("attention_bias", bool, False)
    traits = {"rotary_dim": head_dim, "has_qk_norm": True, "has_gate": False} | traits
    return Attention(heads=heads, kv_heads=kv_heads, head_dim=head_dim, bias=bias, **traits)


def _llama_mixers(config: Config, count: int) -> list[Attention]:
    hidden, heads = config.get("hidden_size"), config.get("num_attention_heads")
    if not (head_dim := config.get("head_dim", default=0)) and hidden % heads:
        raise ScenarioError(f"num_attention_heads: {heads} does not divide hidden_size, {hidden}. Give head_dim.")
    kv_heads = config.get("num_key_value_heads", default=heads)
    return [_attention(config, kv_heads, head_dim or hidden // heads, has_qk_norm=False)] * count


def _qwen_mixers(config: Config, count: int) -> list[Attention]:
    config.get("layer_types", tuple[Literal["full_attention"], ...], ())
    return [_attention(config, config.get("num_key_value_heads"), config.get("head_dim"))] * count


def _hybrid_mixers(config: Config, count: int) -> list[Attention | GatedDelta]:
    head_dim, rope = config.get("head_dim"), config.get("rope_parameters", dict[str, Any], {})
    share = config.get("partial_rotary_factor", _Share, None) or convert(
        _Share, rope.get("partial_rotary_factor", 0.25), "rope_parameters.partial_rotary_factor"
    )
    traits = {
        "rotary_dim": max(2, int(head_dim * share) // 2 * 2),
        "has_gate": config.get("attn_output_gate", bool, True),
    }
    full, linear = _attention(config, config.get("num_key_value_heads"), head_dim, **traits), _gated_delta(config)
    if config.first_of("layer_types", "full_attention_interval") == "full_attention_interval":
        interval = config.get("full_attention_interval")
        return [linear if (index + 1) % interval else full for index in range(count)]
    types = config.get("layer_types", tuple[Literal["full_attention", "linear_attention"], ...], None)
    if types is None:
        raise ScenarioError("lacks the key 'layer_types' or 'full_attention_interval', to say which layers attend")
    if len(types) != count:
        raise ScenarioError(f"layer_types: lists {len(types)} layers, but num_hidden_layers is {count}")
    return [full if kind == "full_attention" else linear for kind in types]


def _gated_delta(config: Config) -> GatedDelta:
    nk, nv = config.get("linear_num_key_heads"), config.get("linear_num_value_heads")
    if nv % nk:
        raise ScenarioError(f"linear_num_value_heads: {nv} is not a multiple of linear_num_key_heads, {nk}")
    return GatedDelta(
        nk=nk,
        nv=nv,
        dk=config.get("linear_key_head_dim"),
        dv=config.get("linear_value_head_dim"),
        conv_width=config.get("linear_conv_kernel_dim"),
        has_fp32_state=config.get("mamba_ssm_dtype", str, "") == "float32",
    )


def _latent_mixers(config: Config, count: int) -> list[LatentAttention]:
    mixer = LatentAttention(
        heads=config.get("num_attention_heads"),
        q_rank=config.zero_if_null("q_lora_rank"),
        kv_rank=config.get("kv_lora_rank"),
        plain_dim=config.get("qk_nope_head_dim"),
        rotary_dim=config.get("qk_rope_head_dim"),
        value_dim=config.get("v_head_dim"),
    )
    return [mixer] * count


def _dense(config: Config) -> Dense:
    return Dense(width=config.get("intermediate_size"), bias=config.get("mlp_bias", bool, False))


def _dense_mlps(config: Config, count: int) -> list[Mlp]:
    return [_dense(config)] * count


def _experts(config: Config, key: str, **traits: Any) -> Experts:
    key = config.first_of(key, "num_local_experts")
    count, top_k = config.get(key, Annotated[int, Range(1, 2048)]), config.get("num_experts_per_tok")
    if top_k > count:
        raise ScenarioError(f"num_experts_per_tok: {top_k} is more than {key}, {count}")
    return Experts(count=count, top_k=top_k, width=config.get("moe_intermediate_size"), **traits)


def _qwen_mlps(config: Config, count: int, **traits: Any) -> list[Mlp]:
    experts, step = _experts(config, "num_experts", **traits), config.get("decoder_sparse_step", default=1)
    dense = config.get("mlp_only_layers", tuple[Natural, ...], ())
    return [_dense(config) if index in dense or (index + 1) % step else experts for index in range(count)]


def _hybrid_mlps(config: Config, count: int) -> list[Mlp]:
    shared = config.get("shared_expert_intermediate_size", Natural)
    return _qwen_mlps(config, count, shared_width=shared, has_shared_gate=True)


def _deepseek_mlps(config: Config, count: int) -> list[Mlp]:
    shared = config.zero_if_null("n_shared_experts") * config.get("moe_intermediate_size")
    groups = config.get("n_group"), config.get("topk_group")
    experts = _experts(config, "n_routed_experts", shared_width=shared, groups=groups)
    first, step = config.get("first_k_dense_replace", Natural), config.get("moe_layer_freq", default=1)
    return [_dense(config) if index < first or index % step else experts for index in range(count)]


class _Family(NamedTuple):
    mixers: Callable[[Config, int], list[Any]]
    mlps: Callable[[Config, int], list[Mlp]]


_FAMILIES = {
    "llama": _Family(_llama_mixers, _dense_mlps),
    "qwen3": _Family(_qwen_mixers, _dense_mlps),
    "qwen3_moe": _Family(_qwen_mixers, _qwen_mlps),
    "qwen3_next": _Family(_hybrid_mixers, _hybrid_mlps),
    "qwen3_5": _Family(_hybrid_mixers, _dense_mlps),
    "qwen3_5_moe": _Family(_hybrid_mixers, _hybrid_mlps),
    "deepseek_v3": _Family(_latent_mixers, _deepseek_mlps),
}
