// The constants that hosts see as well as kernels.
#pragma once

#include <cstdint>

namespace AscendC {

#if defined(ASCSIM_TILING)  // the vendor gives them other types there
constexpr uint32_t ONE_BLK_SIZE = 32, BLOCK_CUBE = 16;
#else
constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr int32_t BLOCK_CUBE = 16;
#endif
constexpr int32_t CUBE_MAX_SIZE = 256;

}  // namespace AscendC
