"""printf and dump_tensor. They take no simulated time, and their text appears once the kernel is recorded."""

import re
from typing import Any

from ascsim.base.errors import KernelError, brief
from ascsim.lang.integers import on_chip
from ascsim.lang.tensors import GlobalTensor, LocalTensor
from ascsim.lang.tracer import here, spoil_replay
from ascsim.lang.unknown import Unknown
from ascsim.recorder import showing
from ascsim.recorder.core import whole

_CONVERSION = re.compile(
    r"%(?P<flags>[-+ #0]*\d{0,3}(?:\.\d{0,3})?)(?P<length>hh?|ll?|[jzt])?(?P<kind>[diuxXofFeEgGcsp])|%%"
)


def printf(desc: str, *params: Any) -> None:
    """As C's. A value that a timing-only run never computed prints as a question mark."""
    spoil_replay()
    wanted = sum(found[0] != "%%" for found in _CONVERSION.finditer(desc))
    if wanted != len(params):
        raise KernelError(f"printf: {brief(desc)} has {wanted} conversions, and there are {len(params)} values")
    values = iter(params)
    text = _CONVERSION.sub(lambda found: "%" if found[0] == "%%" else _converted(found, next(values)), desc)
    here().shared.printed.append(text)


def _converted(conversion: re.Match[str], value: Any) -> str:
    flags, kind = conversion["flags"], conversion["kind"]
    if isinstance(value, Unknown):
        return "?"
    if isinstance(value, int):
        value = on_chip(value)
        if kind in "uxXop" and value < 0:
            value %= 1 << (64 if kind == "p" or conversion["length"] in ("l", "ll", "j", "z", "t") else 32)
    if kind == "p":
        return hex(value) if isinstance(value, int) else str(value)
    try:
        return f"%{flags}{kind}" % (value,)
    except (TypeError, ValueError, OverflowError):
        raise KernelError(f"printf: {conversion[0]} cannot print {brief(value)}") from None


def dump_tensor(tensor: LocalTensor | GlobalTensor, desc: int, dump_size: int) -> None:
    """Print the first `dump_size` elements, under the number `desc`."""
    if not isinstance(tensor, LocalTensor | GlobalTensor):
        raise KernelError(f"dump_tensor takes a LocalTensor or a GlobalTensor, not {type(tensor).__name__}")
    spoil_replay()
    offset = tensor.offset if isinstance(tensor, GlobalTensor) else None
    showing.dump_tensor(here(), tensor.ref, offset, desc, whole(dump_size))
