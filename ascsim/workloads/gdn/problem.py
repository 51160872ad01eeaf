"""The scenario keys of gdn_chunk."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

from attrs import frozen

from ascsim.base.arith import ceildiv, chunks
from ascsim.workloads.kit import Natural, Positive, Range, ScenarioError
from ascsim.workloads.lengths import check_tokens, check_value_heads

CHUNK_SIZES = 16, 32, 64, 128


class Chunk(NamedTuple):
    number: int  # among those of all sequences
    sequence: int
    token: int
    rows: int
    is_first: bool
    following: int  # the rows of the sequence's next chunk, or 0

    @property
    def tokens(self) -> slice:
        return slice(self.token, self.token + self.rows)


@frozen
class Problem:
    seq_lens: tuple[Natural, ...]
    nk: Positive
    nv: Positive
    dk: Positive
    dv: Positive
    chunk: Positive = 128
    dtype: Literal["fp16", "bf16"] = "fp16"
    stage: Literal["kkt", "solve_tril", "wy", "state", "output", "all"] = "all"
    scale: float = 1.0

    def __attrs_post_init__(self) -> None:
        check_tokens(self.seq_lens)
        check_value_heads(self.nk, self.nv)
        if self.chunk not in CHUNK_SIZES:
            raise ScenarioError(
                f"problem.chunk: must be 16, 32, 64 or 128, not {self.chunk}. The inverse doubles blocks of 16 "
                "until they span the chunk, and keeps two whole chunks in L0."
            )

    @property
    def tokens(self) -> int:
        return sum(self.seq_lens)

    @property
    def chunk_counts(self) -> list[int]:
        return [ceildiv(length, self.chunk) for length in self.seq_lens]

    def chunks(self) -> Iterator[Chunk]:
        """A chunk never spans two sequences."""
        number = token = 0
        for sequence, length in enumerate(self.seq_lens):
            for start, rows in chunks(length, self.chunk):
                yield Chunk(number, sequence, token + start, rows, start == 0, min(self.chunk, length - start - rows))
                number += 1
            token += length


@frozen
class Mapping:
    scheduler: Literal["round_robin", "quota", "longest_first"] | None = None
    expand: Literal["row_by_row", "broadcast"] | None = None
    tile_rows: Annotated[int, Range(8, 128)] | None = None
    cores: Annotated[int, Range(1, 4096)] | None = None
