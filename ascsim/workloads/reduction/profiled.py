"""The profiler's ReduceSum. Its axes are not recorded, so they are worked out from the two shapes."""

from math import prod

from ascsim.workloads.profiled import Reader, Skip, Tensor, Translation

# Past these, a vendor's kernel would divide the work in a way that ours does not.
_FEW_SUMS, _LONG_AXIS = 2048, 16_384
_SMALL_SLAB, _MANY_SLABS = 512, 256


def _reduce_sum(inputs: list[Tensor], y: Tensor) -> Translation:
    given, kept = [size for size in inputs[0].plain_shape if size != 1], [size for size in y.plain_shape if size != 1]
    summed = len(given) - len(kept)
    axes = [axis for axis in range(len(kept) + 1) if given[:axis] + given[axis + summed :] == kept and summed >= 0]
    if len(y.shape) == len(inputs[0].shape) and summed > 0:  # the summed axes stay, as ones
        ones = [after == 1 for before, after in zip(inputs[0].shape, y.shape, strict=True) if before != 1]
        axes = [axis for axis in axes if all(ones[axis : axis + summed])]
    if not axes:
        raise Skip("only a sum over adjacent axes is modelled")
    axis = axes[-1]
    outer, terms, inner = prod(given[:axis]), prod(given[axis : axis + summed]), prod(given[axis + summed :])
    if terms > _LONG_AXIS and outer * inner < _FEW_SUMS:
        raise Skip("cutting one long sum among cores is not modelled")
    if inner > 1 and terms * inner < _SMALL_SLAB and outer > _MANY_SLABS:
        raise Skip("many small sums over an inner axis are not modelled")
    assumes = "of the axes that fit the shapes, the last is taken" if len(axes) > 1 else ""
    return Translation("reduce_sum", {"shape": [outer, terms, inner], "axis": 1, "dtype": inputs[0].dtype}, assumes)


OPERATORS: dict[str, Reader] = dict.fromkeys(["reducesum", "reducesumd"], _reduce_sum)
