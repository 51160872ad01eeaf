"""What a workload is. The built-in ones and a user's own are the same kind of object."""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from ascsim.base.dtypes import DataType, as_dtype
from ascsim.files.records import Natural, Positive, convert
from ascsim.hardware.chip import Chip
from ascsim.lang import KernelType
from ascsim.program.findings import Finding

AutoSync = bool | Literal["unknown"]
Arrays = Mapping[str, NDArray[Any]]


def _shape(shape: Any) -> tuple[int, ...]:
    dims = tuple(shape) if isinstance(shape, Sequence) else (shape,)
    return convert(tuple[Natural, ...], dims, "Placeholder shape")  # type: ignore[no-any-return]


@frozen(eq=False)
class Placeholder:
    """A tensor that needs only a shape.

    In a workload, `name` ties it to the reference, and `role` tells the checker what to expect. An index tensor
    carries `values`, which the kernel can read even in a timing-only run. `spare_bytes` may be read past its end.
    Verification lets an output be off by `tolerance` times its largest value, beyond one unit in the last place.
    """

    shape: tuple[int, ...] = field(converter=_shape)
    dtype: DataType = field(converter=as_dtype)
    name: str | None = field(default=None, kw_only=True)
    role: Literal["input", "output", "inout", "workspace"] | None = field(default=None, kw_only=True)
    values: Any = field(default=None, kw_only=True)
    spare_bytes: int = field(default=0, kw_only=True)
    tolerance: float = field(default=0, kw_only=True)

    @property
    def nbytes(self) -> int:
        return self.dtype.nbytes(prod(self.shape))


@frozen(eq=False)
class Launch:
    """What the host decided: a kernel call, and the record of how it chose it."""

    kernel: Callable[..., object]
    block_dim: int
    args: Sequence[object]
    mapping: object = field(default=None, kw_only=True)  # the mapping with every default filled in
    tiling: object = field(factory=dict, kw_only=True)
    schedule: Sequence[Sequence[Sequence[int]]] = field(default=(), kw_only=True)
    cores: int | None = field(default=None, kw_only=True)  # available to the kernel; by default all of the chip's
    kernel_type: KernelType | None = field(default=None, kw_only=True)
    auto_sync: AutoSync | None = field(default=None, kw_only=True)
    framework: bool = field(default=False, kw_only=True)  # pay for Ascend C's start-up, even with no TPipe
    generated: bool = field(default=False, kw_only=True)  # its TPipe stands for a compiler's work, and starts nothing
    findings: Sequence[Finding] = field(default=(), kw_only=True)
    skip_checks: Sequence[str] = field(default=(), kw_only=True)
    details: Mapping[str, Any] = field(factory=dict, kw_only=True)  # more for the report
    implied: Mapping[str, Any] = field(factory=dict, kw_only=True)  # what keys with no effect here come to all the same


class Port(NamedTuple):
    """How a mapping is written in one real kernel or library."""

    target: str
    settings: Mapping[str, object]  # under the target's own names
    rewrites: Mapping[str, str] = {}  # for each mapping key that no setting carries, what changing it takes
    caveats: Sequence[str] = ()  # where the settings fall short of the mapping


@frozen
class CoresOnly:
    """The mapping of a workload that has no other choices."""

    cores: Positive | None = None


@frozen(eq=False)
class Workload:
    """`problem` and `mapping` are attrs classes or dataclasses, whose fields are the scenario's keys.

    `tiling(problem, mapping, chip)` returns a Launch.
    `reference(problem, inputs)` returns the expected outputs by name, given the inputs in FP64.
    `inputs(problem, rng)` returns any inputs that a standard normal would not suit.
    `space(problem, chip)` returns the values that the tuner may try for each mapping key.
    `size(problem, mapping)` is a quick estimate of the instruction count, so that an absurd one is refused at once.
    `read(table, folder)` may rewrite the problem's table first, for example to load a file that it names.
    `ports(launch)` returns a (name, settings) pair for each real kernel that the tuner should word its answer for.
    `held` names mapping keys whose defaults follow other keys. The tuner keeps them as the baseline has them.
    """

    name: str
    problem: type
    tiling: Callable[[Any, Any, Chip], Launch]
    mapping: type = field(default=CoresOnly, kw_only=True)
    reference: Callable[[Any, Arrays], Arrays] | None = field(default=None, kw_only=True)
    inputs: Callable[[Any, np.random.Generator], Arrays] | None = field(default=None, kw_only=True)
    space: Callable[[Any, Chip], Mapping[Any, Sequence[Any]]] | None = field(default=None, kw_only=True)
    size: Callable[[Any, Any], int] | None = field(default=None, kw_only=True)
    read: Callable[[dict[str, Any], Path], dict[str, Any]] | None = field(default=None, kw_only=True)
    ports: Callable[[Launch], Sequence[Port]] | None = field(default=None, kw_only=True)
    held: Sequence[str] = field(default=(), kw_only=True)
