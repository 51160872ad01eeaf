// The compiler's common intrinsics, on raw pointers. Each is the call of the basic API that does the same.
#pragma once

#include "ascsim/comparisons.h"
#include "ascsim/cube.h"
#include "ascsim/reductions.h"
#include "ascsim/shuffles.h"
#include "ascsim/sync.h"
#include "ascsim/system.h"

namespace ascsim {

// `position` is for a bare address.
template <class T>
AscendC::LocalTensor<T> tensor_at(const T* pointer, AscendC::TPosition position = AscendC::TPosition::VECCALC) {
    const Local place = local_at(pointer, dtype_of<T>, uint32_t(position));
    return AscendC::LocalTensor<T>(address_in({uint64_t(place.buffer) << 32 | place.address, 0}, position));
}

template <class T>
AscendC::GlobalTensor<T> global_at(const T* pointer) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(const_cast<T*>(pointer));
    return tensor;
}

// The elements that a copy moves, if its pointer does not say.
template <class T, class Otherwise = uint8_t>
using Moved =
    std::conditional_t<sizeof(std::conditional_t<std::is_void_v<T>, char[3], T>) == sizeof(Otherwise), T, Otherwise>;

}  // namespace ascsim

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };
enum addr_cal_mode_t { inc, dec };

constexpr uint64_t get_imm(uint64_t address) { return ascsim::ON_CHIP_WINDOW + address; }
inline int64_t clz(uint64_t value) { return AscendC::CountLeadingZero(value); }
inline void icache_preload(int64_t length) { AscendC::ICachePreLoad(length); }
inline void trap() { AscendC::Trap(); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<float>(high, low); }
inline void set_atomic_none() { AscendC::SetAtomicNone(); }
inline void set_padding(uint64_t bits) { AscendC::SetLoadDataPaddingValue(bits); }
inline void set_mov_pad_val(uint64_t bits) { ascsim::call("set_mov_pad_val", int64_t(bits)); }
inline int64_t get_rsvd_cnt() { return ascsim::ask_value<uint64_t>("get_rsvd_cnt"); }
inline void set_deqscale(half scale) { AscendC::SetDeqScale(scale); }
template <class Word, std::enable_if_t<std::is_integral_v<Word>, int> = 0>
void set_deqscale(Word) {
    ascsim::call("lacks", ascsim::Text{"set_deqscale with a packed word"});
}
inline void set_nd_para(uint64_t word) { AscendC::SetFixpipeNz2ndFlag(word, word >> 16, word >> 32 & 0xffff); }
inline void set_ffts_base_addr(uint64_t address) { AscendC::SetSyncBaseAddr(address); }
inline void wait_flag_dev(int64_t id) { AscendC::CrossCoreWaitFlag(id); }
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t word) {
    ascsim::call("set_across", word >> 8 & 15, word >> 4 & 3, pipe);
}

// Some intrinsics take wider strides than UnaryRepeatParams holds, so these go to the recorder whole.
#define ASCSIM_UNARY_STRIDES uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat, uint16_t srcRepeat
#define ASCSIM_UNARY_SPAN                                               \
    ascsim::Repeated<uint16_t[4]> {                                     \
        0, repeats, false, { dstBlock, srcBlock, dstRepeat, srcRepeat } \
    }
#define ASCSIM_BINARY_STRIDES \
    uint8_t dstBlock, uint8_t src0Block, uint8_t src1Block, uint8_t dstRepeat, uint8_t src0Repeat, uint8_t src1Repeat
#define ASCSIM_BINARY_RECORD \
    AscendC::BinaryRepeatParams(dstBlock, src0Block, src1Block, dstRepeat, src0Repeat, src1Repeat)

#define ASCSIM_RAW_UNARY(name, op, ...)                                                                     \
    template <class T, class U>                                                                             \
    void name(T* dst, U* src, int64_t repeats, ASCSIM_UNARY_STRIDES) {                                      \
        ascsim::call(op, ASCSIM_UNARY_SPAN, ascsim::tensor_at(dst), ascsim::tensor_at(src), ##__VA_ARGS__); \
    }

#define ASCSIM_RAW_WITH_SCALAR(name, op, ...)                                                              \
    template <class T, class U>                                                                            \
    void name(T* dst, U* src, ascsim::Given<U> scalar, int64_t repeats, ASCSIM_UNARY_STRIDES) {            \
        ascsim::call(op, ASCSIM_UNARY_SPAN, ##__VA_ARGS__, ascsim::tensor_at(dst), ascsim::tensor_at(src), \
                     ascsim::Scalar<U>{scalar});                                                           \
    }

#define ASCSIM_RAW_BINARY(name, op, ...)                                                         \
    template <class T, class U>                                                                  \
    void name(T* dst, U* src0, U* src1, int64_t repeats, ASCSIM_BINARY_STRIDES) {                \
        ascsim::call(op, ascsim::Binary{0, repeats, false, ASCSIM_BINARY_RECORD}, ##__VA_ARGS__, \
                     ascsim::tensor_at(dst), ascsim::tensor_at(src0), ascsim::tensor_at(src1));  \
    }

#define ASCSIM_RAW_COMPARISONS(suffix, MODE)                                                                    \
    ASCSIM_RAW_BINARY(vcmpv_##suffix, "compare", AscendC::CMPMODE::MODE)                                        \
    ASCSIM_RAW_WITH_SCALAR(vcmpvs_##suffix, "compare_scalar", AscendC::CMPMODE::MODE)                           \
    template <class T>                                                                                          \
    void vcmp_##suffix(T* src0, T* src1, int64_t /* repeats */, ASCSIM_BINARY_STRIDES) {                        \
        AscendC::Compare<T, false>(ascsim::tensor_at(src0), ascsim::tensor_at(src1), AscendC::CMPMODE::MODE, 0, \
                                   ASCSIM_BINARY_RECORD);                                                       \
    }

// A letter after the pair of types is the rounding mode.
#define ASCSIM_RAW_CASTS(pair)                                                \
    ASCSIM_RAW_UNARY(vconv_##pair, "cast", AscendC::RoundMode::CAST_NONE)     \
    ASCSIM_RAW_UNARY(vconv_##pair##r, "cast", AscendC::RoundMode::CAST_RINT)  \
    ASCSIM_RAW_UNARY(vconv_##pair##a, "cast", AscendC::RoundMode::CAST_ROUND) \
    ASCSIM_RAW_UNARY(vconv_##pair##f, "cast", AscendC::RoundMode::CAST_FLOOR) \
    ASCSIM_RAW_UNARY(vconv_##pair##c, "cast", AscendC::RoundMode::CAST_CEIL)  \
    ASCSIM_RAW_UNARY(vconv_##pair##z, "cast", AscendC::RoundMode::CAST_TRUNC)

#define ASCSIM_RAW_REDUCTION(name, op, USUAL)                                                                       \
    template <class T>                                                                                              \
    void name(T* dst, T* src, int64_t repeats, int64_t dstStride, int64_t blockStride, int64_t repeatStride,        \
              Order_t order = USUAL) {                                                                              \
        ascsim::call(op, ascsim::tensor_at(dst), ascsim::tensor_at(src), 0, repeats, false, dstStride, blockStride, \
                     repeatStride, order);                                                                          \
    }

ASCSIM_RAW_UNARY(vabs, "abs")
ASCSIM_RAW_UNARY(vexp, "exp")
ASCSIM_RAW_UNARY(vln, "ln")
ASCSIM_RAW_UNARY(vnot, "bitwise_not")
ASCSIM_RAW_UNARY(vrec, "reciprocal")
ASCSIM_RAW_UNARY(vrelu, "relu")
ASCSIM_RAW_UNARY(vrsqrt, "rsqrt")
ASCSIM_RAW_UNARY(vsqrt, "sqrt")
ASCSIM_RAW_UNARY(vconv_f322f16o, "cast", AscendC::RoundMode::CAST_ODD)
ASCSIM_RAW_UNARY(vconv_deq, "cast", AscendC::RoundMode::CAST_NONE)
ASCSIM_RAW_WITH_SCALAR(vadds, "adds")
ASCSIM_RAW_WITH_SCALAR(vaxpy, "axpy")
ASCSIM_RAW_WITH_SCALAR(vlrelu, "leaky_relu")
ASCSIM_RAW_WITH_SCALAR(vmaxs, "maxs")
ASCSIM_RAW_WITH_SCALAR(vmins, "mins")
ASCSIM_RAW_WITH_SCALAR(vmuls, "muls")
ASCSIM_RAW_BINARY(vadd, "add")
ASCSIM_RAW_BINARY(vaddrelu, "add_relu")
ASCSIM_RAW_BINARY(vand, "bitwise_and")
ASCSIM_RAW_BINARY(vdiv, "div")
ASCSIM_RAW_BINARY(vmadd, "fused_mul_add")
ASCSIM_RAW_BINARY(vmaddrelu, "fused_mul_add_relu")
ASCSIM_RAW_BINARY(vmax, "max")
ASCSIM_RAW_BINARY(vmin, "min")
ASCSIM_RAW_BINARY(vmla, "mul_add_dst")
ASCSIM_RAW_BINARY(vmul, "mul")
ASCSIM_RAW_BINARY(vor, "bitwise_or")
ASCSIM_RAW_BINARY(vsub, "sub")
ASCSIM_RAW_BINARY(vsubrelu, "sub_relu")
ASCSIM_RAW_COMPARISONS(eq, EQ)
ASCSIM_RAW_COMPARISONS(ge, GE)
ASCSIM_RAW_COMPARISONS(gt, GT)
ASCSIM_RAW_COMPARISONS(le, LE)
ASCSIM_RAW_COMPARISONS(lt, LT)
ASCSIM_RAW_COMPARISONS(ne, NE)
ASCSIM_RAW_CASTS(bf162f32)
ASCSIM_RAW_CASTS(bf162s32)
ASCSIM_RAW_CASTS(f162f32)
ASCSIM_RAW_CASTS(f162s8)
ASCSIM_RAW_CASTS(f162s16)
ASCSIM_RAW_CASTS(f162s32)
ASCSIM_RAW_CASTS(f162u8)
ASCSIM_RAW_CASTS(f322bf16)
ASCSIM_RAW_CASTS(f322f16)
ASCSIM_RAW_CASTS(f322f32)
ASCSIM_RAW_CASTS(f322s16)
ASCSIM_RAW_CASTS(f322s32)
ASCSIM_RAW_CASTS(s82f16)
ASCSIM_RAW_CASTS(s162f16)
ASCSIM_RAW_CASTS(s162f32)
ASCSIM_RAW_CASTS(s322f32)
ASCSIM_RAW_CASTS(u82f16)
ASCSIM_RAW_REDUCTION(vcmax, "whole_reduce_max", VALUE_INDEX)
ASCSIM_RAW_REDUCTION(vcmin, "whole_reduce_min", VALUE_INDEX)
ASCSIM_RAW_REDUCTION(vcgadd, "block_reduce_sum", ONLY_VALUE)
ASCSIM_RAW_REDUCTION(vcgmax, "block_reduce_max", ONLY_VALUE)
ASCSIM_RAW_REDUCTION(vcgmin, "block_reduce_min", ONLY_VALUE)
ASCSIM_RAW_REDUCTION(vcpadd, "pair_reduce_sum", ONLY_VALUE)

template <class T>
void vcadd(T* dst, T* src, int64_t repeats, int64_t dstStride, int64_t blockStride, int64_t repeatStride,
           bool toRegister = false) {
    if (toRegister) ascsim::call("lacks", ascsim::Text{"vcadd into the accumulator"});
    AscendC::WholeReduceSum<T, false>(ascsim::tensor_at(dst), ascsim::tensor_at(src), 0, repeats, dstStride,
                                      blockStride, repeatStride);
}

template <class T>
void vector_dup(T* dst, ascsim::Given<T> scalar, int64_t repeats, int64_t dstBlock, int64_t, int64_t dstRepeat,
                int64_t) {
    AscendC::Duplicate<T, false>(ascsim::tensor_at(dst), scalar, 0, repeats, dstBlock, dstRepeat);
}

template <class T>
void vbrcb(T* dst, T* src, uint16_t dstBlock, uint16_t dstRepeat, int64_t repeats) {
    AscendC::Brcb(ascsim::tensor_at(dst), ascsim::tensor_at(src), repeats, {dstBlock, dstRepeat});
}

template <class T>
void vshl(T* dst, T* src, int64_t places, int64_t repeats, ASCSIM_UNARY_STRIDES) {
    ascsim::call("shift_left", ASCSIM_UNARY_SPAN, ascsim::tensor_at(dst), ascsim::tensor_at(src), places, false);
}

template <class T>
void vshr(T* dst, T* src, int64_t places, int64_t repeats, ASCSIM_UNARY_STRIDES, bool rounds = false) {
    ascsim::call("shift_right", ASCSIM_UNARY_SPAN, ascsim::tensor_at(dst), ascsim::tensor_at(src), places, rounds);
}

template <class T>
void vcopy(T* dst, T* src, int64_t repeats, ASCSIM_UNARY_STRIDES) {
    ascsim::call("copy", ASCSIM_UNARY_SPAN, ascsim::tensor_at(dst), ascsim::tensor_at(src));
}

template <class T>
void vtranspose(T* dst, T* src) {
    AscendC::Transpose(ascsim::tensor_at(dst), ascsim::tensor_at(src));
}

// The offsets count from `base`, an address in UB.
template <class T>
void vgather(T* dst, uint32_t* offsets, uint32_t base, uint16_t dstRepeat, int64_t repeats) {
    ascsim::call("vgather", ascsim::tensor_at(dst), ascsim::tensor_at(offsets), ascsim::tensor_at((T*)get_imm(base)),
                 dstRepeat, repeats);
}

// With pattern 0, `bits` say which elements to keep.
template <class T>
void vreducev2(T* dst, T* src, T* bits, uint16_t repeats, uint8_t srcBlock, uint8_t pattern, uint16_t srcRepeat,
               uint8_t bitsRepeat) {
    const AscendC::GatherMaskParams params(srcBlock, repeats, srcRepeat, bitsRepeat);
    const auto target = ascsim::tensor_at(dst), source = ascsim::tensor_at(src);
    if (pattern)
        ascsim::ask("vreducev2", target, source, pattern, params);
    else
        ascsim::ask("vreducev2", target, source, ascsim::tensor_at(bits), params);
}

template <class T>
void set_cmpmask(T* src) {
    AscendC::SetCmpMask(ascsim::tensor_at(static_cast<ascsim::Moved<T>*>(static_cast<void*>(src))));
}

// In mode 1, the second source is the bits.
template <class T, class U>
void vsel(T* dst, T* src0, U* src1, int64_t repeats, ASCSIM_BINARY_STRIDES, uint8_t mode = 0) {
    const auto target = ascsim::tensor_at(dst), first = ascsim::tensor_at(src0);
    if (mode == 1)
        return AscendC::Select(target, ascsim::tensor_at((uint8_t*)src1), first, repeats, ASCSIM_BINARY_RECORD);
    ascsim::call("select_by_register", repeats, ASCSIM_BINARY_RECORD, mode, target, first, ascsim::tensor_at((T*)src1));
}

#define ASCSIM_IN_GM(pointer) ascsim::global_at(pointer)
#define ASCSIM_IN_UB(pointer) ascsim::tensor_at(pointer)
#define ASCSIM_IN_L1(pointer) ascsim::tensor_at(pointer, AscendC::TPosition::A1)
#define ASCSIM_IN_L0A(pointer) ascsim::tensor_at(pointer, AscendC::TPosition::A2)
#define ASCSIM_IN_L0B(pointer) ascsim::tensor_at(pointer, AscendC::TPosition::B2)
#define ASCSIM_IN_L0C(pointer) ascsim::tensor_at(pointer, AscendC::TPosition::CO1)

#define ASCSIM_RAW_COPY(name, TO, FROM)                                                                      \
    template <class T>                                                                                       \
    void name(T* dst, const void* src, uint8_t /* sid */, uint16_t bursts, uint16_t blocks, uint16_t srcGap, \
              uint16_t dstGap, pad_t = PAD_NONE) {                                                           \
        using Element = std::conditional_t<std::is_void_v<T>, uint8_t, T>;                                   \
        AscendC::DataCopy(ASCSIM_IN_##TO((Element*)dst), ASCSIM_IN_##FROM((Element*)src),                    \
                          AscendC::DataCopyParams(bursts, blocks, srcGap, dstGap));                          \
    }

ASCSIM_RAW_COPY(copy_gm_to_ubuf, UB, GM)
ASCSIM_RAW_COPY(copy_ubuf_to_gm, GM, UB)
ASCSIM_RAW_COPY(copy_ubuf_to_ubuf, UB, UB)
ASCSIM_RAW_COPY(copy_gm_to_cbuf, L1, GM)

#define ASCSIM_PADDED_FIELDS \
    uint8_t /* sid */, uint16_t bursts, uint32_t bytes, uint8_t left, uint8_t right, uint32_t srcGap, uint32_t dstGap

#define ASCSIM_RAW_COPIES(width, nd2nz, Bits)                                                                         \
    template <class T>                                                                                                \
    void copy_gm_to_ubuf_align_##width(T* dst, const void* src, ASCSIM_PADDED_FIELDS) {                               \
        using Element = ascsim::Moved<T, Bits>;                                                                       \
        AscendC::DataCopyPad(ASCSIM_IN_UB((Element*)dst), ASCSIM_IN_GM((Element*)src),                                \
                             {bursts, bytes, srcGap, dstGap, 0}, {false, left, right, {}});                           \
    }                                                                                                                 \
    template <class T>                                                                                                \
    void copy_ubuf_to_gm_align_##width(T* dst, const void* src, ASCSIM_PADDED_FIELDS) {                               \
        using Element = ascsim::Moved<T, Bits>;                                                                       \
        static_cast<void>(left + right);                                                                              \
        AscendC::DataCopyPad(ASCSIM_IN_GM((Element*)dst), ASCSIM_IN_UB((Element*)src),                                \
                             AscendC::DataCopyExtParams(bursts, bytes, srcGap, dstGap, 0));                           \
    }                                                                                                                 \
    template <class T, class... Fields>                                                                               \
    void copy_gm_to_cbuf_multi_nd2nz_##nd2nz(T* dst, const void* src, uint8_t /* sid */, Fields... fields) {          \
        using Element = ascsim::Moved<T, Bits>;                                                                       \
        AscendC::DataCopy(ASCSIM_IN_L1((Element*)dst), ASCSIM_IN_GM((Element*)src), AscendC::Nd2NzParams(fields...)); \
    }

ASCSIM_RAW_COPIES(b8, b8, uint8_t)
ASCSIM_RAW_COPIES(b16, b16, uint16_t)
ASCSIM_RAW_COPIES(b32, b32s, uint32_t)

#define ASCSIM_RAW_LOADS(name, TO)                                                                                \
    template <class T>                                                                                            \
    void name(T* dst, T* src, uint16_t first, uint8_t repeats, uint16_t srcStride, uint16_t dstGap, uint8_t sid,  \
              bool transposes, addr_cal_mode_t mode) {                                                            \
        AscendC::LoadData(ASCSIM_IN_##TO(dst), ASCSIM_IN_L1(src),                                                 \
                          AscendC::LoadData2DParams(first, repeats, srcStride, sid, dstGap, transposes, mode));   \
    }                                                                                                             \
    template <class T>                                                                                            \
    void name##_transpose(T* dst, T* src, uint16_t first, uint8_t repeats, uint16_t srcStride, uint16_t dstGap,   \
                          bool descends, uint16_t fractalGap) {                                                   \
        const AscendC::LoadData2dTransposeParams params(first, repeats, srcStride, dstGap, fractalGap, descends); \
        AscendC::LoadDataWithTranspose(ASCSIM_IN_##TO(dst), ASCSIM_IN_L1(src), params);                           \
    }

ASCSIM_RAW_LOADS(load_cbuf_to_ca, L0A)
ASCSIM_RAW_LOADS(load_cbuf_to_cb, L0B)

template <class T, class U>
void mad(T* dst, U* a, U* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unitFlag, bool alignsK, bool fromTable,
         bool fromZero) {
    AscendC::MmadParams params(m, n, k, unitFlag, fromTable, fromZero);
    params.kDirectionAlign = alignsK;
    AscendC::Mmad(ASCSIM_IN_L0C(dst), ASCSIM_IN_L0A(a), ASCSIM_IN_L0B(b), params);
}

template <class T, class U>
void copy_matrix_cc_to_gm(T* dst, U* src, uint8_t /* sid */, uint16_t n, uint16_t m, uint32_t dstStride,
                          uint16_t srcStride, uint8_t unitFlag, QuantMode_t quant, uint8_t relu, bool splitsChannels,
                          bool toRows) {
    AscendC::DataCopyCO12DstParams params(n, m, dstStride, srcStride, quant, relu, splitsChannels, toRows);
    params.unitFlag = unitFlag;
    AscendC::DataCopy(ASCSIM_IN_GM(dst), ASCSIM_IN_L0C(src), params);
}
