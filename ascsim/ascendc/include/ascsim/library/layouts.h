// Routines that fill a tensor, mask it, or change its layout.
#pragma once

#include "ascsim/library/operands.h"

#define ASCSIM_MASKING(Name)                                                                                    \
    struct Name {                                                                                               \
        void put_into(ascsim::Message& message) const { message.record(firstAxis, srcLastAxis, maskLastAxis); } \
        uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;                                              \
    };

#define ASCSIM_FILL(Name)                                                                \
    template <class T>                                                                   \
    void Name(const GlobalTensor<T>& dst, uint64_t count, std::common_type_t<T> value) { \
        ascsim::call("fill_gm", dst, count, value);                                      \
    }

#define ASCSIM_ARANGE(Name)                                                                                        \
    template <class T>                                                                                             \
    void Name(const LocalTensor<T>& dst, std::common_type_t<T> first, std::common_type_t<T> step, int32_t count) { \
        ascsim::call("arange", dst, ascsim::Scalar<T>{first}, step, count);                                        \
    }

#define ASCSIM_SELECT_BY_BYTES(Name)                                                                    \
    template <class T, class U, bool REUSES_MASK = true>                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, std::common_type_t<T> scalar,       \
              const LocalTensor<U>& mask, const LocalTensor<uint8_t>& scratch,                          \
              const SelectWithBytesMaskShapeInfo& shape) {                                              \
        ascsim::call("select_by_bytes", dst, src, ascsim::Scalar<T>{scalar}, mask, shape,               \
                     ascsim::group(src.GetSize(), false, REUSES_MASK), ascsim::GivenScratch{&scratch}); \
    }                                                                                                   \
    template <class T, class U, bool REUSES_MASK = true>                                                \
    void Name(const LocalTensor<T>& dst, std::common_type_t<T> scalar, const LocalTensor<T>& src,       \
              const LocalTensor<U>& mask, const LocalTensor<uint8_t>& scratch,                          \
              const SelectWithBytesMaskShapeInfo& shape) {                                              \
        ascsim::call("select_by_bytes", dst, src, ascsim::Scalar<T>{scalar}, mask, shape,               \
                     ascsim::group(src.GetSize(), true, REUSES_MASK), ascsim::GivenScratch{&scratch});  \
    }

#define ASCSIM_LAYOUTS(SCRATCH, ...)                                                                                   \
    template <class T, bool HOLDS_ZERO = false, uint32_t MODE = 0>                                                     \
    void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,               \
                 __VA_ARGS__ float keep, const DropOutShapeInfo& shape) {                                              \
        ascsim::call("drop_out", ascsim::group(dst, src, mask), ascsim::Scalar<float>{keep}, shape, MODE, HOLDS_ZERO,  \
                     SCRATCH);                                                                                         \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& pads,                              \
             __VA_ARGS__ const PadTiling& tiling) {                                                                    \
        ascsim::call("pad_rows", dst, ascsim::group(src, tiling.srcHeight, tiling.srcOriWidth, tiling.srcWidth),       \
                     pads.leftPad, pads.rightPad, pads.padValue);                                                      \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& pads,                          \
               __VA_ARGS__ const UnPadTiling& tiling) {                                                                \
        ascsim::call("unpad_rows", dst,                                                                                \
                     ascsim::group(src, tiling.srcHeight, int64_t(tiling.srcWidth) - pads.rightPad, tiling.srcWidth)); \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ TransposeType kind,               \
                   const ConfusionTransposeTiling& tiling) {                                                           \
        ascsim::call("transpose_by_tiling", dst, src, kind, tiling);                                                   \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void ConfusionTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ TransposeType kind,      \
                            const ConfusionTransposeTiling& tiling) {                                                  \
        Transpose(dst, src, kind, tiling);                                                                             \
    }

namespace AscendC {

constexpr uint32_t DROPOUT_MODE_BYTE_MISALIGN = 1, DROPOUT_MODE_BYTE_ALIGN = 2;
constexpr uint32_t DROPOUT_MODE_BIT_ALIGN = 3, DROPOUT_MODE_BIT_MISALIGN = 4;

ASCSIM_MASKING(SelectWithBytesMaskShapeInfo)
ASCSIM_MASKING(DropOutShapeInfo)

struct PadParams {
    PadParams() {}
    PadParams(uint16_t left, uint16_t right, int32_t value) : leftPad(left), rightPad(right), padValue(value) {}

    uint16_t leftPad = 0, rightPad = 0;
    int32_t padValue = 0;
};

// As in the library, only the right pad counts.
struct UnPadParams {
    UnPadParams() {}
    UnPadParams(uint16_t left, uint16_t right) : leftPad(left), rightPad(right) {}

    uint16_t leftPad = 0, rightPad = 0;
};

template <class T>
void DropOutBitModeInit(const LocalTensor<T>& scratch) {
    const auto bytes = scratch.template ReinterpretCast<uint8_t>();
    ascsim::call("hold_zero", ascsim::GivenScratch{&bytes});
}

inline void DropOutBitModeInit() { ascsim::call("hold_zero", ascsim::GivenScratch{}); }

template <class T>
void InitOutput(GlobalTensor<T> dst, uint32_t count, std::common_type_t<T> value = 0) {
    ascsim::call("fill_gm", dst, count, value, true);
}

ASCSIM_FILL(Fill)
ASCSIM_FILL(InitGlobalMemory)
ASCSIM_ARANGE(Arange)
ASCSIM_ARANGE(ArithProgression)
ASCSIM_SELECT_BY_BYTES(Select)
ASCSIM_SELECT_BY_BYTES(SelectWithBytesMask)
ASCSIM_WITH_AND_WITHOUT_SCRATCH(ASCSIM_LAYOUTS)

}  // namespace AscendC
