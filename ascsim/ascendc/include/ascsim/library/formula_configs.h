// The algorithms that the 950's routines offer. Kernels and host code both name them.
#pragma once

#include <cstdint>

#define ASCSIM_ALGORITHMS(Name, USUAL, OTHER) \
    enum class Name##Algo{USUAL, OTHER};      \
    struct Name##Config {                     \
        Name##Algo algo = Name##Algo::USUAL;  \
    };                                        \
    inline constexpr Name##Config default##Name##Config;

namespace AscendC {

ASCSIM_ALGORITHMS(Sin, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
ASCSIM_ALGORITHMS(Cos, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
ASCSIM_ALGORITHMS(Atan, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
ASCSIM_ALGORITHMS(Erf, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION)
ASCSIM_ALGORITHMS(Tanh, INTRINSIC, SUBSECTION_COMPENSATION)
ASCSIM_ALGORITHMS(Power, INTRINSIC, DOUBLE_FLOAT_TECH)
inline constexpr TanhConfig DEFAULT_TANH_CONFIG;

inline constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;
enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
struct FmodConfig {
    FmodAlgo algo = FmodAlgo::NORMAL;
    uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;
};
inline constexpr FmodConfig DEFAULT_FMOD_CONFIG, defaultFmodConfig;

}  // namespace AscendC
