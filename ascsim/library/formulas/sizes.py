"""The scratch that the host's Get...TmpSize calls ask for. It is not always what the kernel's side would fill."""

from typing import NamedTuple

from ascsim.base.arith import align_up
from ascsim.isa.architecture import V310P, V950, Architecture
from ascsim.library.routine import FLOAT_BYTES
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES


class Sizes(NamedTuple):
    most: int  # bytes, beyond which no more are used
    least: int
    live_tensors: int  # of the source's size
    extra_bytes: int = 0


class Factors(NamedTuple):
    """Tensors of the source's size."""

    fp32: int
    fp16: int
    reusing: int | None = None  # of fp32, if the source may be overwritten


FACTORS = {
    "Acos": Factors(2, 6),
    "Acosh": Factors(1, 2),
    "Asin": Factors(2, 6),
    "Asinh": Factors(3, 3),
    "Atan": Factors(5, 12),
    "Atanh": Factors(1, 4),
    "Axpy": Factors(1, 4),
    "Ceil": Factors(1, 2),
    "Clamp": Factors(1, 1),
    "Cos": Factors(3, 8, 2),
    "Cosh": Factors(2, 6),
    "Digamma": Factors(7, 16, 6),
    "Erf": Factors(3, 8),
    "Erfc": Factors(7, 16),
    "Exp": Factors(3, 8, 2),
    "Floor": Factors(0, 2),
    "Fmod": Factors(1, 8),
    "Frac": Factors(0, 4),
    "GeGLU": Factors(0, 4),
    "Gelu": Factors(3, 6),
    "Hypot": Factors(0, 0),
    "Lgamma": Factors(8, 26, 7),
    "Log": Factors(0, 0),
    "Log10": Factors(0, 0),
    "Log2": Factors(0, 2),
    "ReGlu": Factors(0, 6),
    "Round": Factors(0, 1),
    "Sigmoid": Factors(1, 1),
    "Sign": Factors(3, 3),
    "Silu": Factors(0, 0),
    "Sin": Factors(3, 8, 2),
    "Sinh": Factors(1, 4),
    "SwiGLU": Factors(0, 6),
    "Swish": Factors(0, 0),
    "Tan": Factors(4, 10),
    "Tanh": Factors(1, 4),
    "Trunc": Factors(1, 2),
    "Xor": Factors(1, 1),
}


def sizes(architecture: Architecture, name: str, count: int, size: int, reuses_source: bool) -> Sizes:
    """For `count` elements of `size` bytes."""
    fp32, fp16, reusing = FACTORS[name]
    live = (fp32 if size == FLOAT_BYTES else fp16) + (name == "Round" and architecture is V310P)
    factor = reusing if reusing and reuses_source and size == FLOAT_BYTES else live
    usual = Sizes(factor * max(count * size, REPEAT_BYTES), factor * REPEAT_BYTES, live)
    match name:
        case "Exp" | "Gelu" | "Log2":  # whose least is in slices of fp32
            least = usual.least * size // FLOAT_BYTES
            return Sizes(max(factor * count * size, least), least, live)
        case "Acosh":
            return usual._replace(most=max(factor * count, REPEAT_BYTES) * size)
        case "Axpy" if size == FLOAT_BYTES:
            return Sizes(0, 0, live)
        case "ReGlu" if size == FLOAT_BYTES:
            return Sizes(REPEAT_BYTES, REPEAT_BYTES, live)
        case "Clamp":  # a byte for each lane
            return Sizes(max(count, REPEAT_BYTES // size), REPEAT_BYTES // size, live)
        case "Lgamma":
            usual = usual._replace(live_tensors=live if size == FLOAT_BYTES else live // 2)
            return (
                usual._replace(most=FLOAT_BYTES * count, least=FLOAT_BYTES * count) if architecture is V950 else usual
            )
        case "Digamma" if architecture is V950:
            live = 0 if size == FLOAT_BYTES else 4
            nbytes = live * max(count * size, REPEAT_BYTES)
            return Sizes(nbytes, nbytes, live)
    return usual


def power_sizes(architecture: Architecture, count: int, size: int, is_integer: bool, has_scalar: bool) -> Sizes:
    if architecture is V950:
        slices = 0 if is_integer else 3
        return Sizes(slices * FLOAT_BYTES * count, slices * FLOAT_BYTES * count, slices * FLOAT_BYTES // size)
    slices = (6 if is_integer else 4) + has_scalar if size == FLOAT_BYTES else 7
    slices, extra = slices + (architecture is V310P), 0 if is_integer else REPEAT_BYTES
    most = slices * max(count * FLOAT_BYTES, REPEAT_BYTES)
    return Sizes(most + extra, slices * REPEAT_BYTES + extra, slices * FLOAT_BYTES // size, extra)


def sine_sizes(count: int, size: int, reduces_radians: bool) -> Sizes:
    """Of Sin and Cos with a config, which only the 950 has."""
    if not reduces_radians:
        return Sizes(0, 0, 0)
    nbytes = 2 * FLOAT_BYTES * align_up(count, 32) + BLOCK_BYTES
    return Sizes(nbytes, nbytes, 2 * FLOAT_BYTES // size, BLOCK_BYTES * (size == FLOAT_BYTES))
