// How much scratch the routines that work lane by lane take. library/formulas/sizes.py has the figures.
#pragma once

#include "ascsim/library/formula_configs.h"
#include "graph/tensor.h"
#include "tiling/platform/platform_ascendc.h"

namespace ascsim {

class Sizes {
public:
    Sizes(const char* service, const Numbers& request) : numbers_(serve(service, request)) {}

    uint32_t most() const { return numbers_[0]; }
    uint32_t least() const { return numbers_[1]; }

    void bounds(uint32_t& most, uint32_t& least) const {
        most = this->most();
        least = this->least();
    }

    void factors(uint32_t& live_tensors, uint32_t& extra_bytes) const {
        live_tensors = numbers_[2];
        extra_bytes = numbers_[3];
    }

private:
    Numbers numbers_;
};

inline int64_t elements_of(const ge::Shape& shape) {
    int64_t count = 1;
    for (const int64_t size : shape.GetDims()) count *= size;
    return count;
}

}  // namespace ascsim

#define ASCSIM_SIZES_NUMBER(Name, NUMBER)                                                                \
    inline ascsim::Sizes ascsim_sizes_of_##Name(uint32_t typeSize, const ge::Shape& shape = ge::Shape(), \
                                                bool reusesSource = false) {                             \
        return {"formula_sizes", {NUMBER, ascsim::elements_of(shape), typeSize, reusesSource}};          \
    }

#define ASCSIM_BOUNDS(Call, Name)                                                                                     \
    inline void Call(const ge::Shape& shape, uint32_t typeSize, bool reusesSource, uint32_t& most, uint32_t& least) { \
        ascsim_sizes_of_##Name(typeSize, shape, reusesSource).bounds(most, least);                                    \
    }

#define ASCSIM_FACTORS(Name)                                                                                     \
    inline void Get##Name##TmpBufferFactorSize(uint32_t typeSize, uint32_t& liveTensors, uint32_t& extraBytes) { \
        ascsim_sizes_of_##Name(typeSize).factors(liveTensors, extraBytes);                                       \
    }

#define ASCSIM_USUAL_SIZES(Name, NUMBER)          \
    ASCSIM_BOUNDS(Get##Name##MaxMinTmpSize, Name) \
    ASCSIM_FACTORS(Name)

// With a config they are the 950's, whose polynomial works in registers.
#define ASCSIM_SIZES_OF_SINE(Name)                                                                                    \
    inline void Get##Name##MaxMinTmpSize(const Name##Config& config, const ge::Shape& shape, uint32_t typeSize, bool, \
                                         uint32_t& most, uint32_t& least) {                                           \
        ascsim::Sizes("sine_sizes", {ascsim::elements_of(shape), typeSize, int(config.algo)}).bounds(most, least);    \
    }                                                                                                                 \
    inline void Get##Name##TmpBufferFactorSize(const Name##Config& config, uint32_t typeSize, uint32_t& liveTensors,  \
                                               uint32_t& extraBytes) {                                                \
        ascsim::Sizes("sine_sizes", {0, typeSize, int(config.algo)}).factors(liveTensors, extraBytes);                \
    }

// Of the routines that only the 950 has, which work in registers.
#define ASCSIM_NO_SIZES(Name)                                                                                        \
    inline void Get##Name##MaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape&, uint32_t, bool, \
                                         uint32_t& most, uint32_t& least) {                                          \
        most = least = 0;                                                                                            \
    }                                                                                                                \
    inline void Get##Name##TmpBufferFactorSize(const platform_ascendc::PlatformAscendC&, uint32_t,                   \
                                               uint32_t& liveTensors, uint32_t& extraBytes) {                        \
        liveTensors = extraBytes = 0;                                                                                \
    }

namespace AscendC {

#include "ascsim/generated/formula_sizes.h"
#include "ascsim/generated/sizes_of_950.h"

ASCSIM_BOUNDS(GetSiluTmpSize, Silu)
ASCSIM_BOUNDS(GetSwishTmpSize, Swish)
ASCSIM_FACTORS(Exp)
ASCSIM_FACTORS(SwiGLU)
ASCSIM_SIZES_OF_SINE(Sin)
ASCSIM_SIZES_OF_SINE(Cos)

inline bool GetExpMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, bool reusesSource, uint32_t& most,
                                uint32_t& least) {
    ascsim_sizes_of_Exp(typeSize, shape, reusesSource).bounds(most, least);
    return true;
}

inline void GetSwiGLUMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t& most, uint32_t& least, bool) {
    ascsim_sizes_of_SwiGLU(typeSize, shape).bounds(most, least);
}

inline void GetGeluMaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, uint32_t& most, uint32_t& least) {
    ascsim_sizes_of_Gelu(typeSize, shape).bounds(most, least);
}

inline uint32_t GetGeluMaxTmpSize(const ge::Shape& shape, uint32_t typeSize) {
    return ascsim_sizes_of_Gelu(typeSize, shape).most();
}

inline uint32_t GetGeluMinTmpSize(const ge::Shape& shape, uint32_t typeSize) {
    return ascsim_sizes_of_Gelu(typeSize, shape).least();
}

inline void GetRoundMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape& shape, uint32_t typeSize,
                                  bool, uint32_t& most, uint32_t& least) {
    ascsim_sizes_of_Round(typeSize, shape).bounds(most, least);
}

inline void GetRoundTmpBufferFactorSize(const platform_ascendc::PlatformAscendC&, uint32_t typeSize,
                                        uint32_t& liveTensors, uint32_t& extraBytes) {
    ascsim_sizes_of_Round(typeSize).factors(liveTensors, extraBytes);
}

// A shape of {1} stands for a scalar.
inline void GetPowerMaxMinTmpSize(const ge::Shape& base, const ge::Shape& exponent, bool isInteger, uint32_t typeSize,
                                  bool, uint32_t& most, uint32_t& least) {
    const auto is_scalar = [](const ge::Shape& shape) { return shape.GetDims() == std::vector<int64_t>{1}; };
    const int64_t count = ascsim::elements_of(is_scalar(base) ? exponent : base);
    ascsim::Sizes("power_sizes", {count, typeSize, isInteger, is_scalar(base) || is_scalar(exponent)})
        .bounds(most, least);
}

inline void GetPowerTmpBufferFactorSize(bool baseIsTensor, bool exponentIsTensor, bool isInteger, uint32_t typeSize,
                                        uint32_t& liveTensors, uint32_t& extraBytes) {
    ascsim::Sizes("power_sizes", {0, typeSize, isInteger, !baseIsTensor || !exponentIsTensor})
        .factors(liveTensors, extraBytes);
}

}  // namespace AscendC
