// What a program can ask about its chip.
#pragma once

#include "acl/acl.h"

enum class NpuArch : uint32_t { DAV_2002 = 2002, DAV_2201 = 2201, DAV_3510 = 3510 };

namespace platform_ascendc {

using ::NpuArch;
enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, BT = 8 };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_93 };

class PlatformAscendC {
public:
    uint32_t GetCoreNumAic() const { return ascsim::chip_figures().cube_cores; }
    uint32_t GetCoreNumAiv() const { return ascsim::chip_figures().vector_cores; }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetLibApiWorkSpaceSize() const { return (ASCSIM_ARCH == 2002 ? 2 : 16) << 20; }
    NpuArch GetCurNpuArch() const { return NpuArch(ASCSIM_ARCH); }

    SocVersion GetSocVersion() const {
        if (ASCSIM_ARCH == 2002) return SocVersion::ASCEND310P;
        return ASCSIM_ARCH == 3510 ? SocVersion::ASCEND950 : SocVersion::ASCEND910B;
    }

    void GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const {
        const auto chip = ascsim::chip_figures();
        const int64_t sizes[] = {chip.l0a_bytes,       chip.l0b_bytes, chip.l0c_bytes,    chip.l1_bytes,
                                 chip.l2_bytes,        chip.ub_bytes,  chip.memory_bytes, 0,
                                 chip.bias_table_bytes};
        bytes = sizes[int(memory)];
    }
};

class PlatformAscendCManager {
public:
    // The chip is the one that the program is run on, whatever it names.
    static PlatformAscendC* GetInstance(const char* /* chip */ = nullptr) {
        static PlatformAscendC platform;
        return &platform;
    }
};

}  // namespace platform_ascendc
