// How host code asks Python for what is written once there, such as a tiling. services/ has the other side.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "ascsim/wire.h"

namespace ascsim {

using Numbers = std::vector<int64_t>;

inline Numbers serve(const char* service, const Numbers& request = {}) {
    Numbers answer(1024);
    const size_t bytes = sizeof(int64_t) * request.size();
    answer.resize(host_call({"service", {answer.size()}, request.data(), bytes, answer.data(), service}));
    return answer;
}

struct CoreCounts {
    int64_t cube, vector;
};

inline CoreCounts core_counts() {
    const Numbers counts = serve("core_counts");
    return {counts[0], counts[1]};
}

inline std::string chip_name() {
    const Numbers bytes = serve("chip_name");
    return {bytes.begin(), bytes.end()};
}

struct ChipFigures {
    int64_t l0a_bytes, l0b_bytes, l0c_bytes, l1_bytes, l2_bytes, ub_bytes, memory_bytes, bias_table_bytes;
    int64_t reserved_bytes, clock_mhz, l2_rate, memory_rate;
};

inline ChipFigures chip_figures() {
    ChipFigures figures;
    memcpy(&figures, serve("chip_figures").data(), sizeof figures);
    return figures;
}

}  // namespace ascsim
