"""The keys of a copy, and the tensors that they come to."""

from typing import Annotated, Literal

from attrs import frozen

from ascsim.base.arith import align_up, ceildiv
from ascsim.workloads.kit import DataType, Natural, Positive, Range, ScenarioError, as_dtype

Shape = tuple[Positive, ...]
NZ_ROWS = 16
# The keys that each op needs, and those that it may have.
_KEYS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "slice": (("out_shape",), ("start", "step")),
    "concat": (("sizes",), ("axis",)),
    "split": (("sizes",), ("axis",)),
    "broadcast": (("out_shape",), ()),
    "transpose": ((), ("axes",)),
    "gather": (("indices",), ()),
    "scatter": (("slots",), ("indices", "y_shape")),
}
_FEWEST_AXES = {"move": 0, "broadcast": 0, "to_nz": 2, "from_nz": 2}


def nz_width(dtype: DataType) -> int:
    return 32 if dtype.bits == 8 else 16


def numbered(name: str, count: int) -> list[str]:
    """The names of a list of tensors."""
    return [name, *(f"{name}{number}" for number in range(1, count))]


@frozen
class Problem:
    shape: Shape
    dtype: Literal["fp32", "fp16", "bf16", "int8", "uint8", "int16", "int32", "int64", "bool"]
    destination: Literal["ub", "l1"] = "ub"
    op: Literal[
        "load", "move", "slice", "concat", "split", "broadcast", "transpose", "to_nz", "from_nz", "gather", "scatter"
    ] = "load"
    out_shape: Shape | None = None
    start: tuple[Natural, ...] | None = None
    step: Shape | None = None
    axis: int | None = None
    sizes: Shape | None = None
    axes: tuple[int, ...] | None = None
    indices: Positive | tuple[Annotated[int, Range(-1)], ...] | None = None
    slots: Positive | None = None
    y_shape: Shape | None = None

    def __attrs_post_init__(self) -> None:
        needed, optional = _KEYS.get(self.op, ((), ()))
        for key in dict.fromkeys(key for own in _KEYS.values() for keys in own for key in keys):
            if (getattr(self, key) is None) == (key in needed) and key not in optional:
                raise ScenarioError(
                    f"problem.{key}: {self.op} " + ("needs it" if key in needed else "has no use for it")
                )
        if self.op == "load" and len(self.shape) != 2:
            raise ScenarioError(f"problem.shape: must be a list of 2 values for a load, not {list(self.shape)}")
        if len(self.shape) < (fewest := _FEWEST_AXES.get(self.op, 1)):
            raise ScenarioError(f"problem.shape: {self.op} needs at least {fewest} of its axes, not {list(self.shape)}")
        if self.op != "load" and self.destination != "ub":
            raise ScenarioError(f"problem.destination: {self.op} goes through ub. Only a load can go to l1.")
        if check := _CHECKS.get(self.op):
            check(self)

    @property
    def starts(self) -> tuple[int, ...]:
        return (0,) * len(self.shape) if self.start is None else self.start

    @property
    def steps(self) -> Shape:
        return (1,) * len(self.shape) if self.step is None else self.step

    @property
    def order(self) -> list[int]:
        """Of a transpose's axes. By default the last two change places."""
        rank = len(self.shape)
        if self.axes is None:
            return [*range(rank - 2), *reversed(range(rank)[-2:])]
        return [axis + rank * (axis < 0) for axis in self.axes]

    @property
    def joined_axis(self) -> int:
        return (-1 if self.axis is None else self.axis) % len(self.shape)

    @property
    def parts(self) -> list[Shape]:
        """Of a concatenation, or of a split."""
        axis = self.joined_axis
        return [(*self.shape[:axis], size, *self.shape[axis + 1 :]) for size in self.sizes or ()]

    @property
    def nz_shape(self) -> Shape:
        (*batch, rows, columns), width = self.shape, nz_width(as_dtype(self.dtype))
        return *batch, ceildiv(columns, width), align_up(rows, NZ_ROWS), width

    @property
    def index_count(self) -> int:
        return len(self.indices) if isinstance(self.indices, tuple) else self.indices or self.shape[0]


@frozen
class Mapping:
    cores: Annotated[int, Range(1, 4096)] | None = None
    tile: tuple[Annotated[int, Range(1, 4095)], Annotated[int, Range(1, 65535)]] | None = None
    pattern: Literal["once", "repeat_whole", "repeat_quarters", "all_read_all_same_order", "all_read_all_staggered"] = (
        "once"
    )
    l2_bypass: bool = False
    tile_elems: Annotated[int, Range(1, 1 << 21)] | None = None
    buffers: Annotated[int, Range(1, 8)] | None = None


def _check_slice(problem: Problem) -> None:
    keys = {"out_shape": problem.out_shape or (), "start": problem.starts, "step": problem.steps}
    for key, values in keys.items():
        if len(values) != len(problem.shape):
            raise ScenarioError(f"problem.{key}: needs a value for each of the {len(problem.shape)} axes of shape")
    for axis, (size, count, start, step) in enumerate(zip(problem.shape, *keys.values(), strict=True)):
        if (last := start + (count - 1) * step) >= size:
            raise ScenarioError(
                f"problem.out_shape: on axis {axis} the slice reaches index {last:,}, and the size is {size:,}"
            )


def _check_parts(problem: Problem) -> None:
    rank = len(problem.shape)
    if not -rank <= (problem.axis or 0) < rank:
        raise ScenarioError(f"problem.axis: shape has {rank} axes, so it must be {-rank} to {rank - 1}")
    if (total := sum(problem.sizes or ())) != (size := problem.shape[problem.joined_axis]):
        raise ScenarioError(
            f"problem.sizes: they add up to {total:,}, but shape, which is that of the whole, has {size:,} on axis "
            f"{problem.joined_axis}"
        )


def _check_broadcast(problem: Problem) -> None:
    source, target = problem.shape, problem.out_shape or ()
    if len(source) > len(target) or any(a not in (1, b) for a, b in zip(source[::-1], target[::-1], strict=False)):
        raise ScenarioError(
            f"problem.out_shape: {list(source)} does not broadcast to {list(target)}. "
            "Counted from the last axis, each of its sizes must be the same, or 1."
        )


def _check_transpose(problem: Problem) -> None:
    if sorted(problem.order) != list(range(len(problem.shape))):
        raise ScenarioError(f"problem.axes: must name each of the {len(problem.shape)} axes of shape once")


def _check_gather(problem: Problem) -> None:
    if isinstance(listed := problem.indices, tuple) and not (
        listed and min(listed) >= 0 and max(listed) < problem.shape[0]
    ):
        raise ScenarioError(f"problem.indices: must be a count, or list rows from 0 to {problem.shape[0] - 1:,}")


def _check_scatter(problem: Problem) -> None:
    rows, slots = problem.shape[0], problem.slots or 0
    if problem.y_shape is not None and problem.y_shape[:1] != (rows,):
        raise ScenarioError(f"problem.y_shape: must start with {rows:,}, the rows of shape")
    if problem.index_count != rows:
        raise ScenarioError(f"problem.indices: there are {problem.index_count:,}, and shape has {rows:,} rows")
    if not isinstance(problem.indices, tuple):
        if rows > slots:
            raise ScenarioError(f"problem.slots: {slots:,} cannot take {rows:,} rows")
        return
    taken = [slot for slot in problem.indices if slot >= 0]
    if len(set(taken)) < len(taken) or max(problem.indices) >= slots:
        raise ScenarioError(f"problem.indices: must be different slots below {slots:,}, or -1 for a row to leave out")


_CHECKS = {
    "slice": _check_slice,
    **dict.fromkeys(["concat", "split"], _check_parts),
    "broadcast": _check_broadcast,
    "transpose": _check_transpose,
    "gather": _check_gather,
    "scatter": _check_scatter,
}
