"""Runs an operator's host in a child process, and serves it. runtime/tiling.cpp is the other end."""

import io
import json
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from attrs import Factory, define

from ascsim.ascendc.host import Crash, Host, HostCall
from ascsim.ascendc.services import served
from ascsim.base.errors import BuildError
from ascsim.hardware.chip import Chip
from ascsim.operators.host_build import HostBuild, names_in
from ascsim.program.access import Array, pack

_ERROR, _MOST_LINES = 3, 6


@define
class Hearing:
    """All that one run of the host said and asked."""

    result: dict[str, Any] | None = None
    data: bytes = b""
    data_bytes: int = 0  # as it stated them
    crash: str = ""
    errors: list[str] = Factory(list)
    warnings: list[str] = Factory(list)
    printed: str = ""
    read_inputs: list[int] = Factory(list)  # those whose values it asked for
    has_counted_cores: bool = False

    @property
    def explanation(self) -> str:
        """In the operator's own words, on lines of their own."""
        lines = self.errors[:_MOST_LINES] or [*self.warnings, *self.printed.splitlines()][-_MOST_LINES:]
        return "".join(f"\n  {line}" for line in lines if line.strip())


class _Server:
    """Each method that `serve` names answers the call of that name."""

    def __init__(self, chip: Chip, context: bytes, values: Sequence[Array | None]) -> None:
        self.heard, self._chip, self._words, self._inputs = Hearing(), chip, context, values

    def serve(self, host: Host) -> None:
        for call in host.calls():
            answer = getattr(self, f"_{call.name}")(call)
            host.answer(*(answer if isinstance(answer, tuple) else (answer or 0,)))

    def _service(self, call: HostCall) -> tuple[int, bytes]:
        self.heard.has_counted_cores |= call.site.file == "core_counts"
        return served(call.site.file, self._chip, call.data, call.numbers[0])

    def _context_words(self, _: HostCall) -> int:
        return len(self._words) // 8

    def _context(self, _: HostCall) -> tuple[int, bytes]:
        return 0, self._words

    def _has_values(self, call: HostCall) -> int:
        self.heard.read_inputs.append(call.numbers[0])
        return self._inputs[call.numbers[0]] is not None

    def _values(self, call: HostCall) -> tuple[int, Array]:
        values = self._inputs[call.numbers[0]]
        assert values is not None
        return 0, pack(values.ravel())

    def _log(self, call: HostCall) -> None:
        """Many macros log a message twice, once with a prefix."""
        lines = self.heard.errors if call.numbers[0] >= _ERROR else self.heard.warnings
        text = " ".join(call.data.decode(errors="replace").split())
        if not any(text in line for line in lines[-2:]):
            lines.append(f"{call.site}: {text}" if call.site.file else text)

    def _data(self, call: HostCall) -> None:
        self.heard.data, self.heard.data_bytes = call.data, call.numbers[0]

    def _result(self, call: HostCall) -> None:
        self.heard.result = json.loads(call.data.decode(errors="replace"))


def run_host(build: HostBuild, chip: Chip, context: bytes = b"", values: Sequence[Array | None] = ()) -> Hearing:
    """With no context, it describes its operators. It starts again whenever it turns out to need one more source."""
    while True:
        server, crash, output = _Server(chip, context, values), None, io.StringIO()
        arguments = [] if context else ["describe"]
        with redirect_stdout(output), redirect_stderr(output), Host(build.executable(), arguments, False) as host:
            try:
                server.serve(host)
            except Crash as error:
                crash = error
        if server.heard.result or not crash or not (symbol := build.symbol_at(crash.address)):
            server.heard.crash, server.heard.printed = str(crash or ""), output.getvalue()
            return server.heard
        if not build.add_definition(symbol):
            cure = "If it is part of CANN, ascsim does not have it: docs/operators.md lists what it has."
            raise BuildError(f"the host uses {'::'.join(names_in(symbol))}, which no source nearby defines. {cure}")
