// The chip's figures, as CANN's opbase gives them to a host.
#pragma once

#include "log/log.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

inline uint32_t GetAivCoreNum(const void*) { return ascsim::core_counts().vector; }
inline uint32_t GetAicCoreNum(const void*) { return ascsim::core_counts().cube; }
inline uint32_t GetUbSize(const void*) { return ascsim::chip_figures().ub_bytes; }
inline uint32_t GetWorkspaceSize(const void*) { return platform_ascendc::PlatformAscendC().GetLibApiWorkSpaceSize(); }

// These are the same for every chip there.
inline uint32_t GetUbBlockSize(const void*) { return 32; }
inline uint32_t GetVRegSize(const void*) { return 256; }
inline uint32_t GetCacheLineSize(const void*) { return 256; }
inline uint32_t GetSectorCacheLineSize(const void*) { return 128; }
inline uint32_t GetNddmaDcacheSize(const void*) { return 8192; }
inline uint32_t GetSimtMaxThreadNum(const void*) { return 2048; }
inline uint32_t GetSimtMaxDCacheSize(const void*) { return 131072; }

}  // namespace Ops::Base
