// Constants and small enumerations. Those that the recorder reads are generated from its own.
#pragma once

#include "ascsim/block_sizes.h"
#include "ascsim/prelude.h"

#if !defined(K_MAX_SHAPE_DIM)
#define K_MAX_SHAPE_DIM 8
#endif

namespace AscendC {

using QuePosition = TPosition;
using TEventID = int8_t;
using TBufHandle = uint8_t*;
using TTagType = int32_t;

using int4b_t = ascsim::Int4;
using fp8_e4m3fn_t = float8_e4m3_t;
using fp8_e5m2_t = float8_e5m2_t;
using fp4x2_e2m1_t = float4_e2m1x2_t;
using fp4x2_e1m2_t = float4_e1m2x2_t;
using mx_fp8_e4m3_t = ascsim::Opaque<ascsim::DType::mxfp8, 1>;
using mx_fp8_e5m2_t = ascsim::Opaque<ascsim::DType::none, 4>;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class MaskMode : uint8_t { NORMAL, COUNTER };
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL,
    BLOCK_MODE_MATRIX,
    BLOCK_MODE_VECTOR,
    BLOCK_MODE_SMALL_CHANNEL,
    BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };
enum class PaddingMode : uint8_t { Normal, Compact };
enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };
enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

// The host's pass over a program sees the figures of its chip too.
#if ASCSIM_ARCH == 2002
constexpr uint32_t TOTAL_UB_SIZE = 256 << 10, TOTAL_L1_SIZE = 1024 << 10, TOTAL_L0C_SIZE = 256 << 10;
constexpr uint32_t TMP_UB_OFFSET = 248 << 10;
constexpr size_t RESERVED_WORKSPACE = 2 << 20;
#elif ASCSIM_ARCH == 3510
constexpr uint32_t TOTAL_UB_SIZE = 248 << 10, TOTAL_L1_SIZE = 512 << 10, TOTAL_L0C_SIZE = 256 << 10;
constexpr uint32_t TMP_UB_OFFSET = 248 << 10, VECTOR_REG_WIDTH = 256, ONE_BLOCK_SIZE = 32;
constexpr size_t RESERVED_WORKSPACE = 16 << 20;
#else
constexpr uint32_t TOTAL_UB_SIZE = 192 << 10, TOTAL_L1_SIZE = (512 << 10) - 128, TOTAL_L0C_SIZE = 128 << 10;
constexpr uint32_t TMP_UB_OFFSET = 184 << 10;
constexpr size_t RESERVED_WORKSPACE = 16 << 20;
#endif

#if ASCSIM_ARCH == 3510
using fp8_e8m0_t = float8_e8m0_t;
#else
using fp8_e8m0_t = uint8_t;
#endif

constexpr uint32_t TOTAL_L0A_SIZE = 64 << 10, TOTAL_L0B_SIZE = 64 << 10, TMP_UB_SIZE = 8 << 10, CACHE_LINE_SIZE = 64;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = TMP_UB_OFFSET;

constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256, MAX_REPEAT_TIMES = 255, ONE_BYTE_BIT_SIZE = 8, HALF_FACTOR = 2;
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_C0_SIZE = 32, DEFAULT_BLOCK_SIZE = 256;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8, ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint32_t HALF_REPEAT_SIZE = 128, FLOAT_REPEAT_SIZE = 64, BRCB_BROADCAST_NUMBER = 8;
constexpr int32_t BYTE_PER_FRACTAL = 512, NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr int32_t K_MAX_DIM = 8;
constexpr uint8_t PAD_SIZE = 4, MRG_SORT_ELEMENT_LEN = 4;
constexpr uint32_t F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000, F32_NAN = 0x7fc00000;
constexpr uint64_t FULL_MASK = ~uint64_t(0), MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {};
constexpr uint32_t EIGHT = 8, SIXTEEN = 16;  // from inside the vendor's TopK
constexpr TEventID INVALID_TEVENTID = -1;

}  // namespace AscendC

using AscendC::fp4x2_e1m2_t;
using AscendC::fp4x2_e2m1_t;
using AscendC::fp8_e4m3fn_t;
using AscendC::fp8_e5m2_t;
using AscendC::fp8_e8m0_t;
using AscendC::int4b_t;
