// What a host can ask about its chip.
#pragma once

#include <mutex>  // hosts count on the vendor's header to bring it

#include "platform/platform_infos_def.h"

namespace platform_ascendc {

using ::NpuArch;
enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

enum class SocVersion {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_95 = ASCEND950,
    ASCEND910_55,
    AS31XM1,
    ASCEND031,
    ASCEND035,
    ASCEND310,
    ASCEND610,
    ASCEND610Lite,
    ASCEND910_93,
    BS9SX1A,
    BS9SX2A,
    HI3796CV300CS,
    HI3796CV300ES,
    MC61AM21A,
    MC62,
    MC62CM12A = MC62,
    SD3403,
    KIRINX90,
    KIRIN9030,
    MC32DM11A,
    ASCEND350,
    RESERVED_VERSION = 99999
};

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos* = nullptr) {}

    uint32_t GetCoreNumAic() const { return ascsim::core_counts().cube; }
    uint32_t GetCoreNumAiv() const { return ascsim::core_counts().vector; }
    uint32_t GetCoreNum() const { return GetCoreNumAiv() ? GetCoreNumAiv() : GetCoreNumAic(); }
    uint32_t GetCoreNumVector() const { return 0; }  // the 310P's extra vector cores are not modelled
    uint32_t GetLibApiWorkSpaceSize() const { return (ASCSIM_ARCH == 2002 ? 2 : 16) << 20; }
    uint32_t GetVecRegLen() const { return 256; }
    NpuArch GetCurNpuArch() const { return NpuArch(ASCSIM_ARCH); }
    void ReserveLocalMemory(ReservedSize size) { reserved_bytes_ = 8192 << int(size); }

    SocVersion GetSocVersion() const {
        if (ASCSIM_ARCH == 2002) return SocVersion::ASCEND310P;
        return ASCSIM_ARCH == 3510 ? SocVersion::ASCEND950 : SocVersion::ASCEND910B;
    }

    void GetCoreMemSize(CoreMemType memory, uint64_t& bytes) const {
        const auto chip = ascsim::chip_figures();
        const int64_t sizes[] = {chip.l0a_bytes,        chip.l0b_bytes,
                                 chip.l0c_bytes,        chip.l1_bytes,
                                 chip.l2_bytes,         chip.ub_bytes - reserved_bytes_,
                                 chip.memory_bytes,     0,
                                 chip.bias_table_bytes, 0};
        bytes = sizes[int(memory)];
    }

    // In bytes a cycle, for each cube core. They are the model's, and may differ from those of CANN's platform file.
    void GetCoreMemBw(CoreMemType memory, uint64_t& rate) const {
        const auto chip = ascsim::chip_figures();
        rate = memory == CoreMemType::L2 ? chip.l2_rate : memory == CoreMemType::HBM ? chip.memory_rate : 0;
    }

    // The blocks of a mixed kernel whose vector cores have so many slices. It is 0 if there are too few.
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
        if (cube_cores == 0 || cube_cores > vector_cores) return slices;
        const uint32_t ratio = vector_cores / cube_cores, blocks = (slices + ratio - 1) / ratio;
        return ratio == 2 && blocks > cube_cores ? 0 : blocks;
    }

    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
        return CalcTschNumBlocks(slices, cube_cores, vector_cores);
    }

private:
    int64_t reserved_bytes_ = 0;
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
