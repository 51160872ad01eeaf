"""A task is some tokens of some channels. It goes token by token, and keeps the latest ones in a ring in UB."""

from contextlib import nullcontext
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up
from ascsim.hardware.estimates import estimates
from ascsim.workloads.flags import hand_over_in_pipe
from ascsim.workloads.rows.arithmetic import SCALAR_DIVISION, Arithmetic, View
from ascsim.workloads.rows.transfers import Mover

_OPS = estimates("conv1d")
_LAPS_PER_REPLAY = 8  # of the ring. It is even, so the output slots also come round.


class Span(NamedTuple):
    """Tokens that one task takes. A span never begins within the first `width - 1` of a sequence, but at the first."""

    first: int
    last: int  # one past
    sequence: int  # that holds the first


class Tiling(NamedTuple):
    channels: int
    width: int
    channel_tiles: tuple[tuple[int, int], ...]
    padded_copy: bool
    from_bias: bool  # each sum starts as a copy of the bias, be it only zeros
    in_registers: bool


class Tensors(NamedTuple):
    x: asc.GlobalTensor
    weight: asc.GlobalTensor
    starts: asc.GlobalTensor
    y: asc.GlobalTensor
    state: asc.GlobalTensor
    bias: asc.GlobalTensor | None = None


class Buffers(NamedTuple):
    """In bytes. The host sizes tiles by the same sums that the kernel allocates."""

    ring: int
    out_slot: int
    fp32: int  # the taps, the bias, the sum and one more
    ends: int  # without a padded copy: the state's last blocks, and the offsets that gather them

    @classmethod
    def of(cls, dtype: asc.DataType, width: int, channels: int) -> "Buffers":
        pitch = align_up(channels, 32 // dtype.sizeof())
        return cls(
            dtype.nbytes((width + 1) * pitch), dtype.nbytes(pitch) + 32, 4 * (width + 3) * pitch, 32 * width + 32
        )

    @property
    def total(self) -> int:
        return self.ring + 2 * self.out_slot + self.fp32 + self.ends


class Conv1d:
    def __init__(self, tiling: Tiling, dtype: asc.DataType) -> None:
        self.tiling, self.dtype, self.block = tiling, dtype, 32 // dtype.sizeof()
        self.history, self.slots = tiling.width - 1, tiling.width + 1  # one slot is being loaded
        self.pitch = align_up(max(count for _, count in tiling.channel_tiles), self.block)
        sizes = Buffers.of(dtype, tiling.width, self.pitch)

        pipe, ring, fp32, ends = asc.TPipe(), asc.TBuf(), asc.TBuf(), asc.TBuf()
        self.out = asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(ring, sizes.ring)
        pipe.init_buffer(self.out, 2, sizes.out_slot)
        pipe.init_buffer(fp32, sizes.fp32)
        pipe.init_buffer(ends, sizes.ends)
        self.ring = tuple(View(ring.get(dtype)[i * self.pitch], self.pitch) for i in range(self.slots))
        self.fp32 = tuple(View(fp32.get(asc.float32)[i * self.pitch], self.pitch) for i in range(tiling.width + 3))
        self.offsets, self.ends = ends.get(asc.uint32), ends.get(dtype)[2 * self.block]
        self.loaded = tuple(pipe.alloc_event_id(asc.HardEvent.MTE2_V) for _ in range(2))
        if not tiling.padded_copy and tiling.channels % self.block:
            for i in range(self.block):
                self.offsets.set_value(i, i * dtype.sizeof())

    def process(self, spans: tuple[Span, ...], gm: Tensors) -> None:
        tiles, held = self.tiling.channel_tiles, None
        for task in range(asc.get_block_idx(), len(spans) * len(tiles), asc.get_block_num()):
            span, (channel, count) = spans[task // len(tiles)], tiles[task % len(tiles)]
            sequence, end = span.sequence, span.first
            while end < span.last:
                asc.scalar_ops(_OPS["per_task"] + 2 * SCALAR_DIVISION)
                start, end = int(gm.starts.get_value(sequence)), int(gm.starts.get_value(sequence + 1))
                if start < end:
                    if held != channel:
                        self.load_weights(
                            count, gm.weight[channel], *([gm.bias[channel]] if gm.bias is not None else [])
                        )
                        held = channel
                    part = Span(max(start, span.first), min(end, span.last), sequence)
                    self.convolve(gm, part, start, end, channel, count)
                sequence += 1

    def convolve(self, gm: Tensors, part: Span, start: int, end: int, channel: int, count: int) -> None:
        """A part of the sequence from `start` to `end`. The first part alone reads the state, so it also writes it."""
        channels, length, is_head = self.tiling.channels, part.last - part.first, part.first == start
        state = gm.state[part.sequence * self.history * channels + channel]

        def at(tensor: asc.GlobalTensor, token: int) -> asc.GlobalTensor:
            return tensor[(part.first + token) * channels + channel]

        self.fill_ring(count, state if is_head else at(gm.x, -self.history), at(gm.x, 0))
        run = _LAPS_PER_REPLAY * self.slots
        whole = align_down(length - 1, run)
        for token in range(0, whole, run):
            self.laps(count, at(gm.x, token), at(gm.y, token))
        for token in range(whole, length):
            self.step(count, token % (2 * self.slots), token + 1 < length, at(gm.x, token), at(gm.y, token))
        if is_head and part.last < end:
            self.reload(count, at(gm.x, end - part.first - self.history))
            self.save_state(count, 0, state)
        elif is_head:
            self.save_state(count, length % self.slots, state)
        hand_over_in_pipe(asc.HardEvent.MTE3_V)
        hand_over_in_pipe(asc.HardEvent.MTE3_MTE2)

    @asc.replayable
    def load_weights(self, count: int, weight: asc.GlobalTensor, *bias: asc.GlobalTensor) -> None:
        """Each row lands in the place of the next, and is widened from there."""
        sources = [*(weight[tap * self.tiling.channels] for tap in range(self.tiling.width)), *bias]
        narrow = [wide.as_type(self.dtype) for wide in self.fp32[1 : len(sources) + 1]]
        for dst, src in zip(narrow, sources, strict=True):
            self.mover(count).load(dst, src, count)
        hand_over_in_pipe(asc.HardEvent.MTE2_V)
        for dst, staged in zip(self.fp32, narrow, strict=False):
            Arithmetic(1, count, "mask").convert(dst, staged)
        if self.tiling.from_bias and not bias:
            asc.duplicate(self.fp32[self.tiling.width].tensor, 0, count)

    @asc.replayable
    def fill_ring(self, count: int, history: asc.GlobalTensor, x: asc.GlobalTensor) -> None:
        # A copy that ran past a ragged row would read state that another core is writing.
        body = count if self.tiling.padded_copy else align_down(count, self.block)
        for i, slot in enumerate(self.ring[: self.history]):
            row = history[i * self.tiling.channels]
            if body:
                self.mover(body).load(slot, row, body)
            for channel in range(body, count):
                slot.tensor.set_value(channel, row.get_value(channel))
        self.mover(count).load(self.ring[self.history], x, count)
        asc.set_flag(asc.HardEvent.MTE2_V, self.loaded[0])

    @asc.replayable
    def laps(self, count: int, x: asc.GlobalTensor, y: asc.GlobalTensor) -> None:
        for token in range(_LAPS_PER_REPLAY * self.slots):
            offset = token * self.tiling.channels
            self.step(count, token % (2 * self.slots), True, x[offset], y[offset])

    @asc.replayable
    def step(self, count: int, turn: int, more: bool, x: asc.GlobalTensor, y: asc.GlobalTensor) -> None:
        """One token, while the next is loaded."""
        width, mover = self.tiling.width, self.mover(count)
        asc.scalar_ops(_OPS["per_token"] + width * _OPS["per_tap"])
        if more:
            hand_over_in_pipe(asc.HardEvent.V_MTE2)
            mover.load(self.ring[(turn + width) % self.slots], x[self.tiling.channels], count)
            asc.set_flag(asc.HardEvent.MTE2_V, self.loaded[(turn + 1) % 2])
        asc.wait_flag(asc.HardEvent.MTE2_V, self.loaded[turn % 2])
        activated = self.activate(count, turn)

        result = self.out.alloc_tensor(self.dtype)
        narrow, end = View(result, self.pitch), result[self.pitch]
        Arithmetic(1, count, "mask").convert(narrow, activated)
        mover.stage(end, narrow, self.offsets)
        self.out.enque(result)
        result = self.out.deque(self.dtype)
        mover.store(y, narrow, end, count)
        self.out.free_tensor(result)

    def activate(self, count: int, turn: int) -> View:
        """SiLU of the weighted sum of the tokens in the ring, whose oldest is in slot `turn`."""
        *taps, bias, total, tmp = self.fp32
        if self.tiling.from_bias:
            asc.adds(total.tensor, bias.tensor, 0, count)
        for i, tap in enumerate(taps):
            Arithmetic(1, count, "mask").convert(tmp, self.ring[(turn + i) % self.slots])
            weigh = asc.mul_add_dst if i or self.tiling.from_bias else asc.mul
            weigh(total.tensor, tmp.tensor, tap.tensor, count)
        asc.adv.silu(tmp.tensor, total.tensor, count)
        return tmp

    def reload(self, count: int, x: asc.GlobalTensor) -> None:
        """The sequence's last tokens, which another core convolves."""
        hand_over_in_pipe(asc.HardEvent.V_MTE2)
        for i in range(self.history):
            self.mover(count).load(self.ring[i], x[i * self.tiling.channels], count)
        hand_over_in_pipe(asc.HardEvent.MTE2_V)

    @asc.replayable
    def save_state(self, count: int, oldest: int, state: asc.GlobalTensor) -> None:
        mover, rows = self.mover(count), [self.ring[(oldest + i) % self.slots] for i in range(self.history)]
        for i, row in enumerate(rows):
            mover.stage(self.ends[i * self.block], row, self.offsets)
        hand_over_in_pipe(asc.HardEvent.V_MTE3)
        for i, row in enumerate(rows):
            mover.store(state[i * self.tiling.channels], row, self.ends[i * self.block], count)

    def mover(self, count: int) -> Mover:
        return Mover(1, count, "mask" if self.tiling.padded_copy else "split", self.tiling.padded_copy)


def causal_conv1d(tiling: Tiling, spans: tuple[Span, ...], *addresses: asc.GlobalAddress) -> None:
    with asc.vector_function() if tiling.in_registers else nullcontext():
        Conv1d(tiling, addresses[0].dtype).process(spans, Tensors(*map(asc.GlobalTensor, addresses)))
