// The constants that hosts see as well as kernels.
#pragma once

#include <cstdint>

namespace AscendC {

constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr int32_t BLOCK_CUBE = 16, CUBE_MAX_SIZE = 256;

}  // namespace AscendC
