// How much scratch the routines between floats and narrow integers take. library/quantisation/sizes.py has the figures.
#pragma once

#include "ascsim/library/formula_sizes.h"

namespace ascsim {

inline Sizes antiquant_sizes(const ge::Shape& src, const ge::Shape& scale, bool is_transposed, ge::DataType target) {
    return {"antiquant_sizes",
            {elements_of(src), src.GetDim(0), elements_of(scale), is_transposed, target == ge::DT_FLOAT16}};
}

}  // namespace ascsim

#define ASCSIM_QUANT_SIZES(Name)                                                                              \
    inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& most, uint32_t& least) { \
        ascsim::Sizes("quant_sizes", {ascsim::elements_of(shape)}).bounds(most, least);                       \
    }                                                                                                         \
    inline void Get##Name##TmpBufferFactorSize(uint32_t& liveTensors, uint32_t& extraBytes) {                 \
        ascsim::Sizes("quant_sizes", {0}).factors(liveTensors, extraBytes);                                   \
    }

#define ASCSIM_DEQUANT_SIZES(Name)                                                                                    \
    inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, uint32_t, uint32_t& most, uint32_t& least) {         \
        ascsim::Sizes("dequant_sizes", shape.GetDims()).bounds(most, least);                                          \
    }                                                                                                                 \
    inline void Get##Name##TmpBufferFactorSize(const ge::Shape& shape, uint32_t& liveTensors, uint32_t& extraBytes) { \
        ascsim::Sizes("dequant_sizes", shape.GetDims()).factors(liveTensors, extraBytes);                             \
    }

#define ASCSIM_ANTIQUANT_CASE \
    const ge::Shape &src, const ge::Shape &scale, bool isTransposed, ge::DataType, ge::DataType target

namespace AscendC {

ASCSIM_QUANT_SIZES(AscendQuant)
ASCSIM_QUANT_SIZES(Quantize)
ASCSIM_DEQUANT_SIZES(AscendDequant)
ASCSIM_DEQUANT_SIZES(Dequantize)

inline uint32_t GetAscendAntiQuantMaxTmpSize(ASCSIM_ANTIQUANT_CASE) {
    return ascsim::antiquant_sizes(src, scale, isTransposed, target).most();
}

inline uint32_t GetAscendAntiQuantMinTmpSize(ASCSIM_ANTIQUANT_CASE) {
    return ascsim::antiquant_sizes(src, scale, isTransposed, target).least();
}

inline void GetAscendAntiQuantMaxMinTmpSize(ASCSIM_ANTIQUANT_CASE, uint32_t& most, uint32_t& least) {
    ascsim::antiquant_sizes(src, scale, isTransposed, target).bounds(most, least);
}

inline void GetAscendAntiQuantTmpBufferFactorSize(ASCSIM_ANTIQUANT_CASE, uint32_t& liveTensors, uint32_t& extraBytes) {
    ascsim::antiquant_sizes(src, scale, isTransposed, target).factors(liveTensors, extraBytes);
}

// The 950's own takes no scratch.
inline void GetAntiQuantizeMaxMinTmpSize(const ge::Shape&, const ge::Shape&, bool, ge::DataType, ge::DataType,
                                         uint32_t& most, uint32_t& least) {
    most = least = 0;
}

inline void GetAntiQuantizeTmpBufferFactorSize(const ge::Shape&, const ge::Shape&, ge::DataType, ge::DataType,
                                               uint32_t& liveTensors, uint32_t& extraBytes) {
    liveTensors = extraBytes = 0;
}

}  // namespace AscendC
