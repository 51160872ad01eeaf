"""An operator's workspace. The system's part comes first, and the kernel is given the address of the rest."""

from collections.abc import Iterator

import numpy as np

from ascsim.base.arith import align_up
from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import Buffer
from ascsim.program.program import Program


def system_bytes(family: str) -> int:
    return (2 if family == "310P" else 16) << 20


def room_for(asked: int, family: str) -> int:
    """If the host has forgotten the system's part, it is added, so that one finding says so and values stay right."""
    system = system_bytes(family)
    return _allocated_bytes(asked + system * (0 < asked < system))


def _allocated_bytes(asked: int) -> int:
    """As by the allocator of CANN's opbase (mem_mgr/memory_allocator.cpp)."""
    return asked and align_up(asked + 32, 512)


def overruns(program: Program, workspace: Buffer, asked: int, system: int) -> Iterator[Finding]:
    """The kernel uses more than its host asked for."""
    ends = program.column(lambda i: i.gm.pattern.extent[1] if i.gm and i.gm.buffer is workspace else -1, np.int64)
    if (ends < 0).all():
        return
    reaches = [
        np.where(ends[ids] < 0, 0, core.offsets + ends[ids])
        for core, ids in zip(program.cores, program.gm_ids, strict=True)
    ]
    reach, numbers = np.concatenate(reaches), np.concatenate(program.gm_ids)
    if (used := int(reach.max(initial=0))) <= asked:
        return
    is_lucky = used <= _allocated_bytes(asked)
    if is_lucky:
        cure = "That works only because allocators round up."
    else:
        cure = "Add GetLibApiWorkSpaceSize() to what the kernel needs." if asked <= system else "Ask for more."
    message = f"the kernel uses {used - system:,} bytes of workspace after the system's {system:,}, "
    message += f"and the host asks for only {asked:,} in all."
    site = program.instructions[numbers[reach.argmax()]].site
    yield finding_at([site], "out-of-bounds", f"{message} {cure}", "warning" if is_lucky else "error")
