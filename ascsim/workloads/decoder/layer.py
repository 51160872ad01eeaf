"""A layer's steps, and what it and the whole model keep in this chip's memory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import evolve

from ascsim.base.arith import ceildiv
from ascsim.base.errors import ScenarioError, suggest
from ascsim.files.records import unstructure
from ascsim.files.text import fold
from ascsim.hardware.chip import Chip
from ascsim.workloads.decoder import attention, mlps
from ascsim.workloads.decoder.builder import Activation, Builder
from ascsim.workloads.decoder.config import Config, model_of
from ascsim.workloads.decoder.gated_delta import gated_delta
from ascsim.workloads.decoder.model import Attention, Dense, Experts, GatedDelta, LatentAttention, Layer, Model
from ascsim.workloads.decoder.problem import Problem
from ascsim.workloads.steps import Outline, Step

_MIXERS: dict[type, Any] = {
    Attention: attention.grouped_query,
    LatentAttention: attention.latent,
    GatedDelta: gated_delta,
}
_MLPS: dict[type, Any] = {Dense: mlps.dense, Experts: mlps.mixture}
_NAMES = {
    Attention: "attention",
    LatentAttention: "latent attention",
    GatedDelta: "gated delta rule",
    Dense: "dense MLP",
    Experts: "MoE",
}
_TYPES = {"float16": "fp16", "bfloat16": "bf16"}


def outline(problem: Problem, chip: Chip) -> Outline:
    model = model_of(Config(problem.config))
    kinds, dtype = Counter(model.layers), _dtype(model, chip)
    index = model.layers.index(kinds.most_common(1)[0][0]) if problem.layer is None else problem.layer
    if index >= len(model.layers):
        raise ScenarioError(f"problem.layer: the model has layers 0 to {len(model.layers) - 1}, and no {index}")
    if problem.expert_parallel > 1 and not any(isinstance(layer.mlp, Experts) for layer in kinds):
        raise ScenarioError(f"problem.expert_parallel: this {model.model_type} model has no experts. Leave it out.")
    built = {layer: _built(layer, model, Builder(problem, chip, dtype)) for layer in kinds}
    layer = model.layers[index]
    memory = _memory(model, built, built[layer])
    described = {
        "model_type": model.model_type,
        "index": index,
        "layers": len(model.layers),
        "alike": kinds[layer],
        "mixer": _NAMES[type(layer.mixer)],
        "mlp": _NAMES[type(layer.mlp)],
        "dtype": dtype,
        "tokens": problem.batch.tokens,
        "sequences": len(problem.batch.q_lens),
    }
    notes, warnings = list(_notes(model, built[layer])), list(_warnings(problem, layer, memory, chip))
    return Outline(_with_own(built[layer].steps, problem.steps), {"layer": described}, memory, notes, warnings)


def _dtype(model: Model, chip: Chip) -> str:
    wanted = _TYPES.get(model.dtype, "bf16")
    return wanted if wanted in chip.cast_types else "fp16"


def _built(layer: Layer, model: Model, on: Builder) -> Builder:
    """Each half starts by adding what the one before it made to the residual, so a layer ends before its last sum."""
    stream = Activation(None, on.batch.tokens, model.hidden, on.dtype)
    x = on.residual_norm("input_norm", stream, stream, on.is_quantised and not isinstance(layer.mixer, GatedDelta))
    mixed = _MIXERS[type(layer.mixer)](on, layer.mixer, x)
    residual = stream._replace(step="input_norm", tensor="sum")
    x = on.residual_norm("post_norm", mixed, residual, on.is_quantised and isinstance(layer.mlp, Dense))
    _MLPS[type(layer.mlp)](on, layer.mlp, x)
    return on


def _memory(model: Model, built: dict[Layer, Builder], own: Builder) -> dict[str, Any]:
    embeddings = own.nbytes(ceildiv(model.embeddings, own.problem.tensor_parallel) * model.hidden)
    weights = embeddings + sum(built[layer].weight_bytes for layer in model.layers)
    cache = sum(built[layer].cache_bytes for layer in model.layers)
    return {
        "weight_bytes": own.weight_bytes,
        "kv_cache_bytes": own.cache_bytes,
        "model_weight_bytes": weights,
        "model_kv_cache_bytes": cache,
        "fits": weights + cache <= own.chip.memory_bytes,
    }


def _notes(model: Model, on: Builder) -> Iterator[str]:
    if on.collectives:
        yield f"Left out, as communication: {'; '.join(on.collectives)}."
    yield from on.notes
    if _TYPES.get(model.dtype) != on.dtype:
        yield f"The config's type is {model.dtype or 'not given'}, and on {on.chip.name} it is taken as {on.dtype}."
    if model.is_quantised and not on.is_quantised:
        yield f'The config\'s quantization_config is not read, so weights are in {on.dtype}. Try quant = "w8a8".'
    if not model.embeddings:
        yield "The config has no vocab_size, so the model's weights leave out its embeddings."


def _warnings(problem: Problem, layer: Layer, memory: dict[str, Any], chip: Chip) -> Iterator[str]:
    if not memory["fits"]:
        needed = memory["model_weight_bytes"] + memory["model_kv_cache_bytes"]
        yield (
            f"the whole model does not fit: its weights and this batch's KV cache take {needed / 1e9:,.1f} GB, and "
            f"{chip.name} has {chip.memory_bytes / 1e9:,.1f}. Split it over more chips, or quantise it."
        )
    if problem.routing != "uniform" and isinstance(layer.mlp, Dense):
        yield "problem.routing has no effect, because this layer has no experts."


def _with_own(steps: Sequence[Step], own: Sequence[Step]) -> list[Step]:
    """Unless one says what it reads, its first input is what the layer's own step read first."""
    by_name = {step.name: step for step in steps}
    replaced: dict[str, Step] = {}
    for place, step in enumerate(own):
        if (name := fold(step.name)) not in by_name or name in replaced:
            hint = "It is given twice." if name in replaced else suggest(name, by_name)
            raise ScenarioError(f"problem.steps[{place}].name: '{step.name}' must replace a step of this layer. {hint}")
        first = next(iter(by_name[name].sources.values()), None)
        replaced[name] = step if step.reads is not None or first is None else evolve(step, reads=unstructure(first))
    return list((by_name | replaced).values())
