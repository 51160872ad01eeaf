// The arithmetic of CANN's opbase, with its answers for a divisor of zero.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace Ops::Base {

template <class T>
using AscsimWhole = std::enable_if_t<std::is_integral_v<T>, T>;

template <class T>
AscsimWhole<T> FloorDiv(T number, T divisor) {
    return divisor ? number / divisor : number;
}

template <class T>
AscsimWhole<T> CeilDiv(T number, T divisor) {
    return divisor ? number / divisor + (number % divisor != 0 && (number > 0) == (divisor > 0)) : number;
}

template <class T>
AscsimWhole<T> FloorAlign(T number, T unit) {
    return unit ? number / unit * unit : 0;
}

template <class T>
AscsimWhole<T> CeilAlign(T number, T unit) {
    T aligned;
    return __builtin_mul_overflow(CeilDiv(number, unit), unit, &aligned) ? std::numeric_limits<T>::max() : aligned;
}

template <class T>
std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T one, T other) {
    return one == other || std::fabs(one - other) <= std::numeric_limits<T>::epsilon();
}

}  // namespace Ops::Base
