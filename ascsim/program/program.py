"""What each core issues, in columns."""

from collections.abc import Callable, Mapping
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal

import numpy as np
from attrs import field, frozen
from numpy.typing import DTypeLike, NDArray

from ascsim.program.findings import Finding
from ascsim.program.instruction import Buffer, Flag, Instruction, Kind, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import Ints
from ascsim.program.ragged import Ragged
from ascsim.program.site import Site

CoreKind = Literal["AIV", "AIC", "AICORE"]
"""An AICORE has both the cube and the vector unit. In a kernel that leaves its cube unused, it counts as an AIV."""

PIPES: dict[CoreKind, tuple[Pipe, ...]] = {
    "AIV": (Pipe.S, Pipe.MTE2, Pipe.V, Pipe.MTE3),
    "AIC": (Pipe.S, Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX, Pipe.MTE3),
    "AICORE": (Pipe.S, Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.V, Pipe.MTE3),
}


@frozen(eq=False)
class CoreProgram:
    """One run of the kernel function. A *row* is one issue of an instruction."""

    kind: CoreKind
    number: int  # among cores of its kind
    block: int  # shared by an AIC and its AIVs
    ids: NDArray[np.signedinteger]  # per row, an index into Program.instructions
    offsets: Ints  # per row that touches GM, the byte offset in its tensor
    buffers: tuple[Buffer, ...]
    follows: int | None = None  # with more blocks than cores: the run that must end before this one starts

    @property
    def name(self) -> str:
        return f"{self.kind}{self.number}"


@frozen(eq=False)
class Program:
    instructions: tuple[Instruction, ...]
    cores: tuple[CoreProgram, ...]
    tensors: tuple[Buffer, ...]
    findings: tuple[Finding, ...] = ()  # those that only the recording can see
    lost_writes: Mapping[Buffer, str] = field(factory=dict)  # why a call that was meant for it came to no instruction
    has_polling: bool = False  # whether a core waits for another by reading GM, which is an order that no check sees
    is_from_acl: bool = False  # whether its tensors come from aclrtMalloc: in whole blocks, and often zero by luck

    def column(self, read: Callable[[Instruction], Any], dtype: DTypeLike) -> NDArray[Any]:
        """One value per distinct instruction. Index it with a core's `ids` for one per row."""
        return np.fromiter(map(read, self.instructions), dtype, len(self.instructions))

    def rows(self) -> Ragged:
        """The `ids` of all cores, end to end. The recorder cuts them from one array, which then needs no copy."""
        whole, lengths = self.cores[0].ids.base, [len(core.ids) for core in self.cores]
        is_cut = all(core.ids.base is whole for core in self.cores)
        if isinstance(whole, np.ndarray) and is_cut and len(whole) == sum(lengths):
            return Ragged.cut(whole, lengths)
        return Ragged.of([core.ids for core in self.cores], np.int32)

    @cached_property
    def pipes(self) -> NDArray[np.int8]:
        return self.column(lambda i: i.pipe, np.int8)

    @cached_property
    def kinds(self) -> NDArray[np.int8]:
        return self.column(lambda i: i.kind, np.int8)

    @cached_property
    def is_work(self) -> NDArray[np.bool_]:
        return self.column(lambda i: i.is_work, bool)

    @cached_property
    def starts_framework(self) -> NDArray[np.bool_]:
        return self.column(lambda i: i.has(Trait.STARTS_FRAMEWORK), bool)

    @cached_property
    def distinct_calls(self) -> int:
        """Copies and arithmetic that differ in what they do or where they put it, wherever in the source they are."""
        return len({(i.op, i.dst and (i.dst.buffer.memory, i.dst.address)) for i in self.instructions if i.is_work})

    @cached_property
    def code_digest(self) -> str:
        """What tells one kernel's code from another's. Launches of it on other sizes mostly agree."""
        entry = next((i.site.stack[-1] for i in self.instructions if i.site.file), "")
        kinds = {(i.op.name, i.dst.dtype.name if i.dst else "") for i in self.instructions}
        return sha256(ascii((entry, len(self.cores[0].buffers), sorted(kinds))).encode()).hexdigest()

    @cached_property
    def tensor_numbers(self) -> Mapping[Buffer, int]:
        return {tensor: number for number, tensor in enumerate(self.tensors)}

    @cached_property
    def touches_gm(self) -> NDArray[np.bool_]:
        return self.column(lambda i: i.gm is not None, bool)

    @cached_property
    def flag_codes(self) -> tuple[list[Flag], NDArray[np.int16]]:
        """The distinct flags within cores, and per instruction: 2n to set flag n, 2n + 1 to wait for it, or -1."""
        numbers: dict[Flag, int] = {}

        def code(i: Instruction) -> int:
            return 2 * numbers.setdefault(i.flag, len(numbers)) + (i.kind == Kind.WAIT) if type(i.flag) is Flag else -1

        codes = self.column(code, np.int16)
        return list(numbers), codes

    @cached_property
    def counts(self) -> Ints:
        """How often each instruction is issued, over all cores."""
        total = np.zeros(len(self.instructions), np.int64)
        for core in self.cores:
            total += np.bincount(core.ids, minlength=len(total))
        return total

    @property
    def work_count(self) -> int:
        """Copies and arithmetic issued."""
        return int(self.counts[self.is_work].sum())

    @property
    def follows(self) -> Ints:
        """Per core, the one that must finish before it starts, or -1."""
        return np.array([-1 if core.follows is None else core.follows for core in self.cores])

    @property
    def first_wave(self) -> list[CoreProgram]:
        """The cores that start with the launch."""
        return [core for core in self.cores if core.follows is None]

    @property
    def first_wave_blocks(self) -> int:
        return len({core.block for core in self.first_wave})

    @property
    def blocks(self) -> int:
        return self.cores[-1].block + 1

    @property
    def is_mixed(self) -> bool:
        return len(self.cores) > self.blocks

    def distinct_cores(self) -> list[int]:
        """One core for each distinct stream of instructions. GM offsets aside, the others do the same."""
        return list({hash(core.ids.tobytes()): i for i, core in reversed(list(enumerate(self.cores)))}.values())[::-1]

    def instruction(self, core: int, row: int) -> Instruction:
        return self.instructions[int(self.cores[core].ids[row])]

    def site(self, core: int, row: int) -> Site:
        return self.instruction(core, row).site

    @cached_property
    def gm_ids(self) -> list[NDArray[np.signedinteger]]:
        """Per core, the instructions that its `offsets` belong to."""
        return [core.ids[self.touches_gm.take(core.ids)] for core in self.cores]

    def gm_rows(self, core: CoreProgram) -> Ints:
        """The rows that `core.offsets` belong to."""
        return np.flatnonzero(self.touches_gm.take(core.ids))
