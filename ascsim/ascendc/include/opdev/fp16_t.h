// The host's 16-bit floats.
#pragma once

#include "ascsim/numbers.h"

namespace op {
using fp16_t = ::half;
using bfloat16 = ::bfloat16_t;
}  // namespace op
