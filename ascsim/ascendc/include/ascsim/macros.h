// Kinds of core, kernel types, and the kernel's side of tiling.
#pragma once

#include "ascsim/generated/graph_macros.h"
#include "ascsim/prelude.h"

#define GM_ADDR uint8_t*
#if !defined(likely)
#define likely(condition) __builtin_expect(!!(condition), 1)
#endif
#if !defined(unlikely)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
}

// The vendor's runtime fills one in, with the offset at which GM can be read past L2.
struct OpSystemRunCfg {
    uint64_t l2Cacheoffset;
};

// A mixed kernel is compiled once for each kind of core.
#if defined(__DAV_CUBE__)
constexpr int32_t g_coreType = AscendC::AIC;
#elif defined(__DAV_VEC__)
constexpr int32_t g_coreType = AscendC::AIV;
#else
constexpr int32_t g_coreType = AscendC::MIX;
#endif

#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)

#define KERNEL_TASK_TYPE_DEFAULT(type) ::ascsim::task_type(true, type)
#define KERNEL_TASK_TYPE(key, type) ::ascsim::task_type(TILING_KEY_IS(key), type)
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))

// As in a build for the chip, these checks of the vendor's CPU mode are off.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define KERNEL_LOG(...)
#define PRINTF(...) printf(__VA_ARGS__)
#define ascendc_assert(...) assert(__VA_ARGS__)

namespace ascsim {

// It takes no simulated time.
template <class Tiling>
Tiling tiling_at(const void* address) {
    Tiling tiling;
    ask("read_tiling", Global{address, DType::uint8}, sizeof tiling);
    fetch(address, sizeof tiling, &tiling);
    return tiling;
}

}  // namespace ascsim

#define REGISTER_TILING_DEFAULT(Tiling) using AscsimTiling [[maybe_unused]] = Tiling
#define REGISTER_TILING_FOR_TILINGKEY(condition, Tiling)
#define GET_TILING_DATA_WITH_STRUCT(Tiling, name, address) Tiling name = ::ascsim::tiling_at<Tiling>(address)
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(AscsimTiling, name, address)
#define GET_TILING_DATA_MEMBER(Tiling, member, name, address) auto name = ::ascsim::tiling_at<Tiling>(address).member
