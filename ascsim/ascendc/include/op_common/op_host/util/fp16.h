// The host's 16-bit floats, as CANN's opbase names them.
#pragma once

#include "ascsim/numbers.h"

namespace Ops::Base {

struct fp16_t {
    uint16_t val = 0;

    fp16_t() = default;
    fp16_t(uint16_t bits) : val(bits) {}
    template <class Number>
    fp16_t(Number number) : val(ascsim::bit_cast<uint16_t>(::half(float(number)))) {}

    // Here a uint16_t is a number, and not bits.
    template <class Number>
    fp16_t& operator=(Number number) {
        return *this = fp16_t(float(number));
    }

    operator float() const { return ascsim::bit_cast<::half>(val); }
    float toFloat() const { return *this; }
    double toDouble() const { return toFloat(); }
};

using bfloat16 = ::bfloat16_t;

}  // namespace Ops::Base
