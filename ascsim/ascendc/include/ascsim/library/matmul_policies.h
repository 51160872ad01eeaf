// Matmul's policies. A kernel's own policy runs if it replaces none of the library's modules.
#pragma once

#include "ascsim/library/matmul_types.h"

// What a module of a kernel's own is written with. It is here so that a kernel builds if it does not use that module.
#define MATMUL_MODULE(Name) module_##Name
#define MATMUL_USE_MODULE(Name) typename IMPL::Name* MATMUL_MODULE(Name)
#define MATMUL_USE_MODULE_ON(Name, ...) MATMUL_USE_MODULE(Name)

namespace AscendC {

enum class InputTypeTag : uint8_t { A, B, C, scaleA, scaleB };
enum class McgShfMode { SINGLE_DST_MODE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N, RESERVED };

template <class Type, class Moved = typename Type::T>
struct MatmulInputAType;
template <class Type, class Moved = typename Type::T>
struct MatmulInputBType;

namespace Impl::Detail {

template <const auto& CONFIG>
struct MatmulFeatureTrait;
template <class A_TYPE, class C_TYPE, const auto& CONFIG, auto VERSION>
struct FixpipeParamsUtil;

// The number is the policy's in config.py, or -1.
#define ASCSIM_MATMUL_POLICY(Name, number)                                                                        \
    template <const auto& CONFIG, class... Rest>                                                                  \
    struct Name {                                                                                                 \
        static constexpr int ASCSIM_NUMBER = number;                                                              \
        typedef void Context, CubeOutBuffer, CopyCubeOut, CopyCubeInA, CopyCubeInB, CubeInBufferA, CubeInBufferB, \
            Scheduler, BatchScheduler, BiasScheduler;                                                             \
    };
ASCSIM_MATMUL_POLICY(MatmulPolicy, 0)
ASCSIM_MATMUL_POLICY(TrianUpperMatmulPolicy, 1)
ASCSIM_MATMUL_POLICY(TrianLowerMatmulPolicy, 2)
ASCSIM_MATMUL_POLICY(NBuffer33MatmulPolicy, 3)
ASCSIM_MATMUL_POLICY(MatmulWithScalePolicy, -1)
ASCSIM_MATMUL_POLICY(SplitMMatmulPolicy, -1)
ASCSIM_MATMUL_POLICY(SplitNMatmulPolicy, -1)

}  // namespace Impl::Detail
}  // namespace AscendC

namespace ascsim::matmul {

template <class... Modules>
using IfAllAreVoid = std::enable_if_t<(std::is_void_v<Modules> && ...)>;

template <class P, class = void>
inline constexpr int POLICY_NUMBER = -1;
template <class P>
inline constexpr int POLICY_NUMBER<
    P, IfAllAreVoid<typename P::Context, typename P::CubeOutBuffer, typename P::CopyCubeOut, typename P::CopyCubeInA,
                    typename P::CopyCubeInB, typename P::CubeInBufferA, typename P::CubeInBufferB,
                    typename P::Scheduler, typename P::BatchScheduler, typename P::BiasScheduler>> = P::ASCSIM_NUMBER;

}  // namespace ascsim::matmul
