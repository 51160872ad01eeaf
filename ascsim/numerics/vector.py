"""The meaning of vector instructions. Each rounds to its own type, as the chip does."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ascsim.numerics.rounding import convert
from ascsim.numerics.step import Step, pack
from ascsim.program.access import Array
from ascsim.program.instruction import Operand
from ascsim.program.pattern import Ints, expand


def _on_bits(function: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    return lambda a, b: function(a.view(np.uint8), b.view(np.uint8)).view(a.dtype)


def _divide(a: Array, b: Array) -> Array:
    return np.asarray(np.trunc(a / b) if a.dtype.kind in "iu" else a / b)


_OF_TENSORS: dict[str, Callable[..., Array]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": _divide,
    "max": np.maximum,
    "min": np.minimum,
    "mul_add_dst": lambda a, b, dst: a.astype(np.float64) * b.astype(np.float64) + dst.astype(np.float64),
    "fused_mul_add": lambda a, b, dst: a.astype(np.float64) * dst.astype(np.float64) + b.astype(np.float64),
    "bitwise_and": _on_bits(np.bitwise_and),
    "bitwise_or": _on_bits(np.bitwise_or),
    "exp": np.exp,
    "ln": np.log,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "rsqrt": lambda a: 1 / np.sqrt(a.astype(np.float64)),
    "reciprocal": lambda a: 1 / a.astype(np.float64),
    "relu": lambda a: np.maximum(a, np.zeros(1, a.dtype)),
    "copy": lambda a: a,
}
_WITH_SCALAR: dict[str, Callable[..., Array]] = {
    "adds": np.add,
    "muls": np.multiply,
    "maxs": np.maximum,
    "mins": np.minimum,
    "axpy": lambda a, dst, s: a.astype(np.float64) * s.astype(np.float64) + dst.astype(np.float64),
    "leaky_relu": lambda a, s: np.where(a > 0, a, a * s),
}
_COMPARISONS = {
    "LT": np.less, "GT": np.greater, "EQ": np.equal, "LE": np.less_equal, "GE": np.greater_equal, "NE": np.not_equal,
}  # fmt: skip


def _lanewise(function: Callable[..., Array], takes_scalar: bool, step: Step) -> None:
    extra = [step.constant(step.srcs[0].dtype)] if takes_scalar else []
    loops = step.dst.pattern.loops
    if not (loops and loops[0][1] == 0):
        step.write(function(*map(step.read, step.srcs), *extra))
        return
    # Every repeat has the same target, which is how a sum is accumulated: each must see the one before.
    for repeat in range(loops[0][0]):
        values = function(*(step.read(_one_repeat(src, repeat)) for src in step.srcs), *extra)
        step.write(values, _one_repeat(step.dst, repeat))


def _one_repeat(operand: Operand, repeat: int) -> Operand:
    runs, loops, limit = operand.pattern
    per_repeat = sum(length for _, length in runs) if loops else 256
    if not loops:
        runs, loops, limit = ((0, per_repeat),), ((0, per_repeat),), operand.pattern.nbytes
    left = None if limit is None else min(per_repeat, limit - repeat * per_repeat)
    pattern = operand.pattern._replace(runs=runs, loops=(), limit=left)
    return operand._replace(address=operand.address + repeat * loops[0][1], pattern=pattern)


def _lane_numbers(step: Step) -> Ints:
    """For each active lane, its number if the mask were full."""
    params = step.params
    if params["counted"]:
        return np.arange(params["useful_lanes"], dtype=np.int64)
    firsts, counts = np.array(params["runs"]).T
    return np.ravel(np.arange(params["repeats"])[:, None] * int(params["lanes"]) + expand(firsts, counts))


def _cast(step: Step) -> None:
    step.write(convert(step.read(step.srcs[0]), step.dst.dtype, step.params["mode"]))


def _duplicate(step: Step) -> None:
    step.write(step.constant(step.dst.dtype).repeat(step.params["useful_lanes"]))


def _compare(step: Step) -> None:
    first = step.srcs[0]
    second = step.read(step.srcs[1]) if len(step.srcs) > 1 else step.constant(first.dtype)
    bits = np.unpackbits(step.read_bytes(step.dst), bitorder="little")
    bits[_lane_numbers(step)] = _COMPARISONS[step.params["mode"]](step.read(first), second)
    step.write_bytes(np.packbits(bits, bitorder="little"))


def _select(step: Step) -> None:
    *choices, selector = step.srcs
    bits = np.unpackbits(step.read_bytes(selector), bitorder="little")
    otherwise = step.read(choices[1]) if len(choices) > 1 else step.constant(step.dst.dtype)
    step.write(np.where(bits[_lane_numbers(step) % len(bits)], step.read(choices[0]), otherwise))


def _tree_sum(groups: Array) -> Array:
    while groups.shape[1] > 1:
        groups = groups[:, 0::2] + groups[:, 1::2]
    return groups[:, 0]


def _spread(step: Step, kind: str, width: int) -> tuple[Array, Ints]:
    """The source in rows of `width` lanes with the masked ones neutral, and the rows that have an active lane."""
    values, lanes = step.read(step.srcs[0]), _lane_numbers(step)
    low, high = (
        (np.iinfo(values.dtype).min, np.iinfo(values.dtype).max) if values.dtype.kind in "iu" else (-np.inf, np.inf)
    )
    neutral = {"sum": 0, "max": low, "min": high}[kind]
    spread = np.full(step.params["repeats"] * step.params["lanes"], neutral, values.dtype)
    spread[lanes] = values
    return spread.reshape(-1, width), np.flatnonzero(np.bincount(lanes // width))


def _comparable(values: Array) -> Array:
    return values if values.dtype.kind in "iu" else values.astype(np.float32)


def _partial_reduce(kind: str, step: Step) -> None:
    groups, active = _spread(step, kind, step.params["group"])
    groups = groups[active]
    if kind == "sum":
        return step.write(_tree_sum(groups))
    lanes = (np.argmax if kind == "max" else np.argmin)(_comparable(groups), axis=1)
    value, index = groups[np.arange(len(groups)), lanes], lanes.astype(f"u{groups.itemsize}").view(groups.dtype)
    columns: dict[str, list[Any]] = {
        "ORDER_VALUE_INDEX": [value, index],
        "ORDER_INDEX_VALUE": [index, value],
        "ORDER_ONLY_VALUE": [value],
        "ORDER_ONLY_INDEX": [lanes.astype(np.uint32)],
    }
    return step.write_bytes(pack(np.stack(columns[step.params["order"]], axis=1)))


def _full_reduce(kind: str, step: Step) -> None:
    repeats, _ = _spread(step, kind, step.params["lanes"])
    if kind == "sum":
        return step.write(np.cumsum(_tree_sum(repeats))[-1:])
    lanes = repeats.reshape(-1)
    best = (np.argmax if kind == "max" else np.argmin)(_comparable(lanes), keepdims=True)
    result = np.concatenate([lanes[best], best.astype(f"u{lanes.itemsize}").view(lanes.dtype)])
    return step.write(result[: step.dst.pattern.nbytes // lanes.itemsize])


def _brcb(step: Step) -> None:
    step.write(step.read(step.srcs[0]).repeat(step.params["lanes"] // 8))


def _gather(step: Step) -> None:
    table = step.read(step.srcs[0])
    places = (step.read(step.srcs[1]).astype(np.int64) + step.params["base"]) // table.itemsize
    values = table.take(places, mode="clip")
    values.view(np.uint8).reshape(len(values), -1)[(places < 0) | (places >= len(table))] = 0xFF
    step.write(values)


def _transpose(step: Step) -> None:
    step.write(step.read(step.srcs[0]).reshape(step.params["rows"], -1).T)


MEANINGS: dict[str, Callable[[Step], None]] = {
    **{op: partial(_lanewise, function, False) for op, function in _OF_TENSORS.items()},
    **{op: partial(_lanewise, function, True) for op, function in _WITH_SCALAR.items()},
    **{f"reduce_{kind}": partial(_full_reduce, kind) for kind in ("sum", "max", "min")},
    **{
        f"{scope}_reduce_{kind}": partial(_partial_reduce, kind)
        for scope in ("whole", "block", "pair")
        for kind in ("sum", "max", "min")
    },
    "cast": _cast,
    "duplicate": _duplicate,
    "compare": _compare,
    "compare_scalar": _compare,
    "select": _select,
    "brcb": _brcb,
    "gather": _gather,
    "transpose": _transpose,
}
