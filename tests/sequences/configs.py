"""The sizes in published config.json files, with each model's stated number of parameters in billions."""


def attention(hidden, layers, heads, kv_heads, vocab, **more):
    sizes = {"hidden_size": hidden, "num_hidden_layers": layers, "vocab_size": vocab, "torch_dtype": "bfloat16"}
    return sizes | {"num_attention_heads": heads, "num_key_value_heads": kv_heads} | more


def experts(count, top_k, width, key="num_experts"):
    return {key: count, "num_experts_per_tok": top_k, "moe_intermediate_size": width}


def gated_delta(nk, nv, size):
    heads = {"linear_num_key_heads": nk, "linear_num_value_heads": nv, "linear_conv_kernel_dim": 4}
    return heads | {"linear_key_head_dim": size, "linear_value_head_dim": size, "full_attention_interval": 4}


def latent(q_rank, kv_rank, plain, rotary):
    ranks = {"q_lora_rank": q_rank, "kv_lora_rank": kv_rank}
    return ranks | {"qk_nope_head_dim": plain, "qk_rope_head_dim": rotary, "v_head_dim": plain}


LLAMA = attention(4096, 32, 32, 8, 128_256, model_type="llama", intermediate_size=14_336)
QWEN3 = attention(
    1024, 28, 16, 8, 151_936, model_type="qwen3", head_dim=128, intermediate_size=3072, tie_word_embeddings=True
)
QWEN3_MOE = attention(2048, 48, 32, 4, 151_936, model_type="qwen3_moe", head_dim=128, **experts(128, 8, 768))
QWEN3_NEXT = attention(
    2048, 48, 16, 2, 151_936, model_type="qwen3_next", head_dim=256, shared_expert_intermediate_size=512
)
QWEN3_NEXT |= experts(512, 10, 512) | gated_delta(16, 32, 128)
QWEN35 = {
    "model_type": "qwen3_5",
    "text_config": attention(
        5120, 64, 24, 4, 248_320, model_type="qwen3_5_text", head_dim=256, intermediate_size=17_408
    )
    | gated_delta(16, 48, 128),
    "vision_config": {"hidden_size": 1152},
}
DEEPSEEK = attention(
    7168, 61, 128, 128, 129_280, model_type="deepseek_v3", intermediate_size=18_432, first_k_dense_replace=3
)
DEEPSEEK |= latent(1536, 512, 128, 64) | experts(256, 8, 2048, "n_routed_experts")
DEEPSEEK |= {"n_shared_experts": 1, "n_group": 8, "topk_group": 4}

PUBLISHED = {
    "Llama-3-8B": (LLAMA, 8.03),
    "Qwen3-0.6B": (QWEN3, 0.6),
    "Qwen3-30B-A3B": (QWEN3_MOE, 30.5),
    "Qwen3-Next-80B-A3B": (QWEN3_NEXT, 80),
    "Qwen3.5-27B": (QWEN35, 27),
    "DeepSeek-V3": (DEEPSEEK, 671),
}

_SMALL = {"hidden_size": 128, "num_hidden_layers": 4, "num_attention_heads": 4, "num_key_value_heads": 2}
_SMALL |= {"intermediate_size": 192, "head_dim": 64, "vocab_size": 1000}
SMALL = {
    "llama": LLAMA | _SMALL | {"attention_bias": True},
    "qwen3_moe": QWEN3_MOE | _SMALL | experts(8, 2, 64),
    "qwen3_next": QWEN3_NEXT
    | _SMALL
    | experts(8, 2, 64)
    | gated_delta(2, 4, 64)
    | {"shared_expert_intermediate_size": 64},
    "deepseek_v3": DEEPSEEK
    | _SMALL
    | latent(96, 64, 32, 32)
    | experts(16, 2, 64, "n_routed_experts")
    | {"n_group": 4, "topk_group": 2},
}
