"""The 64 bits that say how to quantise: a scale, an offset, and whether the result is signed.

Fixpipe, the 310P's copy out of L0C, and CastDeq all read them alike.
"""

import numpy as np

from ascsim.program.access import Array

PLACES_AT, SHIFTS_AT, OFFSET_AT, SIGNED_AT, RELU_AT = 32, 36, 37, 46, 47
_SCALE_BITS = 0xFFFF_E000  # an fp32 that keeps 10 bits of its mantissa
_OFFSETS = 512  # nine bits, signed


def word_of(scale: float, offset: int, is_signed: bool) -> int:
    return int(np.float32(scale).view(np.uint32)) | int(offset) % _OFFSETS << OFFSET_AT | bool(is_signed) << SIGNED_AT


def shifted(sums: Array, words: Array) -> Array:
    """Down by the word's number of places, into 16 bits."""
    return np.asarray((sums >> (words >> PLACES_AT & 15) + 1).clip(-(2**15), 2**15 - 1))


def scaled(values: Array, words: Array) -> Array:
    return np.asarray(values.astype(np.float32) * (words & _SCALE_BITS).astype(np.uint32).view(np.float32))


def to_8_bits(values: Array, words: Array) -> Array:
    """Scaled values, rounded and offset. They are returned as int16, within the range that the word's sign gives."""
    half = _OFFSETS // 2
    offsets, lowest = ((words >> OFFSET_AT) + half) % _OFFSETS - half, -128 * (words >> SIGNED_AT & 1)
    whole = np.rint(np.nan_to_num(values).clip(-half, half - 1)) + offsets
    return np.asarray(whole.clip(lowest, lowest + 255).astype(np.int16))
