"""The profiler's operators that work row by row."""

from functools import partial
from math import prod

from ascsim.workloads.profiled import Reader, Tensor, Translation


def _rows(workload: str, assumes: str, inputs: list[Tensor], y: Tensor) -> Translation:
    weights = [t.plain_shape for t in inputs if t.plain_shape and t.type_name[:3] != "INT"][1:]
    cols = prod(weights[0] if weights and "norm" in workload else y.shape[-1:])
    return Translation(workload, {"rows": prod(y.plain_shape) // cols, "cols": cols, "dtype": inputs[0].dtype}, assumes)


OPERATORS: dict[str, Reader] = {
    "rmsnorm": partial(_rows, "rms_norm", ""),
    "layernorm": partial(_rows, "layer_norm", ""),
    "softmax": partial(_rows, "softmax", "the axis is taken to be the last"),
    "swiglu": partial(_rows, "swiglu", ""),
    "rotarypositionembedding": partial(_rows, "rope", "every row is taken to have its own cosines and sines"),
}
