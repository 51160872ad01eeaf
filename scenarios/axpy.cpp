// z = alpha * x + y. The cores take tiles in turn, and each queue has BUFFER_NUM buffers.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;

class KernelAxpy {
public:
    __aicore__ inline KernelAxpy(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t tile) {
        xGm.SetGlobalBuffer((__gm__ float*)x);
        yGm.SetGlobalBuffer((__gm__ float*)y);
        zGm.SetGlobalBuffer((__gm__ float*)z);
        pipe.InitBuffer(inX, BUFFER_NUM, tile * sizeof(float));
        pipe.InitBuffer(inY, BUFFER_NUM, tile * sizeof(float));
        pipe.InitBuffer(outZ, BUFFER_NUM, tile * sizeof(float));
    }

    __aicore__ inline void Process(uint64_t start, uint32_t count, float alpha) {
        const DataCopyExtParams burst(1, count * sizeof(float), 0, 0, 0);
        CopyIn(inX, xGm[start], burst);
        CopyIn(inY, yGm[start], burst);
        Compute(count, alpha);
        LocalTensor<float> z = outZ.DeQue<float>();
        DataCopyPad(zGm[start], z, burst);
        outZ.FreeTensor(z);
    }

private:
    using Input = TQue<TPosition::VECIN, 1>;

    __aicore__ inline void CopyIn(Input& queue, const GlobalTensor<float>& from, const DataCopyExtParams& burst) {
        LocalTensor<float> tile = queue.AllocTensor<float>();
        DataCopyPad(tile, from, burst, DataCopyPadExtParams<float>());
        queue.EnQue(tile);
    }

    __aicore__ inline void Compute(uint32_t count, float alpha) {
        LocalTensor<float> x = inX.DeQue<float>();
        LocalTensor<float> y = inY.DeQue<float>();
        LocalTensor<float> z = outZ.AllocTensor<float>();
        Muls(z, x, alpha, count);
        Add(z, z, y, count);
        outZ.EnQue(z);
        inX.FreeTensor(x);
        inY.FreeTensor(y);
    }

    TPipe pipe;
    Input inX, inY;
    TQue<TPosition::VECOUT, 1> outZ;
    GlobalTensor<float> xGm, yGm, zGm;
};

extern "C" __global__ __aicore__ void axpy(GM_ADDR x, GM_ADDR y, GM_ADDR z, float alpha, uint64_t n, uint32_t tile) {
    KernelAxpy op(x, y, z, tile);
    for (uint64_t start = GetBlockIdx() * tile; start < n; start += GetBlockNum() * tile) {
        op.Process(start, n - start < tile ? n - start : tile, alpha);
    }
}
