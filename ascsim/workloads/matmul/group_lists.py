"""Group lists: written out, read from a file, or drawn from a model of MoE routing."""

from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from attrs import frozen

from ascsim.base.errors import ScenarioError
from ascsim.files.documents import folded_keys
from ascsim.files.records import Natural, Positive, Range, convert, hint_of, structure
from ascsim.files.text import check_size
from ascsim.workloads.matmul.group_tables import read_table
from ascsim.workloads.matmul.problem import MAX_GROUPS, GroupedMatmul

_MAX_FILE_BYTES = 4 << 20
_MAX_DRAWS = 1 << 28
_WHERE = "problem.group_list"


@frozen
class Routing:
    """Each token picks `top_k` different experts. The expert of rank r is picked with weight r ** -skew."""

    tokens: Positive
    experts: Annotated[int, Range(1, MAX_GROUPS)]
    top_k: Positive = 1
    skew: Annotated[float, Range(0, 20)] = 0.0
    seed: Natural = 0

    def counts(self) -> list[int]:
        if self.top_k > self.experts:
            raise ScenarioError(f"{_WHERE}.top_k: must be at most the {self.experts} experts, not {self.top_k}")
        if self.tokens * self.experts > _MAX_DRAWS:
            raise ScenarioError(f"{_WHERE}.tokens: tokens x experts may be at most {_MAX_DRAWS:,}")
        rng = np.random.default_rng(self.seed)
        logits = -self.skew * np.log(rng.permutation(self.experts) + 1.0)
        counts = np.zeros(self.experts, np.int64)
        batch = max(1, (1 << 20) // self.experts)
        for first in range(0, self.tokens, batch):
            scores = logits + rng.gumbel(size=(min(batch, self.tokens - first), self.experts))
            chosen = np.argpartition(scores, -self.top_k, axis=1)[:, -self.top_k :]
            counts += np.bincount(chosen.ravel(), minlength=self.experts)
        return list(map(int, counts))


@frozen
class _File:
    file: str
    dtype: Literal["int64", "int32"] = "int64"  # of a raw .bin


def read_group_list(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The problem's table, with its group list written out."""
    if "group_list" not in table:
        return table
    kind = convert(hint_of(GroupedMatmul, "group_list_type"), table.get("group_list_type", "count"), f"{_WHERE}_type")
    entries = table["group_list"]
    if isinstance(entries, str | Path):
        entries = {"file": str(entries)}
    if isinstance(entries, dict) and "file" in folded_keys(entries, _WHERE):
        named = structure(_File, entries, _WHERE)
        try:
            entries = _read(folder / named.file, named.dtype, kind == "sparse")
        except ScenarioError as error:
            raise ScenarioError(f"{_WHERE}: {error}") from None
    elif isinstance(entries, dict):
        entries = _encode(structure(Routing, entries, _WHERE).counts(), kind)
    if (
        kind == "sparse"
        and isinstance(entries, list | tuple)
        and len(entries) % 2 == 0
        and all(np.isscalar(e) for e in entries)
    ):
        entries = list(zip(entries[::2], entries[1::2], strict=True))
    entry: Any = tuple[Annotated[int, Range(0, MAX_GROUPS - 1)], Natural] if kind == "sparse" else Natural
    return {**table, "group_list": convert(tuple[entry, ...], entries, _WHERE)}


def _encode(counts: list[int], kind: str) -> list[Any]:
    if kind == "sparse":
        return sorted(enumerate(counts), key=lambda pair: pair[1] == 0)
    return list(accumulate(counts)) if kind == "cumsum" else counts


def _read(path: Path, raw_type: str, pairs: bool) -> list[Any]:
    check_size(path, _MAX_FILE_BYTES)
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".txt"):
        return read_table(path, pairs, _MAX_FILE_BYTES)
    if suffix == ".npy":
        try:
            array = np.array(np.load(path, mmap_mode="r", allow_pickle=False))
        except Exception:  # NumPy's header parser raises many kinds
            raise ScenarioError(f"{path}: is not a .npy file of numbers") from None
        if array.dtype.kind not in "iuf":
            raise ScenarioError(f"{path}: holds {array.dtype}, and a group list needs whole numbers")
        return list((array.ravel() if array.size == max(array.shape, default=1) else array).tolist())
    if suffix != ".bin":
        raise ScenarioError(f"{path}: a group list file ends in .npy, .csv or .bin")
    data, size = path.read_bytes(), np.dtype(raw_type).itemsize
    values = np.frombuffer(data[: len(data) // size * size], f"<i{size}")
    if len(data) % size or (values >= 2**32).any():
        raise ScenarioError(
            f"{path}: its {len(data):,} bytes are not a list of {raw_type}. For 32-bit values, write "
            f'group_list = {{ file = "{path.name}", dtype = "int32" }}.'
        )
    return list(values.tolist())
