"""The profiler's operators that only move data. Their offsets, axes and indices are not recorded."""

from functools import partial
from itertools import combinations, permutations
from math import prod
from typing import Any

from ascsim.base.arith import ceildiv
from ascsim.workloads.kit import as_dtype
from ascsim.workloads.profiled import Reader, Skip, Tensor, Translation, even_split

from .problem import NZ_ROWS, nz_width

Shape = tuple[int, ...]
_MOST_AXES = 8  # as in the operators
_MOST_INDICES = 65_536  # each is simulated by itself
_RANDOM = "the indices are not recorded, and are drawn at random"


def _copy(op: str, shape: Shape, z: Tensor, assumes: str = "", **keys: Any) -> Translation:
    listed = {key: list(value) if isinstance(value, tuple) else value for key, value in keys.items()}
    return Translation("copy", {"op": op, "shape": list(shape), "dtype": z.dtype, **listed}, assumes)


def _few_axes(tensor: Tensor) -> Shape:
    if len(tensor.shape) > _MOST_AXES:
        raise ValueError
    return tensor.plain_shape


def _move(inputs: list[Tensor], z: Tensor) -> Translation:
    return _copy("move", z.shape, z)


def _slice(assumes: str, inputs: list[Tensor], z: Tensor) -> Translation:
    """A strided slice may drop axes of size 1, or add them. Then as many as possible are taken to be whole."""
    shape, kept = _few_axes(inputs[0]), z.plain_shape
    if len(kept) != len(shape):
        sizes = [size for size in kept if size != 1]
        places = (dict(zip(axes, sizes, strict=True)) for axes in combinations(range(len(shape)), len(sizes)))
        options = [tuple(place.get(axis, 1) for axis in range(len(shape))) for place in places]
        fitting = [option for option in options if all(map(int.__le__, option, shape))]
        kept = max(reversed(fitting), key=lambda option: sum(map(int.__eq__, option, shape)))
    return _copy("slice", shape, z, assumes, out_shape=kept)


def _axis_that_differs(part: Shape, whole: Shape) -> int:
    (axis,) = [axis for axis, (a, b) in enumerate(zip(part, whole, strict=True)) if a != b] or [0]
    return axis


def _concat(tensors: slice, inputs: list[Tensor], z: Tensor) -> Translation:
    parts = [each.plain_shape for each in inputs[tensors] if each.shape and 0 not in each.shape]
    axis = _axis_that_differs(parts[0], z.plain_shape)
    return _copy("concat", z.shape, z, axis=axis, sizes=[part[axis] for part in parts])


def _pack(inputs: list[Tensor], z: Tensor) -> Translation:
    part, count = inputs[0].plain_shape, len(inputs)
    axes = [axis for axis in range(len(part) + 1) if (*part[:axis], count, *part[axis:]) == z.plain_shape]
    assumes = "the axis is taken to be the first that fits" * (len(axes) > 1)
    return _copy("concat", z.shape, z, assumes, axis=axes[0], sizes=[1] * count)


def _split(place: int, inputs: list[Tensor], z: Tensor) -> Translation:
    whole = inputs[place].plain_shape
    axis = _axis_that_differs(z.plain_shape, whole)
    first, rest = z.shape[axis], whole[axis] - z.shape[axis]
    listed = prod(inputs[1].shape) if len(inputs) == 3 else 1  # SplitV's sizes
    others = listed - 1 or (1 if rest % first else rest // first)
    assumes = "only the first part is read, and the others are taken to be equal"
    return _copy("split", whole, z, assumes, axis=axis, sizes=[first, *even_split(rest, others)])


def _broadcast(inputs: list[Tensor], z: Tensor) -> Translation:
    return _copy("broadcast", inputs[0].plain_shape, z, out_shape=z.plain_shape)


def _repeat(interleaves: bool, inputs: list[Tensor], z: Tensor) -> Translation:
    """Each axis becomes two, of which one is broadcast."""
    shape = (1,) * (len(z.shape) - len(inputs[0].shape)) + inputs[0].plain_shape
    pairs = [(size, whole // size) for size, whole in zip(shape, z.plain_shape, strict=True)]
    if prod(map(prod, pairs)) != prod(z.shape):
        raise Skip("only equal repeats are modelled")
    order = 1 if interleaves else -1
    source = tuple(each for size, _ in pairs for each in (size, 1)[::order])
    return _copy("broadcast", source, z, out_shape=[each for pair in pairs for each in pair[::order]])


def _transpose(inputs: list[Tensor], z: Tensor) -> Translation:
    shape = tuple(size for size in _few_axes(inputs[0]) if size != 1) or (1,)
    wanted = tuple(size for size in z.plain_shape if size != 1) or (1,)
    orders = [order for order in permutations(range(len(shape))) if tuple(shape[axis] for axis in order) == wanted]

    def change(order: Shape) -> tuple[bool, bool, int]:
        moved = sum(axis != place for place, axis in enumerate(order))
        return not moved, order[-1] != len(order) - 1, moved

    assumes = "of the orders that fit, it takes the least change that keeps the last axis, if one does"
    return _copy("transpose", shape, z, assumes * (len(orders) > 1), axes=min(orders, key=change))


def _trans_data(inputs: list[Tensor], z: Tensor) -> Translation:
    """Some captures give no format for an output, so the shapes decide."""
    x, width = inputs[0], nz_width(as_dtype(z.dtype))
    op, plain, fractal = ("from_nz", z, x) if x.is_nz else ("to_nz", x, z)
    *batch, rows, columns = shape = (1,) * (2 - len(plain.shape)) + plain.plain_shape
    blocks = *batch, ceildiv(columns, width), ceildiv(rows, NZ_ROWS), NZ_ROWS, width
    if fractal.shape != blocks or not (fractal.is_nz or fractal.format in ("", "ND")):
        raise Skip(f"only changes between ND and FRACTAL_NZ, in blocks of {NZ_ROWS} x {width}, are modelled")
    return _copy(op, shape, z)


def _counted(indices: int) -> int:
    if indices > _MOST_INDICES:
        raise Skip(f"it has more than {_MOST_INDICES:,} indices")
    return indices


def _gather(inputs: list[Tensor], z: Tensor) -> Translation:
    table, indices = inputs[0].plain_shape, inputs[1].plain_shape
    for axis in range(len(table)):
        row = table[axis + 1 :]
        fits = z.plain_shape in ((*table[:axis], *indices, *row), (*table[:axis], *row) * (indices == (1,)))
        if fits and prod(table[:axis]) == 1:
            return _copy("gather", table[axis:], z, _RANDOM, indices=_counted(prod(indices)))
    raise Skip("only a gather of whole rows, along the first axis, is modelled")


def _index(inputs: list[Tensor], z: Tensor) -> Translation:
    x, _, _, *indices = inputs
    if len(indices) != 1:
        raise Skip("only one tensor of indices is modelled")
    return _gather([x, *indices], z)


def _cache_write(places: Shape, inputs: list[Tensor], z: Tensor) -> Translation:
    """`places` are those of the keys, their cache, and the values, which may be absent."""
    keys, cache = inputs[places[0]].plain_shape, inputs[places[1]].plain_shape
    if len(keys) != 3 or cache[2:] != keys[1:]:
        raise Skip("only a cache of [pages, tokens, heads, head size] is modelled")
    values = inputs[places[2]].plain_shape if places[2] < len(inputs) else ()
    more = {"y_shape": values} if values and 0 not in values else {}
    _counted(keys[0])
    return _copy("scatter", keys, inputs[places[0]], _RANDOM, slots=prod(cache[:2]), **more)


def _scatter(has_coordinates: bool, inputs: list[Tensor], z: Tensor) -> Translation:
    table, indices, updates = (each.plain_shape for each in inputs[:3])
    places, depth = (indices[:-1], indices[-1]) if has_coordinates else (indices, 1)
    if updates != (*places, *table[depth:]):
        raise Skip("only a scatter of whole rows is modelled")
    return _copy("scatter", (_counted(prod(places)), *table[depth:]), z, _RANDOM, slots=prod(table[:depth]))


# The inputs' orders are those of the prototypes in CANN's ops-math, ops-nn and ops-transformer.
OPERATORS: dict[str, Reader] = {
    **dict.fromkeys(["tensormove", "identity"], _move),
    **dict.fromkeys(["slice", "sliced"], partial(_slice, "it is taken to start at 0")),
    **dict.fromkeys(["stridedslice", "stridedsliced"], partial(_slice, "it is taken to start at 0, with steps of 1")),
    **dict.fromkeys(["concatd", "concatv2d"], partial(_concat, slice(None))),
    "concat": partial(_concat, slice(1, None)),
    "concatv2": partial(_concat, slice(-1)),
    "pack": _pack,
    **dict.fromkeys(["splitd", "splitv", "splitvd"], partial(_split, 0)),
    "split": partial(_split, -1),
    **dict.fromkeys(["broadcastto", "broadcasttod", "expand"], _broadcast),
    **dict.fromkeys(["tile", "tiled"], partial(_repeat, False)),
    "repeatinterleave": partial(_repeat, True),
    **dict.fromkeys(["transpose", "transposed"], _transpose),
    "transdata": _trans_data,
    **dict.fromkeys(["gather", "gatherv2d", "embedding"], _gather),
    "index": _index,
    "scatterpakvcache": partial(_cache_write, (0, 1, 3)),
    **dict.fromkeys(["reshapeandcache", "reshapeandcachendkernel"], partial(_cache_write, (0, 2, 1))),
    "scatterupdate": partial(_scatter, False),
    "scatterndupdate": partial(_scatter, True),
}
