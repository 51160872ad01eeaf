#include "kernel_operator.h"

extern "C" __global__ __aicore__ void probe(GM_ADDR, GM_ADDR, GM_ADDR x, GM_ADDR total, GM_ADDR, GM_ADDR tiling) {
    GET_TILING_DATA(seen, tiling);
    if (TILING_KEY_IS(2) || TILING_KEY_IS(3UL)) {
        AscendC::SomethingThatOnlyOtherKeysNeed();
    } else if (TILING_KEY_IS(1)) {
#if ORIG_DTYPE_X == DT_INT32
        *(__gm__ DTYPE_X_REF*)x += seen.step;
        *(__gm__ DTYPE_TOTAL*)total += seen.inner.row[1] + seen.originCols;
#endif
    }
}

// clang-format off
void probe_do(void* stream, GM_ADDR any) {
    if (any) { probe<<<1, nullptr, stream>>>(any, any, any, any, any, any); }
    aclrtSynchronizeStream(stream);
}
