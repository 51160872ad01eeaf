"""The loop nest that all RGDR kernels share: sequences, heads, slices of the state, tokens."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from attrs import frozen

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.hardware.estimates import estimates

from .tiling import Tiling

_OPS = estimates("rgdr")
_SEQUENCES_PER_REPLAY = 8


class Tensors(NamedTuple):
    query: asc.GlobalTensor
    key: asc.GlobalTensor
    value: asc.GlobalTensor
    beta: asc.GlobalTensor
    state: asc.GlobalTensor
    seq_lengths: asc.GlobalTensor
    state_indices: asc.GlobalTensor
    g: asc.GlobalTensor
    gk: asc.GlobalTensor
    accepted_tokens: asc.GlobalTensor
    out: asc.GlobalTensor


@frozen
class Work:
    """What the host tells the kernel besides the tiling."""

    schedule: Sequence[Sequence[tuple[int, int]]]
    max_tokens: int
    sums_lengths: bool  # the quota policy needs the total first


def vector_barrier() -> None:
    asc.pipe_barrier(asc.PipeID.PIPE_V)


class Kernel(ABC):
    """A variant supplies its buffers and the steps at the bottom of the loops."""

    lengths_start = 0  # where the lengths begin in seq_lengths
    turns = 1  # how many steps pass before the state is back in its first place
    v: asc.LocalTensor
    q: asc.LocalTensor
    k: asc.LocalTensor
    beta: asc.LocalTensor
    g: asc.LocalTensor

    def __init__(self, gm: Tensors, tiling: Tiling, work: Work) -> None:
        self.gm, self.tiling, self.work = gm, tiling, work
        self.width, self.v_width = align_up(tiling.dk, 16), align_up(tiling.dv, 16)
        self.has_decay = bool(tiling.has_gama)  # one factor for the whole state
        self.per_channel = bool(tiling.has_gama_k)
        self.defers_state = self.defers_attn = False  # with two buffers, a store trails by one token
        self.turn = 0  # at which the next head starts
        self.pipe = asc.TPipe()
        self._pool, self._pool_used = asc.TBuf(asc.TPosition.VECCALC, name="scratch pool"), 0

    def queue(self, name: str, position: asc.TPosition, nbytes: int, buffers: int = 1) -> asc.TQue:
        queue = asc.TQue(position, buffers, name=name)
        self.pipe.init_buffer(queue, buffers, max(nbytes, 1))
        return queue

    def open_pool(self) -> None:
        self.pipe.init_buffer(self._pool, max(self.tiling.ub_rest_bytes, 1))

    def carve(self, name: str, count: int) -> asc.LocalTensor:
        """The next fp32 tensor of the pool. As on the chip, it is handed out even if it does not fit.

        All of it counts, used or not: the same tiling serves longer sequences, which use all of it.
        """
        offset, self._pool_used = self._pool_used, self._pool_used + 4 * count
        return self._pool.get_with_offset(count, offset, asc.float32, name=name, must_fit=True)

    def sync(self, event: asc.HardEvent) -> None:
        event_id = self.pipe.fetch_event_id(event)
        asc.set_flag(event, event_id)
        asc.wait_flag(event, event_id)

    def process(self) -> None:
        """Every core walks all the sequences, and works on its own heads of some."""
        mine = self.work.schedule[asc.get_block_idx()]
        heads_of = {sequence: [head for _, head in tasks] for sequence, tasks in groupby(mine, lambda task: task[0])}
        lengths, end = self.gm.seq_lengths[self.lengths_start], self.first_token()
        for start, count in chunks(self.tiling.b, _SEQUENCES_PER_REPLAY):
            sequences = range(start, start + count)
            if heads_of.keys().isdisjoint(sequences):
                end = self.pass_over(lengths, sequences, end)
                continue
            for sequence in sequences:
                first, end = self.visit(lengths, sequence, end)
                if sequence in heads_of:
                    self.process_sequence(sequence, first, end - first, heads_of[sequence])

    def first_token(self) -> int:
        if self.work.sums_lengths:
            self.read_indices(self.gm.seq_lengths[self.lengths_start], self.tiling.b, 1)
        return int(self.gm.seq_lengths.get_value(0)) if self.lengths_start else 0

    def locate(self, lengths: asc.GlobalTensor, sequence: int, previous_end: int) -> tuple[int, int]:
        """A sequence's first token, and its length."""
        return previous_end, int(lengths.get_value(sequence))

    @asc.replayable
    def visit(self, lengths: asc.GlobalTensor, sequence: int, previous_end: int) -> tuple[int, int]:
        """Where a sequence's tokens begin and end."""
        first, length = self.locate(lengths, sequence, previous_end)
        asc.scalar_ops(_OPS["per_sequence"] + _OPS["per_head"] * self.tiling.nv * (length > 0))
        return first, first + length

    @asc.replayable
    def pass_over(self, lengths: asc.GlobalTensor, sequences: range, end: int) -> int:
        for sequence in sequences:
            _, end = self.visit(lengths, sequence, end)
        return end

    @asc.replayable
    def read_indices(self, src: asc.GlobalTensor, count: int, times: int) -> tuple[int, ...]:
        return tuple([int(src.get_value(i)) for _ in range(times) for i in range(count)][:count])

    def process_sequence(self, sequence: int, first: int, length: int, heads: Sequence[int]) -> None:
        gm, slices = self.gm, asc.ceildiv(self.tiling.dv, self.tiling.v_step)
        accepted = int(gm.accepted_tokens.get_value(sequence)) if self.tiling.has_accepted_tokens else 1
        source_slot, indices = int(gm.state_indices.get_value(first + accepted - 1)), gm.state_indices[first]
        self.load_gates(first, length)
        tensors: list[Any] = []
        for head in heads:
            # The originals read a token's slot in each slice. The same reads come first here, so that the rest replays.
            slots = self.read_indices(indices, length, slices)
            tensors = tensors or self.sequence_tensors(first, (source_slot, *slots))
            self.run_head(head, *tensors)
            self.turn = (self.turn + slices * length) % self.turns
        self.free_gates()

    def sequence_tensors(self, first: int, slots: Sequence[int]) -> list[asc.GlobalTensor | None]:
        """q, k, v, gk and the output at a sequence's first token, and then its states."""
        gm, nk, nv, dk, dv = self.gm, self.tiling.nk, self.tiling.nv, self.tiling.dk, self.tiling.dv
        key_at, value_at = first * nk * dk, first * nv * dv
        gk = gm.gk[first * nv * dk] if self.per_channel else None
        states = [gm.state[slot * nv * dv * dk] for slot in slots]
        return [gm.query[key_at], gm.key[key_at], gm.value[value_at], gk, gm.out[value_at], *states]

    @asc.replayable
    def run_head(
        self,
        head: int,
        q: asc.GlobalTensor,
        k: asc.GlobalTensor,
        v: asc.GlobalTensor,
        gk: asc.GlobalTensor | None,
        out: asc.GlobalTensor,
        source: asc.GlobalTensor,
        *targets: asc.GlobalTensor,
    ) -> None:
        """Take one head's state from `source`, and write it to one of `targets` after each token."""
        nv, dk, dv, v_step = self.tiling.nv, self.tiling.dk, self.tiling.dv, self.tiling.v_step
        key_at, state_at = head // (nv // self.tiling.nk) * dk, head * dv * dk
        gate = self.load_head(q[key_at], k[key_at], v[head * dv], gk and gk[head * dk], len(targets))
        self.prefetch_state(source[state_at], min(v_step, dv))
        turn = self.turn
        for row, rows in chunks(dv, v_step):
            self.begin_slice(source[state_at + (row + rows) * dk], rows, min(v_step, dv - row - rows), turn)
            late_attn = late_state = None
            for token, target in enumerate(targets):
                decay, beta = self.read_gates(token * nv + head)
                attn, state = out[(token * nv + head) * dv + row], target[state_at + row * dk]
                if self.defers_attn:
                    attn, late_attn = late_attn, attn  # type: ignore[assignment]
                if self.defers_state:
                    state, late_state = late_state, state  # type: ignore[assignment]
                self.step(attn, state, token, row, rows, gate, decay, beta, turn)
                turn = (turn + 1) % self.turns
            self.end_slice(late_attn, late_state, rows)
        self.free_head(gate)

    @asc.replayable
    def read_gates(self, index: int) -> tuple[Any, Any]:
        return self.g.get_value(index) if self.has_decay else None, self.beta.get_value(index)

    def load_rows(self, dst: asc.LocalTensor, src: asc.GlobalTensor, rows: int, count: int, heads: int) -> None:
        """One head's row of each token, without a padded copy: normally a DMA for each."""
        nbytes, pitch = src.dtype.nbytes(count), align_up(count, 32 // src.dtype.sizeof())
        if heads == 1 and count == pitch:
            asc.data_copy(dst, src, asc.DataCopyParams(rows, nbytes // 32))
            return
        for row in range(rows):
            asc.data_copy(dst[row * pitch], src[row * heads * count], asc.DataCopyParams(1, asc.ceildiv(nbytes, 32)))

    def widen_head(self, q: asc.LocalTensor, k: asc.LocalTensor, v: asc.LocalTensor, length: int) -> None:
        asc.cast(self.q, q, asc.RoundMode.CAST_NONE, self.width * length)
        asc.cast(self.k, k, asc.RoundMode.CAST_NONE, self.width * length)
        asc.cast(self.v, v, asc.RoundMode.CAST_NONE, self.v_width * length)
        vector_barrier()
        asc.muls(self.q, self.q, self.tiling.scale, self.width * length)

    @abstractmethod
    def load_gates(self, first: int, length: int) -> None: ...

    @abstractmethod
    def load_head(
        self, q: asc.GlobalTensor, k: asc.GlobalTensor, v: asc.GlobalTensor, gk: asc.GlobalTensor | None, length: int
    ) -> asc.LocalTensor | None:
        """Bring in q, k and v as fp32. Returns the per-channel gate, if there is one."""

    @abstractmethod
    def prefetch_state(self, src: asc.GlobalTensor, rows: int) -> None: ...

    @abstractmethod
    def begin_slice(self, following: asc.GlobalTensor, rows: int, following_rows: int, turn: int) -> None: ...

    @abstractmethod
    def step(
        self,
        attn: asc.GlobalTensor | None,
        state: asc.GlobalTensor | None,
        token: int,
        row: int,
        rows: int,
        gate: asc.LocalTensor | None,
        decay: Any,
        beta: Any,
        turn: int,
    ) -> None:
        """One token on one slice, then whichever stores are due."""

    @abstractmethod
    def end_slice(self, attn: asc.GlobalTensor | None, state: asc.GlobalTensor | None, rows: int) -> None: ...

    def free_head(self, gate: asc.LocalTensor | None) -> None:  # noqa: B027
        """For a variant that keeps the gate in a queue."""

    def free_gates(self) -> None:  # noqa: B027
        """Likewise."""


class QueuedKernel(Kernel):
    """What the kernels that use TQues share."""

    q_in: asc.TQue
    k_in: asc.TQue
    v_in: asc.TQue
    gk_in: asc.TQue

    @abstractmethod
    def load_padded(self, dst: asc.LocalTensor, src: asc.GlobalTensor, rows: int, count: int, heads: int) -> None: ...

    def before_free(self) -> None:
        pass

    @asc.replayable
    def load_head(
        self, q: asc.GlobalTensor, k: asc.GlobalTensor, v: asc.GlobalTensor, gk: asc.GlobalTensor | None, length: int
    ) -> asc.LocalTensor | None:
        tiling, queues, gate = self.tiling, (self.q_in, self.k_in, self.v_in), None
        tiles = [queue.alloc_tensor(q.dtype) for queue in queues]
        if gk is not None:
            gate = self.gk_in.alloc_tensor(asc.float32)
            asc.duplicate(gate, 0, self.width * length)
            self.sync(asc.HardEvent.V_MTE2)
            self.load_padded(gate, gk, length, tiling.dk, tiling.nv)
            self.gk_in.enque(gate)
            gate = self.gk_in.deque(asc.float32)
            asc.exp(gate, gate, self.width * length)
            vector_barrier()
        self.load_padded(tiles[0], q, length, tiling.dk, tiling.nk)
        self.load_padded(tiles[1], k, length, tiling.dk, tiling.nk)
        self.load_padded(tiles[2], v, length, tiling.dv, tiling.nv)
        for queue, tile in zip(queues, tiles, strict=True):
            queue.enque(tile)
        tiles = [queue.deque(q.dtype) for queue in queues]
        self.widen_head(tiles[0], tiles[1], tiles[2], length)
        self.before_free()
        for queue, tile in zip(queues, tiles, strict=True):
            queue.free_tensor(tile)
        return gate

    def free_head(self, gate: asc.LocalTensor | None) -> None:
        if gate is not None:
            self.gk_in.free_tensor(gate)
