"""From a profiler's operator type and shapes to a workload and a problem."""

import re

from ascsim.studies.profiles.capture import Signature
from ascsim.workloads import profiled_operators
from ascsim.workloads.profiled import Skip, Tensor, Translation


def translate(signature: Signature) -> Translation:
    reader = profiled_operators().get(re.sub(r"v\d$", "", signature.operator.lower()))
    if reader is None:
        raise Skip("no workload models this operator")
    if signature.shapes == "too many":
        raise Skip("the capture has too many distinct shapes")
    if not signature.shapes or not signature.out_shapes:
        raise Skip("no shapes were recorded; profile at level 1 or above")
    try:
        inputs = _tensors(signature.shapes, signature.dtypes, signature.formats)
        return reader(inputs, _tensors(signature.out_shapes, signature.out_dtypes, "")[0])
    except (ValueError, IndexError, ZeroDivisionError):
        raise Skip("its shapes are not those of this operator") from None


def _tensors(shapes: str, dtypes: str, formats: str) -> list[Tensor]:
    def entry(text: str, i: int, prefix: str) -> str:
        return [*text.split(";")[i:], ""][0].removeprefix(prefix)

    return [
        Tensor(tuple(map(int, filter(None, shape.split(",")))), entry(dtypes, i, "DT_"), entry(formats, i, "FORMAT_"))
        for i, shape in enumerate(shapes.split(";"))
    ]
