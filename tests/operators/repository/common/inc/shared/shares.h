#pragma once

#include <cstdint>

namespace shared {
uint32_t BlocksFor(int64_t count, uint32_t cores);
extern const int64_t LEAST_SHARE;
}  // namespace shared
