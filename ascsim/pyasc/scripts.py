"""Runs a script as Python would, or a file of tests as pytest would."""

import os
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from ascsim.base.code import is_installed
from ascsim.base.errors import AscsimError
from ascsim.pyasc.modules import importable
from ascsim.pyasc.session import without_our_frames

_NO_TESTS = 5  # pytest's exit code


class Ending(NamedTuple):
    exit_code: int
    error: str | None = None  # why ascsim stopped it
    traceback: str | None = None  # of an exception of its own
    is_verdict: bool = True  # whether wrong values alone could have caused it


def run_script(file: str, arguments: Sequence[str], has_launched: Callable[[], bool]) -> Ending:
    """If it launches nothing and defines tests, pytest then runs those, and gets the arguments."""
    path = os.path.abspath(file)
    with importable(), _as_main(path, arguments):
        try:
            names = runpy.run_path(path, run_name="__main__")
            tests = [name for name, value in names.items() if name.startswith(("test", "Test")) and callable(value)]
            return _run_tests(path, arguments) if tests and not has_launched() else Ending(0)
        except SystemExit as stop:
            return _exited(stop.code)
        except (KeyboardInterrupt, MemoryError):
            raise
        except BaseException as error:  # pytest.skip raises no Exception
            return _failed(error)


@contextmanager
def _as_main(path: str, arguments: Sequence[str]) -> Iterator[None]:
    folder, before = str(Path(path).resolve().parent), set(sys.modules)
    try:
        with chdir("."), patch.multiple(sys, argv=[path, *arguments], path=[folder, *sys.path]):
            yield
    finally:  # its own modules hold on to this run's `asc`
        for name in sys.modules.keys() - before:
            if not is_installed(getattr(sys.modules[name], "__dict__", {}).get("__file__") or __file__):
                del sys.modules[name]


def _exited(code: object) -> Ending:
    if code is None or isinstance(code, int):
        return Ending(int(code or 0))
    print(code, file=sys.stderr)
    return Ending(1)


def _failed(error: BaseException) -> Ending:
    frames = without_our_frames(error.__traceback__)
    if not isinstance(error, AscsimError):
        text = "".join(traceback.format_exception(error.with_traceback(frames))).rstrip()
        return Ending(1, traceback=text, is_verdict=isinstance(error, AssertionError))
    own = [frame for frame in traceback.extract_tb(frames) if not is_installed(frame.filename)]
    places = (f"  at {frame.filename}:{frame.lineno}" for frame in reversed(own))
    return Ending(1, "\n".join([str(error), *places, *getattr(error, "__notes__", ())]))


class _Tally:
    """A plug-in for pytest."""

    passed = 0

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.passed += report.when == "call" and report.passed


def _run_tests(path: str, arguments: Sequence[str]) -> Ending:
    if find_spec("pytest") is None:
        return Ending(1, f"{path} only defines tests, and pytest is not installed. Install it, or call the tests.")
    import pytest

    tally, options = _Tally(), ["-q", "--capture=no", "--tb=short", "-p", "no:cacheprovider"]
    exit_code = int(pytest.main([path, *options, *arguments], plugins=[tally]))
    if exit_code in (0, _NO_TESTS) and not tally.passed:
        return Ending(_NO_TESTS, "none of its tests ran: each was skipped or deselected.")
    return Ending(exit_code)
