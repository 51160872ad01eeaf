// What the vendor's compiler knows before any #include. dialect.py deals with the syntax that no macro can hide.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <type_traits>

#include "ascsim/generated/enums.h"
#include "ascsim/numbers.h"
#include "ascsim/wire.h"
#include "ascsim/entries.h"
#include "ascsim/printing.h"

#define __aicore__ __aicore__
#define __host__ __host__
#define __global__ __global__
#define __host_aicore__
#define __forceinline__ inline
#define __schedmode__(mode)
#define __kfc_workspace__ __kfc_workspace__
#define __BLOCK_LOCAL__
#define __sync_alias__
#define __sync_noalias__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)

// A host has one address space. The address in a pointer says which memory it is for.
#define __gm__
#define __ubuf__
#define __local_mem__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __biasbuf__
#define __ssbuf__

enum event_t {
    EVENT_ID0,
    EVENT_ID1,
    EVENT_ID2,
    EVENT_ID3,
    EVENT_ID4,
    EVENT_ID5,
    EVENT_ID6,
    EVENT_ID7,
    EVENT_ID_LAST = 255
};
enum pad_t { PAD_NONE };

inline const int64_t& block_idx = ::ascsim::launch.block;
inline const int64_t& block_num = ::ascsim::launch.blocks;
inline int64_t get_block_idx() { return ::ascsim::launch.block; }
inline int64_t get_block_num() { return ::ascsim::launch.blocks; }
inline int64_t get_subblockid() { return ::ascsim::launch.sub_block; }
inline int64_t get_subblockdim() { return ::ascsim::launch.sub_blocks; }

// These are variadic so that any other of their names is a better match.
namespace ascsim::built_in {

template <class First, class... Rest>
constexpr std::common_type_t<First, Rest...> min(First first, Rest... second) {
    return ((second < first ? second : first), ...);
}

template <class First, class... Rest>
constexpr std::common_type_t<First, Rest...> max(First first, Rest... second) {
    return ((second > first ? second : first), ...);
}

template <class T, class... None>
auto sqrt(T value, None...) {
    return std::conditional_t<std::is_integral_v<T>, T, float>(__builtin_sqrt(value));
}

template <class T, class... None>
constexpr std::enable_if_t<std::is_floating_point_v<T>, T> abs(T value, None...) {
    return value < 0 ? -value : value;
}

}  // namespace ascsim::built_in

using namespace ascsim::built_in;
