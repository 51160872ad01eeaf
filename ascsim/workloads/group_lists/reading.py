"""Group lists: written out, read from a file, or drawn from a model of MoE routing."""

import io
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.base.errors import ScenarioError
from ascsim.files.documents import folded_keys
from ascsim.files.inputs import read_bytes
from ascsim.files.records import Natural, Positive, Range, convert, structure
from ascsim.workloads.group_lists import MAX_GROUPS, GroupListType
from ascsim.workloads.group_lists.tables import Listing, choose_layer, no_layers, read_table

_MAX_FILE_BYTES = 4 << 20
MAX_DRAWS = 1 << 28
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
        if self.tokens * self.experts > MAX_DRAWS:
            raise ScenarioError(f"{_WHERE}.tokens: tokens x experts may be at most {MAX_DRAWS:,}")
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
    layer: Natural | None = None  # of a dump that has several


def read_group_list(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The problem's table, with its group list written out."""
    if "group_list" not in table:
        return table
    kind = convert(GroupListType, table.get("group_list_type", "count"), f"{_WHERE}_type")
    entries, where = table["group_list"], _WHERE
    if isinstance(entries, str | Path):
        entries = {"file": entries}
    if isinstance(entries, dict) and "file" in (keys := folded_keys(entries, _WHERE)):
        named = structure(_File, keys | {"file": str(keys["file"])}, _WHERE)
        try:
            entries, where = _read(folder / named.file, named, kind), f"{_WHERE}: {folder / named.file}"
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
    return {**table, "group_list": convert(tuple[entry, ...], entries, where)}


def _encode(counts: list[int], kind: str) -> list[Any]:
    if kind == "sparse":
        return sorted(enumerate(counts), key=lambda pair: pair[1] == 0)
    return list(accumulate(counts)) if kind == "cumsum" else counts


def _read(path: Path, named: _File, kind: str) -> list[Any]:
    data, suffix = read_bytes(path, _MAX_FILE_BYTES), path.suffix.lower()
    if suffix in (".csv", ".tsv", ".txt"):
        listing = read_table(path, _MAX_FILE_BYTES, named.layer, kind == "sparse")
    elif suffix == ".npy":
        listing = _from_array(path, _array(path, data), named.layer, kind == "sparse")
    elif suffix == ".bin":
        listing = _from_array(path, _raw(path, data, named.dtype), named.layer, kind == "sparse")
    else:
        raise ScenarioError(f"{path}: a group list file ends in .npy, .csv, .tsv, .txt or .bin")
    if not 1 <= (count := len(listing.numbers)) <= MAX_GROUPS * (1 + (kind == "sparse")):
        raise ScenarioError(f"{path}: holds {count:,} numbers, and a group list has 1 to {MAX_GROUPS:,} entries")
    return listing.numbers if listing.meaning in (None, kind) else _encode(_sizes(path, listing, kind), kind)


def _sizes(path: Path, listing: Listing, kind: str) -> list[int]:
    """Of a file whose heading says something other than `group_list_type`."""
    if listing.meaning == "count":
        if kind == "cumsum" and listing.numbers == sorted(listing.numbers):
            raise ScenarioError(f"{path}: is headed as sizes, but group_list_type is cumsum. Change one of them.")
        return listing.numbers
    sizes = [end - start for start, end in pairwise([0, *listing.numbers])]
    if min(sizes) < 0:
        raise ScenarioError(f"{path}: is headed as a running sum, but falls at entry {np.argmax(np.less(sizes, 0))}")
    return sizes


def _array(path: Path, data: bytes) -> NDArray[Any]:
    stream = io.BytesIO(data)
    try:
        array = np.lib.format.read_array(stream, allow_pickle=False)
    except Exception:  # NumPy's header parser raises many kinds
        raise ScenarioError(f"{path}: is not a .npy file of numbers") from None
    if array.dtype.kind not in "iuf":
        raise ScenarioError(f"{path}: holds {array.dtype}, and a group list needs whole numbers")
    if stream.read(1):
        raise ScenarioError(f"{path}: has more after its first array. Save one array, of [layers, experts].")
    return array


def _raw(path: Path, data: bytes, raw_type: str) -> NDArray[Any]:
    size = np.dtype(raw_type).itemsize
    values = np.frombuffer(data[: len(data) // size * size], f"<i{size}")
    if len(data) % size or (values >= 2**32).any():
        raise ScenarioError(
            f"{path}: its {len(data):,} bytes are not a list of {raw_type}. For 32-bit values, write "
            f'group_list = {{ file = "{path.name}", dtype = "int32" }}.'
        )
    return values


def _from_array(path: Path, array: NDArray[Any], layer: int | None, pairs: bool) -> Listing:
    holds_pairs = pairs and array.ndim > 1 and array.shape[-1] == 2
    is_one_list = array.size == max(array.shape, default=1) or (holds_pairs and array.ndim == 2)
    if not array.size or (is_one_list and layer is None):
        return Listing(array.ravel().tolist())
    if array.ndim < 2 or array.size == len(array) > 1:
        raise no_layers(path)
    if array.ndim > 2 + holds_pairs:
        raise ScenarioError(f"{path}: has the shape {list(array.shape)}. Save [experts] or [layers, experts].")
    chosen = array[choose_layer(path, range(len(array)), layer)]
    return Listing(chosen.ravel().tolist(), "count" if pairs and chosen.ndim == 1 else None)
