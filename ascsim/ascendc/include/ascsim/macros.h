// Kinds of core, kernel types, and the kernel's side of tiling.
#pragma once

#include "ascsim/generated/graph_macros.h"
#include "ascsim/prelude.h"

#define GM_ADDR uint8_t*
#define PRELOAD(length) ::AscendC::ICachePreLoad(length)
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
#define ENABLE_DETERMINISTIC()
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))

// As in a build for the chip, these checks of the vendor's CPU mode are off.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define KERNEL_LOG(...)
#define PRINTF(...) printf(__VA_ARGS__)
#define ascendc_assert(...) assert(__VA_ARGS__)

namespace ascsim {

inline void read_tiling(const void* address, size_t bytes, void* into) {
    if (!is_in_gm(address)) return static_cast<void>(__builtin_memcpy(into, address, bytes));
    ask("read_tiling", Global{address, DType::uint8}, bytes);
    fetch(address, bytes, into);
}

// operators/kernel_build.py looks for this text in a build, to learn which structs are read.
template <class Tiling>
const char* tiling_name() {
    return __PRETTY_FUNCTION__;
}

// It takes no simulated time.
template <class Tiling>
Tiling tiling_at(const void* address) {
    std::remove_const_t<Tiling> tiling;
    asm volatile("" : : "r"(tiling_name<decltype(tiling)>()));
    read_tiling(address, sizeof tiling, &tiling);
    return tiling;
}

}  // namespace ascsim

// In an operator they stay as they are, to be read.
#if !defined(ASCSIM_OPERATOR)
#define REGISTER_TILING_DEFAULT(Tiling) using AscsimTiling [[maybe_unused]] = Tiling
#define REGISTER_TILING_FOR_TILINGKEY(condition, Tiling)
#endif
#define REGISTER_NONE_TILING
#define __tiling_data_ptr__ const
#define GET_TILING_DATA_WITH_STRUCT(Tiling, name, address) Tiling name = ::ascsim::tiling_at<Tiling>(address)
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(AscsimTiling, name, address)
#define GET_TILING_DATA_MEMBER(Tiling, member, name, address)                                     \
    decltype(Tiling::member) name;                                                                \
    ::ascsim::read_tiling(&reinterpret_cast<const Tiling*>(address)->member, sizeof name, &name); \
    asm volatile("" : : "r"(::ascsim::tiling_name<Tiling>()))
#define GET_TILING_DATA_PTR_WITH_STRUCT(Tiling, name, address)   \
    GET_TILING_DATA_WITH_STRUCT(Tiling, ascsim_##name, address); \
    const Tiling* name = &ascsim_##name
#define COPY_TILING_WITH_STRUCT(Tiling, address, name)              \
    Tiling ascsim_##name;                                           \
    ::ascsim::read_tiling(address, sizeof(Tiling), &ascsim_##name); \
    const Tiling* name = &ascsim_##name
#define COPY_TILING_WITH_ARRAY(Element, count, address, name)            \
    Element ascsim_##name[count];                                        \
    ::ascsim::read_tiling(address, sizeof ascsim_##name, ascsim_##name); \
    const Element(*name)[count] = &ascsim_##name
