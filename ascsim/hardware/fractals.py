"""The geometry of the cube's operands, which is the same on every chip."""

from ascsim.base.dtypes import DataType

FRACTAL_BYTES = 512
SELF_ORDERING_BLOCKS = 10  # Mmads of this many 16 x 16 blocks are kept in order by the hardware


def c0(dtype: DataType) -> int:
    """Elements in 32 bytes."""
    return 256 // dtype.bits


def scale_bytes(k: int) -> int:
    """MX data has one scale byte per 32 elements of k, stored in pairs."""
    return 2 * -(-k // 64)
