"""pyasc's enumerations that `ascsim.lang` has no use for."""

from enum import IntEnum

AippInputFormat = IntEnum("AippInputFormat", {"YUV420SP_U8": 0, "XRGB8888_U8": 1, "RGB888_U8": 4, "YUV400_U8": 9})
BlockMode = IntEnum(
    "BlockMode",
    "BLOCK_MODE_NORMAL BLOCK_MODE_MATRIX BLOCK_MODE_VECTOR BLOCK_MODE_SMALL_CHANNEL BLOCK_MODE_DEPTHWISE",
    start=0,
)
CacheRwMode = IntEnum("CacheRwMode", "READ WRITE RW")
DataFormat = IntEnum("DataFormat", "ND NZ NCHW NC1HWC0 NHWC", start=0)
DeqScale = IntEnum("DeqScale", "DEQ_NONE DEQ VDEQ DEQ8 VDEQ8 DEQ16 VDEQ16", start=0)
Hardware = IntEnum("Hardware", "GM UB L1 L0A L0B L0C BIAS FIXBUF MAX", start=0)
MemDsbT = IntEnum("MemDsbT", "ALL DDR UB SEQ", start=0)
pad_t = IntEnum(
    "pad_t", "PAD_NONE PAD_MODE1 PAD_MODE2 PAD_MODE3 PAD_MODE4 PAD_MODE5 PAD_MODE6 PAD_MODE7 PAD_MODE8", start=0
)

__all__ = ["AippInputFormat", "BlockMode", "CacheRwMode", "DataFormat", "DeqScale", "Hardware", "MemDsbT", "pad_t"]
