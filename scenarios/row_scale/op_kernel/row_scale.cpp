#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void row_scale(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, GM_ADDR /* workspace */,
                                                GM_ADDR tiling) {
    using T = DTYPE_X;
    GET_TILING_DATA(plan, tiling);
    GlobalTensor<T> xGm, gammaGm, yGm;
    xGm.SetGlobalBuffer((__gm__ T*)x);
    gammaGm.SetGlobalBuffer((__gm__ T*)gamma);
    yGm.SetGlobalBuffer((__gm__ T*)y);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> gammaQueue, inQueue;
    TQue<TPosition::VECOUT, 1> outQueue;
    pipe.InitBuffer(gammaQueue, 1, plan.cols * sizeof(T));
    pipe.InitBuffer(inQueue, 2, plan.rowsPerTile * plan.cols * sizeof(T));
    pipe.InitBuffer(outQueue, 2, plan.rowsPerTile * plan.cols * sizeof(T));

    LocalTensor<T> scales = gammaQueue.AllocTensor<T>();
    DataCopy(scales, gammaGm, plan.cols);
    gammaQueue.EnQue(scales);
    scales = gammaQueue.DeQue<T>();
    Muls(scales, scales, T(plan.alpha), plan.cols);
    PipeBarrier<PIPE_V>();

    const uint64_t first = plan.rows * GetBlockIdx() / GetBlockNum(),
                   end = plan.rows * (GetBlockIdx() + 1) / GetBlockNum();
    for (uint64_t row = first; row < end; row += plan.rowsPerTile) {
        const uint32_t count = min(uint64_t(plan.rowsPerTile), end - row) * plan.cols;
        LocalTensor<T> in = inQueue.AllocTensor<T>();
        DataCopy(in, xGm[row * plan.cols], count);
        inQueue.EnQue(in);

        in = inQueue.DeQue<T>();
        LocalTensor<T> out = outQueue.AllocTensor<T>();
        for (uint32_t at = 0; at < count; at += plan.cols) Mul(out[at], in[at], scales, plan.cols);
        outQueue.EnQue(out);
        inQueue.FreeTensor(in);

        out = outQueue.DeQue<T>();
        DataCopy(yGm[row * plan.cols], out, count);
        outQueue.FreeTensor(out);
    }
    gammaQueue.FreeTensor(scales);
}
