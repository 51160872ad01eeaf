"""Whether the chip has each instruction for the types that it is given."""

from collections.abc import Iterator

from ascsim.findings import Finding
from ascsim.hardware.chip import Chip
from ascsim.program.instruction import Instruction, Kind, Pipe
from ascsim.program.program import Program

_ANY_TYPE = {"data_copy", "copy", "duplicate", "brcb", "gather", "transpose", "select", "bitwise_and", "bitwise_or"}
_FLOAT_ONLY = {"exp", "ln", "sqrt", "rsqrt", "reciprocal", "leaky_relu", "axpy", "mul_add_dst", "fused_mul_add", "div"}
_WIDENING = {"axpy", "mul_add_dst"}  # may accumulate fp16 into fp32
_TWO_WAY_CASTS = {
    "fp32": ("fp32", "fp16", "bf16", "int16", "int32", "int64"),
    "fp16": ("int8", "uint8", "int16", "int32"),
    "int32": ("int64",),
}
_CASTS = {("bf16", "int32"), ("int32", "int16")} | {
    pair for a, others in _TWO_WAY_CASTS.items() for b in others for pair in ((a, b), (b, a))
}


def check_support(program: Program, chip: Chip) -> Iterator[Finding]:
    for instruction in program.instructions:
        if instruction.kind == Kind.COMPUTE and instruction.pipe in (Pipe.V, Pipe.M):
            problem = (_vector if instruction.pipe == Pipe.V else _cube)(instruction, chip)
            if problem:
                yield Finding("unsupported", problem, (instruction.site,))


def _vector(instruction: Instruction, chip: Chip) -> str | None:
    assert instruction.dst is not None
    op, target = instruction.op, instruction.dst.dtype
    if op in _ANY_TYPE:
        return None
    source = instruction.srcs[0].dtype
    if op == "cast":
        return _cast(source.name, target.name, instruction.params["mode"], chip)
    needs_float = (op in _FLOAT_ONLY or "reduce" in op) and not chip.register_vector
    if source.name not in chip.vector_types or (needs_float and not source.is_float):
        return f"{chip.name} has no {op} on {source}. Cast to fp32 first."
    types = {src.dtype for src in instruction.srcs} | (set() if op.startswith("compare") else {target})
    if len(types) > 1 and op not in _WIDENING:
        return f"{op} mixes {' and '.join(sorted(t.name for t in types))}. Cast to one type first."
    return None


def _cast(source: str, target: str, mode: str, chip: Chip) -> str | None:
    if lacking := {source, target} - set(chip.cast_types):
        return f"{chip.name} has no casts for {lacking.pop()}."
    if chip.register_vector:
        return None
    if (source, target) not in _CASTS:
        via = "fp16" if "int8" in source + target else "fp32"
        return f"{chip.name} cannot cast {source} to {target} in one step. Go through {via}."
    if (source, target, mode) == ("fp32", "bf16", "CAST_NONE"):
        return "a cast from fp32 to bf16 needs a rounding mode. Use RoundMode.CAST_RINT."
    return None


def _cube(instruction: Instruction, chip: Chip) -> str | None:
    assert instruction.dst is not None
    a, b, result = instruction.srcs[0].dtype, instruction.srcs[1].dtype, instruction.dst.dtype
    if a.name not in chip.cube_k_per_cycle or a is not b:
        return f"{chip.name} has no mmad on {a} x {b}. It has {', '.join(chip.cube_k_per_cycle)}."
    wanted = "fp32" if a.is_float else "int32"
    return None if result.name == wanted else f"mmad on {a} accumulates in {wanted}, but its target is {result}."
