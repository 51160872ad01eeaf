// The chip, under the names of CANN's platform files.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ascsim/services.h"

#if defined(ASCSIM_TILING)  // CANN's headers bring these with them, and hosts lean on that
using std::make_shared, std::map, std::pair, std::string, std::to_string, std::unique_ptr, std::vector;
#endif

enum class NpuArch : uint32_t {
    DAV_1001 = 1001,
    DAV_1002,
    DAV_1003,
    DAV_1004,
    DAV_2002 = 2002,
    DAV_2102 = 2102,
    DAV_2103,
    DAV_2104,
    DAV_2201 = 2201,
    DAV_3002 = 3002,
    DAV_3003,
    DAV_3004,
    DAV_3102 = 3102,
    DAV_3103,
    DAV_3113 = 3113,
    DAV_3505 = 3505,
    DAV_3510 = 3510,
    DAV_5102 = 5102,
    DAV_RESV = 0xFFFF
};

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    uint32_t GetCoreNum() const { return GetCoreNumByType("VectorCore"); }

    uint32_t GetCoreNumByType(const std::string& type) const {
        const ascsim::CoreCounts cores = ascsim::core_counts();
        return type == "VectorCore" ? cores.vector : cores.cube;
    }

    // With the bytes that PlatformAscendC holds back.
    void GetLocalMemSize(LocalMemType memory, uint64_t& bytes) const {
        const auto chip = ascsim::chip_figures();
        const int64_t sizes[] = {chip.l0a_bytes, chip.l0b_bytes, chip.l0c_bytes,    chip.l1_bytes,
                                 chip.l2_bytes,  chip.ub_bytes,  chip.memory_bytes, 0};
        bytes = sizes[int(memory)] + chip.reserved_bytes * (memory == LocalMemType::L1 || memory == LocalMemType::UB);
    }

    bool GetPlatformRes(const std::string& /* section */, const std::string& key, std::string& value) const {
        if (key == "ai_core_cnt" || key == "cube_core_cnt" || key == "vector_core_cnt") {
            value = std::to_string(GetCoreNumByType(key == "vector_core_cnt" ? "VectorCore" : "AiCore"));
            return true;
        }
        const auto known = settings();
        const auto found = known.find(key);
        if (found != known.end()) value = found->second;
        return found != known.end();
    }

    bool GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value) const {
        return GetPlatformRes(section, key, value);
    }

private:
    static std::map<std::string, std::string> settings() {
        const auto chip = ascsim::chip_figures();
        std::map<std::string, std::string> known = {
            {"SoC_version", ascsim::chip_name()},
            {"Short_SoC_version", ASCSIM_ARCH == 2002   ? "Ascend310P"
                                  : ASCSIM_ARCH == 3510 ? "Ascend950"
                                                        : "Ascend910B"},
            {"NpuArch", std::to_string(ASCSIM_ARCH)},
            {"cube_freq", std::to_string(chip.clock_mhz)},
            {"bt_size", std::to_string(chip.bias_table_bytes)},
        };
        if (ASCSIM_ARCH != 2002) {  // hosts ask only whether these are there
            known["cube_vector_combine"] = "split";
            known["Intrinsic_fix_pipe_l0c2out"] = "f32,s32,f16";
            known["Intrinsic_data_move_l12bt"] = ASCSIM_ARCH == 3510 ? "f32,s32,f16,bf16" : "f32,s32,f16";
        }
        return known;
    }
};

}  // namespace fe
