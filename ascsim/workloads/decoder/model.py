"""The shape of a model, whichever keys its config.json has for it."""

from typing import NamedTuple

from attrs import frozen


@frozen(kw_only=True)
class Attention:
    heads: int
    kv_heads: int
    head_dim: int
    rotary_dim: int
    bias: bool
    has_qk_norm: bool
    has_gate: bool  # a sigmoid of the input, on its output


@frozen(kw_only=True)
class LatentAttention:
    heads: int
    q_rank: int  # 0 if the queries are projected directly
    kv_rank: int
    plain_dim: int  # the part of a query or key that is not rotated
    rotary_dim: int
    value_dim: int


@frozen(kw_only=True)
class GatedDelta:
    nk: int
    nv: int
    dk: int
    dv: int
    conv_width: int
    has_fp32_state: bool


@frozen(kw_only=True)
class Dense:
    width: int
    bias: bool = False


@frozen(kw_only=True)
class Experts:
    count: int
    top_k: int
    width: int
    shared_width: int = 0
    has_shared_gate: bool = False
    groups: tuple[int, int] | None = None  # with DeepSeek's sigmoid scores: how many there are, and how many are kept


Mixer = Attention | LatentAttention | GatedDelta
Mlp = Dense | Experts


class Layer(NamedTuple):
    mixer: Mixer
    mlp: Mlp


@frozen(kw_only=True)
class Model:
    model_type: str
    hidden: int
    layers: tuple[Layer, ...]
    dtype: str  # as the config names it, or ""
    embeddings: int  # rows of the embedding and of the output head together, or 0 if the config does not say
    is_quantised: bool
