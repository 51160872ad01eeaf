"""What the library demands of a tiling. The source is the reference page of TCubeTiling (asc-devkit)."""

from collections.abc import Iterator

from ascsim.base.arith import ceildiv
from ascsim.base.errors import KernelError
from ascsim.hardware.fractals import c0
from ascsim.library.matmul.config import Declaration, MatmulPolicy, ScheduleType
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.problem import Shape


def check_tiling(declared: Declaration, tiling: TCubeTiling) -> None:
    """Refuse one that has no meaning."""
    needed = ["base_m", "base_n", "base_k"]
    for operand, fields in (declared.a, "depth_a1 step_m step_k_a"), (declared.b, "depth_b1 step_n step_k_b"):
        if operand.memory != "L1":
            needed += fields.split()[: 3 if declared.config.loads_several else 2]
    if wrong := [f"{name} = {getattr(tiling, name)}" for name in needed if getattr(tiling, name) <= 0]:
        raise KernelError(
            f"this Matmul's tiling has {', '.join(wrong)}, which must be positive. "
            "Check that GetTiling succeeded on the host, and that the kernel has read its result"
        )
    width = c0(declared.a.dtype)
    if tiling.base_k % width and tiling.base_k < tiling.single_core_k:
        raise KernelError(
            f"this Matmul's base_k is {tiling.base_k}, and {declared.a.dtype} needs a multiple of {width}"
        )
    if wrong := [name for name in ("base_m", "base_n") if _is_ragged(tiling, name)]:
        raise KernelError(f"this Matmul's {wrong[0]} is {getattr(tiling, wrong[0])}, and must be a multiple of 16")


def _is_ragged(tiling: TCubeTiling, base: str) -> bool:
    size: int = getattr(tiling, base)
    return bool(size % 16) and size < getattr(tiling, base.replace("base", "single_core"))


def mdl_faults(declared: Declaration, tiling: TCubeTiling, shape: Shape) -> Iterator[str]:
    """Steps with which the library's MDL loop reads the wrong blocks of L1. Ours does not, so they must be told."""
    config, steps = declared.config, ceildiv(shape.k, tiling.base_k)
    is_plain = config.schedule_type == ScheduleType.INNER_PRODUCT and declared.policy == MatmulPolicy.MatmulPolicy
    if not (config.do_multi_data_load and is_plain):
        return
    streams_a = declared.a.memory != "L1" and tiling.step_k_a < steps
    streams_b = declared.b.memory != "L1" and tiling.step_k_b < steps
    if streams_a and tiling.step_m > 1 and shape.m > tiling.base_m:
        yield f"stepM is {tiling.step_m}, but must be 1 unless stepKa covers all {steps} blocks of k"
    if streams_b and tiling.step_n > 1 and shape.n > tiling.base_n:
        yield f"stepN is {tiling.step_n}, but must be 1 unless stepKb covers all {steps} blocks of k"
    less, more = sorted((tiling.step_k_a, tiling.step_k_b))
    if streams_a and streams_b and more % less:
        yield f"stepKa is {tiling.step_k_a} and stepKb is {tiling.step_k_b}, but one must divide the other"
