// What a host needs of opbase's atvoss, which is for the 950, if it only mentions it on the way to another tiling.
#pragma once

#include "log/log.h"
#include "op_common/op_host/util/math_util.h"
#include "op_common/op_host/util/platform_util.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

class ElewiseBaseTiling;
struct EleBaseTilingData {};
struct EleBaseTilingDataV2 {};

constexpr int64_t CACHE_BUF_SIZE = 16 << 10;
struct ReduceOpInputParam;
struct ReduceTilingKey {};
struct ReduceOpCompileInfo {
    uint64_t vectorCoreNum = 0, ubSize = 0, cacheLineSize = 0, ubBlockSize = 0, vRegSize = 0;
};

}  // namespace Ops::Base
