"""From a profiler's operator type and shapes to a workload and a problem."""

import re
from functools import lru_cache

from ascsim.studies.profiles.capture import TOO_MANY, Signature
from ascsim.workloads import profiled_operators
from ascsim.workloads.profiled import Reader, Skip, Tensor, Translation

_COMMUNICATION = re.compile(
    r"hcom|hccl|lccl|moedistribute(dispatch|combine)|distributebarrier|aiv_?(all|broadcast|reduce_?scatter)"
)
_MOSTLY_READS = re.compile(r"attention|attn|matmul|gemm(?!a)")
# After a name: the chip that a kernel was written for, and the number of a variant.
_SUFFIX = re.compile(r"(_?v?310p?|_\d+|_(mix_)?ai[cv])+$")


def is_communication(signature: Signature) -> bool:
    """Dispatch and combine run on vector cores, but their time is spent on other chips' data."""
    return signature.unit == "communication" or bool(_COMMUNICATION.match(signature.operator.lower()))


def mostly_reads(signature: Signature) -> bool:
    """By its name alone: attention and products write little of what they move."""
    return bool(_MOSTLY_READS.search(signature.operator.lower()))


def tensors_of(signature: Signature) -> tuple[list[Tensor], list[Tensor]]:
    """Its inputs and its outputs. A ValueError says that a shape is not numbers."""
    return (
        _tensors(signature.shapes, signature.dtypes, signature.formats),
        _tensors(signature.out_shapes, signature.out_dtypes, signature.out_formats),
    )


def translate(signature: Signature) -> Translation:
    if is_communication(signature):
        raise Skip("it is communication between chips, which is not simulated")
    if signature.unit == "cpu":
        raise Skip("it ran on the AI CPU, and not on the AI cores")
    reader = _reader(signature.operator.lower())
    if reader is None:
        raise Skip("no workload models this operator")
    if signature.shapes == TOO_MANY:
        raise Skip("the capture has too many distinct shapes")
    if not signature.shapes or not signature.out_shapes:
        raise Skip("no shapes were recorded; profile at level 1 or above")
    try:
        inputs, outputs = tensors_of(signature)
        return reader(inputs, outputs[0])
    except (ValueError, IndexError, ZeroDivisionError):
        raise Skip("its shapes are not those of this operator") from None


@lru_cache(maxsize=4096)
def _reader(name: str) -> Reader | None:
    """An operator's versions are read alike, unless one is known to order its inputs differently."""
    readers = profiled_operators()
    name = name if name in readers else _SUFFIX.sub("", name)
    versions = [known for known in readers if _unversioned(known) == _unversioned(name)]
    return readers.get(versions[0] if len(versions) == 1 else name)


def _unversioned(name: str) -> str:
    return re.sub(r"v\d$", "", name)


def _tensors(shapes: str, dtypes: str, formats: str) -> list[Tensor]:
    def entry(text: str, i: int, prefix: str) -> str:
        return [*text.split(";")[i:], ""][0].removeprefix(prefix)

    return [
        Tensor(tuple(map(int, filter(None, shape.split(",")))), entry(dtypes, i, "DT_"), entry(formats, i, "FORMAT_"))
        for i, shape in enumerate(shapes.split(";"))
    ]
