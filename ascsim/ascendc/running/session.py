"""One attempt at recording a launch: it starts a process for each core, and serves its calls."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from attrs import Factory, define

from ascsim.ascendc.addresses import Addresses
from ascsim.ascendc.building.build import Build
from ascsim.ascendc.building.executable import Entry, Executable
from ascsim.ascendc.calls.bench import Bench, Buffers, Effect, Reply
from ascsim.ascendc.running import faults
from ascsim.ascendc.running.decoding import Decoded, Decoder
from ascsim.ascendc.running.memo import Memo, Take
from ascsim.ascendc.running.polling import Polls
from ascsim.ascendc.running.server import Server, Start
from ascsim.ascendc.wire import ANSWER, HEAD, ON_CHIP_WINDOW, Channel, Frame, Source
from ascsim.base.dtypes import uint8
from ascsim.base.errors import BuildError, KernelError
from ascsim.hardware.chip import Chip
from ascsim.isa.op import Ref
from ascsim.program.instruction import Buffer
from ascsim.program.site import Site
from ascsim.recorder import reads
from ascsim.recorder.core import Core
from ascsim.recorder.positions import TPosition
from ascsim.recorder.request import MAX_INSTRUCTIONS

_SUSPICIOUS_CALLS = 100_000
_NOTHING = Reply()


class Call(NamedTuple):
    """A kernel with its arguments."""

    build: Build
    identity: str
    arguments: bytes
    addresses: Addresses[Buffer]
    system_workspace: int = 0  # its address, if the runtime gives the kernel one
    static_shifts: Mapping[Path, int] = {}  # for each program, from its own data to where that lies in GM


class Endless(KernelError):
    """A core has made too many calls."""

    depends_on_values = False


@define
class StandIns:
    """What a recording gives the kernel for the values that it cannot have, and what comes of that."""

    stand_in: int
    quotient: int  # and remainder, of a division by zero
    unknown: dict[Site, str] = Factory(dict)  # where it was given `stand_in`, and for what
    divisions: dict[Site, str] = Factory(dict)  # by zero, each with the core that was first
    are_stepped_over: bool = True  # whether all of those were given `quotient`
    trails: list[int] = Factory(list)  # a digest of each core's calls, if it is timing only

    def forget(self) -> None:
        self.unknown, self.divisions, self.are_stepped_over, self.trails = {}, {}, True, []

    @property
    def first_division(self) -> str:
        return faults.located(*next(iter(self.divisions.items())), "division by zero")


class _Role(NamedTuple):
    server: Server
    entry: Entry
    decoder: Decoder


class Session:
    """`on_long_run` is called once, if values are computed and a core goes on for long."""

    def __init__(self, call: Call, chip: Chip, stand_ins: StandIns, on_long_run: Callable[[], None] | None) -> None:
        self.call, self.stand_ins, self.on_long_run = call, stand_ins, on_long_run
        self.buffers, self.memo = Buffers(chip), Memo()
        self._roles: dict[Executable, _Role] = {}

    def run(self, core: Core) -> None:
        build, shared = self.call.build, core.shared
        if build.may_be_mixed:
            shared.needs_both_kinds()
        program = build.executable("AIC" if core.kind == "AIC" else "AIV")
        role = self._role(program)
        run = _CoreRun(self, core, role.decoder)
        start = Start(
            entry=role.entry.number,
            argument_bytes=len(self.call.arguments),
            values=shared.machine is not None,
            stand_in=self.stand_ins.stand_in,
            quotient=self.stand_ins.quotient,
            state=run.state(),
            system_workspace=self.call.system_workspace,
            static_shift=self.call.static_shifts.get(program.path, 0),
            number=core.number,
            block=core.block,
            blocks=shared.request.block_dim,
            sub_block=core.sub_block,
            sub_blocks=shared.vector_ratio if core.kind == "AIV" else 1,
        )
        channel = role.server.open_core(start, self.call.arguments)
        try:
            run.serve(channel)
        except Endless:
            raise
        except (KernelError, BuildError) as error:
            error.args = (faults.located(core.site, core.name, str(error)),)
            raise
        role.server.close_core(channel)

    def _role(self, executable: Executable) -> _Role:
        if executable not in self._roles:
            decoder = Decoder(executable.lines, self.buffers, self.call.addresses)
            entry = executable.entry(self.call.identity)
            self._roles[executable] = _Role(Server(executable.path), entry, decoder)
        return self._roles[executable]

    def close(self) -> None:
        for role in self._roles.values():
            role.server.close()


class _CoreRun:
    def __init__(self, session: Session, core: Core, decoder: Decoder) -> None:
        self._session, self._core, self._decoder = session, core, decoder
        self._bench, self._polls = Bench(core, session.buffers, session.stand_ins.divisions), Polls(core)
        self._set_up = self._calls = 0  # the first stands for all the set-up calls so far
        self._is_reading = False  # whether the latest calls take values
        limit = core.shared.request.max_instructions
        self._most_calls = max(limit, MAX_INSTRUCTIONS) // 10

    def state(self) -> int:
        core = self._core
        return self._session.memo.number((core.kind, self._set_up, core.state, len(core.shared.known)))

    def serve(self, channel: Channel) -> None:
        computes = self._core.shared.machine is not None
        for frame, data in channel.frames():
            if frame <= Frame.ASK and computes:
                reply = self._compute(data)
                if frame == Frame.ASK:
                    channel.send(self._computed_answer(reply))
            elif frame == Frame.ASK:
                channel.send(self._learn(data))
            elif frame == Frame.HITS:
                self._repeat(data)
            elif frame == Frame.FETCH:
                channel.send(self._fetched(*HEAD.unpack(data)))
            elif frame == Frame.FAULT:
                raise self._crash([data, *(more for kind, more in channel.frames() if kind == Frame.FAULT)])
            else:
                return self._finish(*HEAD.unpack(data))
            if self._calls > self._most_calls:
                raise self._endless()
        raise KernelError("its process was killed after this line, perhaps for lack of memory")

    def _crash(self, samples: list[bytes]) -> KernelError:
        described = [faults.describe(sample, self._decoder.lines) for sample in samples]
        self._core.site, problem = max(described, key=lambda each: len(each[0].stack))
        return KernelError(problem)

    def _finish(self, trail: int, are_stepped_over: int) -> None:
        stand_ins = self._session.stand_ins
        stand_ins.trails.append(trail)
        stand_ins.are_stepped_over &= bool(are_stepped_over)

    def _decoded(self, key: bytes) -> Decoded:
        try:
            return self._decoder[key]
        except (KernelError, BuildError):
            self._core.site = self._decoder.site_of(key)
            raise

    def _perform(self, call: Decoded, address: int, scalar: int) -> Reply:
        bench = self._bench
        bench.turn, bench.effect, bench.read, bench.claims = call.turn, call.handler.effect, None, []
        if bench.leaving:
            bench.leaving.destroy(self._core)
            bench.leaving, bench.effect = None, Effect.SET_UP
        self._core.site = call.site
        self._calls += 1
        reply = call.handler.run(bench, *call.arguments(address, scalar))
        return _NOTHING if reply is None else Reply(reply) if isinstance(reply, int) else reply

    def _compute(self, data: bytes) -> Reply:
        (address, scalar), key, session = HEAD.unpack_from(data), data[HEAD.size :], self._session
        reply = self._perform(self._decoded(key), address, scalar)
        if self._bench.effect is Effect.SET_UP:
            self._set_up = session.memo.number((self._set_up, key))
        self._polls.trail += hash(key) + address + scalar
        if source := self._bench.read:
            self._polls.note((key, address), reply, source)
        if self._calls == _SUSPICIOUS_CALLS and (scout := session.on_long_run):
            session.on_long_run = None
            scout()
        return reply

    def _computed_answer(self, reply: Reply) -> bytes:
        """One that holds no value depends only on the set-up, the queues and the event ids, so the core may keep it."""
        core, bench, memo = self._core, self._bench, self._session.memo
        if bench.read or bench.effect is not Effect.PLAIN or not memo.reserve():
            return ANSWER.pack(-1, 0, *reply)
        return ANSWER.pack(0, memo.number((core.kind, self._set_up, (core.state.events, core.state.queues))), *reply)

    def _learn(self, data: bytes) -> bytes:
        (address, scalar), key = HEAD.unpack_from(data), data[HEAD.size :]
        core, bench, memo = self._core, self._bench, self._session.memo
        call, rows, offsets, number = self._decoded(key), len(core.ids), len(core.offsets), -1
        reply = self._perform(call, address, scalar)
        self._is_reading = self._is_reading or bench.read is not None
        if bench.read and reply.more == Source.UNKNOWN:
            self._session.stand_ins.unknown.setdefault(call.site, bench.read)
        if bench.effect == Effect.SET_UP:
            self._set_up = memo.number((self._set_up, key))
        elif bench.effect == Effect.PLAIN:
            moved = [offset - address for offset in core.offsets[offsets:]]
            has_address, reads = call.gm_place is not None, bench.read is not None
            number = memo.keep(Take(core.ids[rows:], moved, has_address, bench.claims, core.state, call.site, reads))
        return ANSWER.pack(number, self.state(), *reply)

    def _repeat(self, hits: bytes) -> None:
        count, takes = self._session.memo.repeat(self._core, hits)
        self._calls += count
        self._core.site, self._is_reading = takes[-1].site, any(take.reads for take in takes)

    def _fetched(self, address: int, nbytes: int) -> bytes:
        addresses = self._session.call.addresses
        if buffer := addresses.owner(address):
            ref, offset = Ref(buffer, 0, uint8), address - addresses.bases[buffer]
        else:
            number, place = divmod(address - ON_CHIP_WINDOW, 1 << 32)
            ref, offset = self._session.buffers.ref(number or TPosition.VECCALC, place, uint8), 0
        data = reads.peek(self._core, ref, offset, nbytes)
        return bytes(8) if data is None else (1).to_bytes(8, "little") + data.tobytes()

    def _endless(self) -> Endless:
        core = self._core
        problem = (
            f"an endless loop, it seems: this one core has made over {self._most_calls:,} calls. If that is meant, "
            "raise --max-instructions, or max_instructions= in Python, to ten times the calls of a core"
        )
        error = Endless(faults.located(core.site, core.name, problem))
        error.depends_on_values = self._is_reading or bool(self._session.stand_ins.unknown)
        return error
