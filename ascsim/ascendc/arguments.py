"""A kernel's arguments, as the bytes that its C++ parameters take."""

import keyword
import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from numbers import Real

import numpy as np

from ascsim.ascendc.addresses import Addresses
from ascsim.ascendc.building.executable import Entry, Parameter
from ascsim.base.arith import align_up
from ascsim.base.errors import ScenarioError, brief
from ascsim.isa.op import Ref
from ascsim.isa.rounding import from_scalar
from ascsim.program.access import Array
from ascsim.program.instruction import Buffer


class Pointer(int):
    """An address, as a program passes it."""


def check_count(entry: Entry, count: int) -> None:
    if count != len(entry.parameters):
        names = ", ".join(parameter.name for parameter in entry.parameters)
        raise ScenarioError(f"{entry.name} takes {len(entry.parameters)} arguments ({names}), and is given {count}")


def packed(entry: Entry, args: Sequence[object], addresses: Addresses[Buffer], known: Mapping[Buffer, Array]) -> bytes:
    """A tensor is a Ref. `known` has the bytes of those that may stand for a struct."""
    check_count(entry, len(args))
    parts = []
    for parameter, arg in zip(entry.parameters, args, strict=True):
        try:
            if parameter.kind == "p":
                parts.append(_pointer(parameter, arg, addresses))
            else:
                parts.append(_number(parameter, arg) if parameter.kind == "n" else _struct(parameter, arg, known))
        except ScenarioError as error:
            raise ScenarioError(f"argument '{parameter.name}' of {entry.name}: {error}") from None
    return b"".join(part.ljust(align_up(len(part), 8), b"\0") for part in parts)


def pointers_in(entry: Entry, data: bytes) -> Iterator[tuple[str, int, int]]:
    """The name, the place among packed arguments, and the value of each pointer."""
    offset = 0
    for parameter in entry.parameters:
        if parameter.kind == "p":
            yield parameter.name, offset, struct.unpack_from("<Q", data, offset)[0]
        offset += align_up(parameter.nbytes, 8)


def _shown(arg: object) -> str:
    return "a tensor" if isinstance(arg, Ref) else brief(arg)


def _pointer(parameter: Parameter, arg: object, addresses: Addresses[Buffer]) -> bytes:
    if arg is None or isinstance(arg, Pointer):
        return struct.pack("<Q", arg or 0)
    if not isinstance(arg, Ref):
        raise ScenarioError(f"is a pointer, so it takes an array, a Placeholder or None, not {_shown(arg)}")
    wanted = parameter.dtype
    if wanted and wanted is not arg.dtype and wanted.name != "uint8" and not _stands_in(arg, wanted.bits):
        raise ScenarioError(f"points to {wanted}, and the tensor is {arg.dtype}. Convert it, or view it as uint8.")
    return struct.pack("<Q", addresses.bases[arg.buffer])


def _stands_in(tensor: Ref, bits: int) -> bool:
    """Plain bytes do, and unsigned integers of the same width."""
    return tensor.dtype.name == "uint8" or (tensor.dtype.name.startswith("uint") and tensor.dtype.bits == bits)


def _number(parameter: Parameter, arg: object) -> bytes:
    dtype = parameter.dtype
    assert dtype is not None
    value = arg.item() if isinstance(arg, np.generic) and not isinstance(arg, np.void) else arg
    if not isinstance(value, Real):
        raise ScenarioError(f"is {dtype}, so it takes a number, not {_shown(arg)}")
    element = from_scalar(value, dtype)
    if not dtype.is_float and element.item() != value:
        raise ScenarioError(f"is {dtype}, which cannot hold {brief(value)}")
    return element.tobytes()


def _struct(parameter: Parameter, arg: object, known: Mapping[Buffer, Array]) -> bytes:
    source = known.get(arg.buffer) if isinstance(arg, Ref) else arg
    try:
        data = bytes(memoryview(source))  # type: ignore[arg-type]
    except TypeError:
        cure = "Pass its bytes, a ctypes.Structure, or an array or tensor that has values."
        raise ScenarioError(f"is a struct, and is given {_shown(arg)}. {cure}") from None
    if len(data) != parameter.nbytes:
        raise ScenarioError(f"is a struct of {parameter.nbytes} bytes, and is given {len(data)}. Check the padding.")
    return data


def parameter_names(names: Sequence[str]) -> list[str]:
    """Distinct, and fit for the parameters of a Python function."""
    taken: dict[str, None] = {}
    for given in names:
        name = base = re.sub(r"\W+", "_", given).strip("_") or "tensor"
        number = 1
        while name in taken or keyword.iskeyword(name):
            number += 1
            name = f"{base}_{number}"
        taken[name] = None
    return list(taken)
