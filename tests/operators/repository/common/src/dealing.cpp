#include "shared/shares.h"
#include "util/math_util.h"

const int64_t shared::LEAST_SHARE = 64;

uint32_t shared::BlocksFor(int64_t count, uint32_t cores) {
    return std::min<int64_t>(cores, Ops::Base::CeilDiv(count, LEAST_SHARE));
}
