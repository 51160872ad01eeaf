"""From an address in an executable to the user's line and its inlined callers. The source is DWARF."""

import os
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ascsim.program.site import NOWHERE, Site

_FIRST_CODE = 1 << 16  # functions that the linker dropped lie from 0


class Lines(NamedTuple):
    """Only for the user's files. It is plain data, so that it can be kept as JSON."""

    rows: Sequence[Sequence[Any]]  # (address, file, line), in order; each holds until the next
    inlined: Sequence[Sequence[Any]]  # (start, end, file, line) of each call that was inlined, outer ones first

    def site(self, stack: Iterable[int]) -> Site:
        """For return addresses, innermost first."""
        site = None
        for address in reversed(list(stack)):
            for file, line in self._chain(address - 1):
                site = Site(file, line, site)
        return site or NOWHERE

    def _chain(self, address: int) -> Iterator[tuple[str, int]]:
        yield from ((file, line) for start, end, file, line in self.inlined if start <= address < end)
        if (place := bisect_right(self.rows, address, key=lambda row: row[0])) and self.rows[place - 1][1]:
            yield self.rows[place - 1][1], self.rows[place - 1][2]


def read_lines(executable: Path, users: Collection[str]) -> Lines:
    from elftools.elf.elffile import ELFFile  # only a fresh build needs it

    rows, inlined = list[tuple[int, str, int]](), list[tuple[int, int, str, int]]()
    with executable.open("rb") as file:
        dwarf: Any = ELFFile(file).get_dwarf_info()
        for unit in dwarf.iter_CUs():
            program = dwarf.line_program_for_CU(unit)
            files = [path if path in users else "" for path in _files(program, unit)] if program else []
            if any(files):
                rows += _rows(program, files)
                inlined += _inlined(dwarf, unit, files)
    return Lines(sorted(rows, key=lambda row: (row[0], row[2] >= 0)), inlined)


def _files(program: Any, unit: Any) -> list[str]:
    """By their numbers, which count from 1 in DWARF 4."""
    home = unit.get_top_DIE().attributes.get("DW_AT_comp_dir")
    folders = [b"", *program["include_directory"]]
    paths = [os.path.join(home.value if home else b"", folders[e.dir_index], e.name) for e in program["file_entry"]]
    return ["", *(os.path.normpath(os.fsdecode(path)) for path in paths)]


def _rows(program: Any, files: list[str]) -> Iterator[tuple[int, str, int]]:
    last, start = None, None
    for state in filter(None, (entry.state for entry in program.get_entries())):
        start = state.address if start is None else start
        file = files[state.file] if state.line and not state.end_sequence else ""
        row = file, -1 if state.end_sequence else state.line * bool(file)
        if start >= _FIRST_CODE and row != last:
            yield state.address, *row
        last, start = row, None if state.end_sequence else start


def _inlined(dwarf: Any, unit: Any, files: list[str]) -> Iterator[tuple[int, int, str, int]]:
    base = unit.get_top_DIE().attributes.get("DW_AT_low_pc")
    for entry in unit.iter_DIEs():
        fields = {name.removeprefix("DW_AT_"): each.value for name, each in entry.attributes.items()}
        if entry.tag == "DW_TAG_inlined_subroutine" and fields.get("call_line") and files[fields["call_file"]]:
            for start, end in _ranges(dwarf, fields, base.value if base else 0):
                if start >= _FIRST_CODE:
                    yield start, end, files[fields["call_file"]], fields["call_line"]


def _ranges(dwarf: Any, fields: dict[str, int], base: int) -> Iterator[tuple[int, int]]:
    if "ranges" not in fields:
        yield fields.get("low_pc", 0), fields.get("low_pc", 0) + fields.get("high_pc", 0)
        return
    for each in dwarf.range_lists().get_range_list_at_offset(fields["ranges"]):
        if hasattr(each, "base_address"):
            base = each.base_address
        else:
            yield base + each.begin_offset, base + each.end_offset
