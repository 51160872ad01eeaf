// How the host asks for the scratch and the tiling of a routine along rows or axes. services/ has the other side.
#pragma once

#include "ascsim/library/row_terms.h"
#include "ascsim/services.h"
#include "graph/tensor.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

ASCSIM_ROW_TILINGS(ASCSIM_HOST_TILING_RECORD)

namespace ascsim {

// The most and the least scratch, and then any tiling. Where the library would fail, it leaves its outputs alone.
class RoutinePlan {
public:
    // A shape comes last in a request, as its axes.
    template <class... Arguments>
    explicit RoutinePlan(const char* service, const Arguments&... arguments) {
        Numbers request;
        (add(request, arguments), ...);
        answer_ = serve(service, request);
    }

    uint32_t most() const { return answer_.empty() ? 0 : answer_[0]; }
    uint32_t least() const { return answer_.empty() ? 0 : answer_[1]; }

    bool sizes(uint32_t& most_bytes, uint32_t& least_bytes) const {
        if (!answer_.empty()) most_bytes = most(), least_bytes = least();
        return !answer_.empty();
    }

    template <class Tiling>
    bool fill(Tiling& tiling) const {
        if (answer_.size() > 2) tiling.ascsim_load(answer_.data() + 2);
        return answer_.size() > 2;
    }

private:
    static void add(Numbers& request, const ge::Shape& shape) {
        for (const int64_t length : shape.GetDims()) request.push_back(length);
    }
    static void add(Numbers& request, int64_t number) { request.push_back(number); }

    Numbers answer_;
};

}  // namespace ascsim

namespace AscendC {
using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;
}  // namespace AscendC
