"""The scenario keys of a decoder layer."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from attrs import frozen

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.documents import read_document
from ascsim.files.inputs import is_folder
from ascsim.files.records import Natural, Positive, Verbatim
from ascsim.workloads.decoder.config import Config, model_of
from ascsim.workloads.decoder.routing import AnyRouting, read_routing
from ascsim.workloads.lengths import Length, check_lengths
from ascsim.workloads.steps import Step

MAX_TOKENS = 1 << 18
DECODE_TOKENS = 8  # a sequence with at most this many new tokens takes the decode kernels, as with speculative drafts


class Batch(NamedTuple):
    q_lens: list[int]
    kv_lens: list[int]

    @classmethod
    def of(cls, pairs: list[tuple[int, int]]) -> "Batch":
        return cls([queries for queries, _ in pairs], [keys for _, keys in pairs])

    @property
    def tokens(self) -> int:
        return sum(self.q_lens)

    @property
    def is_fresh(self) -> bool:
        """Whether none of its sequences has anything in the cache yet."""
        return self.q_lens == self.kv_lens

    def phases(self) -> tuple["Batch", "Batch"]:
        """Its decodes, whose tokens come first, and its prefills."""
        pairs = list(zip(self.q_lens, self.kv_lens, strict=True))
        return Batch.of([p for p in pairs if p[0] <= DECODE_TOKENS]), Batch.of(
            [p for p in pairs if p[0] > DECODE_TOKENS]
        )


@frozen(kw_only=True)
class Problem:
    config: Verbatim
    q_lens: tuple[Length, ...]
    kv_lens: tuple[Length, ...]
    layer: Natural | None = None
    quant: Literal["none", "w8a8"] = "none"
    tensor_parallel: Positive = 1
    expert_parallel: Positive = 1
    routing: AnyRouting = "uniform"
    steps: tuple[Step, ...] = ()  # each takes the place of the layer's step of that name

    def __attrs_post_init__(self) -> None:
        check_lengths(self.q_lens, self.kv_lens, causal=True)
        if (tokens := sum(self.q_lens)) > MAX_TOKENS:
            raise ScenarioError(f"problem.q_lens: adds up to {tokens:,} tokens, over the limit of {MAX_TOKENS:,}")
        fewer, more = sorted((self.tensor_parallel, self.expert_parallel))
        if more % fewer:
            raise ScenarioError(
                f"problem.expert_parallel: {self.expert_parallel} and tensor_parallel, {self.tensor_parallel}, share "
                "the same chips, so one must be a multiple of the other"
            )

    @property
    def batch(self) -> Batch:
        return Batch.of([pair for pair in zip(self.q_lens, self.kv_lens, strict=True) if pair[0]])


def read_files(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The problem's table, with the config's keys and any routing file written out."""
    config = {"config": _config_keys(table["config"], folder)} if "config" in table else {}
    return table | config | ({"routing": read_routing(table["routing"], folder)} if "routing" in table else {})


def _config_keys(given: object, folder: Path) -> dict[str, Any]:
    where = "problem.config"
    try:
        if isinstance(given, str | Path):
            path = folder / Path(given).expanduser()
            path = path / "config.json" if is_folder(path) else path
            given, where = read_document(path), f"{where}: {path}"
        if not isinstance(given, Mapping):
            raise ScenarioError(f"must be the path of a config.json, not {brief(given)}")
        model_of(config := Config(given))
    except ScenarioError as error:
        raise ScenarioError(f"{where}: {error}") from None
    return config.used
