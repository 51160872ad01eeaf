"""Arrays that a kernel defines in GM, such as tables of indices. On the host they lie among its program's own data."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ascsim.base.arith import align_up
from ascsim.operators.folders import code_of

_ARRAY = re.compile(r"__gm__[^;(=*]*\w\s*\[[^\]]*\]\s*=")
_ALIGNMENT = 512


class StaticData(NamedTuple):
    """The memory of each of a kernel's programs as it starts, one after another, to be a tensor."""

    data: bytes
    shifts: dict[Path, int]  # for each program, from an address of its own to the offset here


def defines_arrays(files: Iterable[str]) -> bool:
    return any(_ARRAY.search(code_of(Path(file))) for file in files)


def static_data(programs: Iterable[Path]) -> StaticData:
    from elftools.elf.elffile import ELFFile  # few kernels need it

    data, shifts = bytearray(), {}
    for program in programs:
        with program.open("rb") as file:
            segments = list(ELFFile(file).iter_segments("PT_LOAD"))
            shifts[program] = len(data) - segments[0]["p_vaddr"]
            for segment in segments:
                data += bytes(segment["p_vaddr"] + shifts[program] - len(data))
                data += segment.data().ljust(segment["p_memsz"], b"\0")
        data += bytes(align_up(len(data), _ALIGNMENT) - len(data))
    return StaticData(bytes(data), shifts)
