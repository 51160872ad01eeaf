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

}  // namespace Ops::Base
