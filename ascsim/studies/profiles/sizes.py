"""A capture shows the room in a padded buffer or a paged cache. This finds how much of it was in use."""

from collections.abc import Iterable, Iterator, Mapping
from math import prod
from typing import Any, NamedTuple

from ascsim.studies.profiles.capture import Signature
from ascsim.studies.profiles.operators import tensors_of
from ascsim.workloads.profiled import Skip, Translation, even_split

Translations = Mapping[Signature, Translation]


class _Routing(NamedTuple):
    """What fills a buffer of expanded rows."""

    room: int
    tokens: int
    top_k: int
    is_dispatched: bool  # from every rank, or else permuted from this rank's own tokens


class _Use(NamedTuple):
    group_list: list[int]
    experts: int  # on all ranks, if that is known
    note: str


def with_keys(translation: Translation, kv_len: int | None, in_order: bool) -> Translation:
    """Alone, a full cache bounds an operator's time. In a replay it would also spoil the total, and flush L2."""
    if translation.room is None or translation.room.of != "keys" or not (kv_len or in_order):
        return translation
    if kv_len is None:
        raise Skip("its paged cache does not show how many keys a sequence has; give their mean with --kv-len")
    lengths = [min(kv_len, room) for room in translation.problem["kv_lens"]]
    return translation.resized({"kv_lens": lengths}, f"each sequence is taken to have {max(lengths):,} keys")


def with_rows(translations: Translations, capture: Iterable[Signature]) -> dict[Signature, Translation]:
    """The operators of an MoE block, on the rows that uniform routing gives this rank's experts."""
    signatures, padded = list(capture), {key: _room(each) for key, each in translations.items()}
    products = [each.problem for key, each in translations.items() if padded[key] and each.workload == "grouped_matmul"]
    local = _agreed((sum(each["group_list"]), len(each["group_list"])) for each in products)
    gatings = [each.problem for each in translations.values() if each.workload == "moe_gating"]
    experts = _agreed((each["top_k"], each["experts"]) for each in gatings)
    # Rows that are permuted for an all-to-all are all in use.
    is_exchanged = any("alltoall" in each.operator.lower() for each in signatures)
    routings = [*_permutes(() if is_exchanged else translations.values()), *_dispatches(signatures)]
    uses = {
        routing.room: _use(routing, local[routing.room], experts.get(routing.top_k))
        for routing in sorted(routings)
        if routing.room in local
    }
    return {key: _resized(each, use) if (use := uses.get(padded[key])) else each for key, each in translations.items()}


def _agreed(pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Without the keys that have several values."""
    found = dict(distinct := set(pairs))
    disputed = {key for key, value in distinct if found[key] != value}
    return {key: value for key, value in found.items() if key not in disputed}


def _room(translation: Translation) -> int:
    """In rows, or 0 if all of them are known to be in use."""
    return _rows(translation.problem) if translation.room and translation.room.of == "rows" else 0


def _rows(problem: Mapping[str, Any]) -> int:
    if "group_list" in problem:
        return int(sum(problem["group_list"]))
    return int(problem["rows"] if "rows" in problem else problem["tokens"] * problem["top_k"])


def _permutes(translations: Iterable[Translation]) -> Iterator[_Routing]:
    for problem in (each.problem for each in translations if each.workload == "moe_permute"):
        yield _Routing(_rows(problem), problem["tokens"], problem["top_k"], is_dispatched=False)


def _dispatches(signatures: Iterable[Signature]) -> Iterator[_Routing]:
    for signature in signatures:
        if signature.operator.lower().startswith("moedistributedispatch"):
            try:
                (_, choices, *_), (expanded, *_) = tensors_of(signature)
                tokens, top_k = choices.shape
            except ValueError:
                continue
            if tokens > 0 and top_k > 0:
                yield _Routing(prod(expanded.shape[:-1]), tokens, top_k, is_dispatched=True)


def _use(routing: _Routing, local: int, experts: int | None) -> _Use | None:
    room, tokens, top_k, is_dispatched = routing
    if is_dispatched:
        # A rank receives as many rows as it sends. There is room for every token to choose all that it can here.
        rows, choosers = tokens * top_k, max(tokens, room // min(local, top_k))
        origin = f"each rank dispatches {tokens:,} tokens to {top_k} experts"
    elif experts:
        rows, choosers = max(1, tokens * top_k * local // experts), tokens
        origin = f"{tokens:,} tokens choose {top_k} of {experts:,} experts"
    else:
        return None
    rows = min(rows, room)
    busy = max(1, round(local * (1 - max(0, 1 - rows / (local * choosers)) ** choosers)))
    note = (
        f"other operators show that {origin}. With uniform routing, {rows:,} of {room:,} rows are in use, on "
        f"{busy:,} of this rank's {local:,} experts"
    )
    return _Use(even_split(rows, busy) + [0] * (local - busy), max(local, experts or top_k), note)


def _resized(translation: Translation, use: _Use) -> Translation:
    if "rows" in translation.problem:
        return translation.resized({"rows": sum(use.group_list)}, use.note)
    experts = {"experts": use.experts} if "experts" in translation.problem else {}
    return translation.resized({"group_list": use.group_list, **experts}, use.note)
