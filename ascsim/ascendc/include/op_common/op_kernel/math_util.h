// What CANN's opbase gives to kernels.
#pragma once

#include "kernel_operator.h"

namespace Ops::Base {

constexpr uint32_t GetUbBlockSize() { return AscendC::ONE_BLK_SIZE; }
constexpr uint32_t GetVRegSize() { return AscendC::ONE_REPEAT_BYTE_SIZE; }

template <class T>
T FloorDiv(T number, T divisor) {
    return number / divisor;
}

template <class T>
T CeilDiv(T number, T divisor) {
    return (uint64_t(number) + divisor - 1) / divisor;
}

template <class T>
T FloorAlign(T number, T unit) {
    return number / unit * unit;
}

template <class T>
T CeilAlign(T number, T unit) {
    return CeilDiv(number, unit) * unit;
}

}  // namespace Ops::Base
