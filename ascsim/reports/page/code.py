"""The page's tables of files, sites, operands and instructions, in which each stands once and has a number."""

from collections.abc import Iterable
from typing import Any, TypeVar

from ascsim.analysis.occupancy import stall_cause
from ascsim.isa.cube import Product
from ascsim.program.instruction import Instruction, Kind, Operand
from ascsim.program.program import Program
from ascsim.program.site import Site, split_location
from ascsim.reports.selection import awaited

Key = TypeVar("Key")
NO_SITE = -1


class Code:
    def __init__(self) -> None:
        self.files: dict[str, int] = {}
        self._sites: dict[tuple[int, int, int], int] = {}  # by file, line and caller
        self._site_objects: dict[int, int] = {}  # by id, because a Site hashes all its callers
        self._operands: dict[tuple[Operand, bool], int] = {}
        self._instructions: list[dict[str, Any]] = []

    def site(self, site: Site | None) -> int:
        """A caller has a lower number than what it calls."""
        if site is None or not site.file:
            return NO_SITE
        if id(site) not in self._site_objects:
            key = _number(self.files, site.file), site.line, self.site(site.caller)
            self._site_objects[id(site)] = _number(self._sites, key)
        return self._site_objects[id(site)]

    def add_locations(self, locations: Iterable[str]) -> None:
        for file in filter(None, (split_location(location)[0] for location in locations)):
            _number(self.files, file)

    def add_instructions(self, program: Program) -> int:
        """Returns the number of the first."""
        first = len(self._instructions)
        self._instructions += map(self._instruction, program.instructions)
        return first

    def _instruction(self, instruction: Instruction) -> dict[str, Any]:
        is_wait, slot = instruction.kind == Kind.WAIT, instruction.slot
        known = {
            "isWork": instruction.is_work,
            "awaits": is_wait and awaited(stall_cause(instruction, instruction.pipe)),
            "flag": instruction.flag and str(instruction.flag),
            "slot": slot and slot.label,
            "work": _work(instruction),
        }
        return {
            "op": instruction.op.name,
            "pipe": instruction.pipe.name,
            "site": self.site(instruction.site),
            "operands": [_number(self._operands, access) for access in instruction.accesses],
            **{key: value for key, value in known.items() if value},
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "sites": [{"file": file, "line": line, "caller": caller} for file, line, caller in self._sites],
            "operands": [_operand(*access) for access in self._operands],
            "instructions": self._instructions,
        }


def _number(table: dict[Key, int], key: Key) -> int:
    return table.setdefault(key, len(table))


def _operand(operand: Operand, is_written: bool) -> dict[str, Any]:
    start, end = operand.span
    return {
        "buffer": operand.buffer.label,
        "memory": operand.buffer.memory,
        "start": int(start),
        "end": int(end),
        "bytes": int(operand.pattern.nbytes),
        "dtype": operand.dtype.name,
        "isWritten": is_written,
    }


def _work(instruction: Instruction) -> str:
    if isinstance(product := instruction.params, Product):
        return f"m {product.m:,} × n {product.n:,} × k {product.k:,}"
    if lanes := instruction.lanes:
        repeats = f"{lanes.repeats:,} repeat{'s' * (lanes.repeats != 1)}"
        return f"{lanes.active:,} of {lanes.repeats * lanes.width:,} lanes, in {repeats}"
    return ""
