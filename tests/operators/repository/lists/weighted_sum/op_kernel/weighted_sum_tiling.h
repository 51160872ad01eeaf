#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

struct Split {
    int64_t count;
    uint16_t share;
};

namespace sums {
struct Plan : Split {
    bool unused;
    float weights[3];
    struct {
        int32_t grid[2][2];
    } more;
};
}  // namespace sums

#define MOST_TERMS 3
ASCENDC_TPL_ARGS_DECL(WeightedSum, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16),
                      ASCENDC_TPL_UINT_DECL(TERMS, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_RANGE, 1, 1, MOST_TERMS),
                      ASCENDC_TPL_BOOL_DECL(HAS_BIAS, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
                                     ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_FLOAT16),
                                     ASCENDC_TPL_UINT_SEL(TERMS, ASCENDC_TPL_UI_LIST, 2, 3, STRAY_WORD),
                                     ASCENDC_TPL_BOOL_SEL(HAS_BIAS, 0, 1)));
