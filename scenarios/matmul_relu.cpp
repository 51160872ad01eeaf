// c = relu(a x b), for A2. Each cube core multiplies M rows, and its two vector cores then finish half of them each.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t M = 64, K = 128, N = 128, FRACTAL = 16, DONE = 0;

template <HardEvent EVENT>
__aicore__ inline void Sync() {
    SetFlag<EVENT>(EVENT_ID0);
    WaitFlag<EVENT>(EVENT_ID0);
}

__aicore__ inline void Multiply(GlobalTensor<float> c, GlobalTensor<half> a, GlobalTensor<half> b) {
    LocalTensor<half> aL1(TPosition::A1, 0, M * K);
    LocalTensor<half> bL1(TPosition::B1, M * K * sizeof(half), K * N);
    LocalTensor<half> aL0(TPosition::A2, 0, M * K);
    LocalTensor<half> bL0(TPosition::B2, 0, K * N);
    LocalTensor<float> sums(TPosition::CO1, 0, M * N);
    DataCopy(aL1, a, Nd2NzParams(1, M, K, 0, K, M, 1, 0));
    DataCopy(bL1, b, Nd2NzParams(1, K, N, 0, N, K, 1, 0));
    Sync<HardEvent::MTE2_MTE1>();
    for (uint32_t row = 0; row < M; row += FRACTAL) {
        LoadData(aL0[row * K], aL1[row * FRACTAL], LoadData2DParams(0, K / FRACTAL, M / FRACTAL, 0, 0, false, 0));
    }
    for (uint32_t row = 0; row < K; row += FRACTAL) {
        LoadData(bL0[row * N], bL1[row * FRACTAL], LoadData2DParams(0, N / FRACTAL, K / FRACTAL, 0, 0, true, 0));
    }
    Sync<HardEvent::MTE1_M>();
    Mmad(sums, aL0, bL0, MmadParams(M, N, K, 0, false, true));
    Sync<HardEvent::M_FIX>();
    Fixpipe(c, sums, FixpipeParamsV220(N, M, M, N, false));
}

__aicore__ inline void Rectify(GlobalTensor<float> c, uint32_t count) {
    LocalTensor<float> rows(TPosition::VECCALC, 0, count);
    DataCopy(rows, c, count);
    Sync<HardEvent::MTE2_V>();
    Relu(rows, rows, count);
    Sync<HardEvent::V_MTE3>();
    DataCopy(c, rows, count);
}

extern "C" __global__ __aicore__ void matmul_relu(__gm__ half* a, __gm__ half* b, __gm__ float* c) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    GlobalTensor<half> aGm, bGm;
    GlobalTensor<float> cGm;
    aGm.SetGlobalBuffer(a);
    bGm.SetGlobalBuffer(b);
    cGm.SetGlobalBuffer(c);
    if ASCEND_IS_AIC {
        Multiply(cGm[GetBlockIdx() * M * N], aGm[GetBlockIdx() * M * K], bGm);
        CrossCoreSetFlag<2, PIPE_FIX>(DONE);
    }
    if ASCEND_IS_AIV {
        CrossCoreWaitFlag(DONE);
        Rectify(cGm[GetBlockIdx() * M / 2 * N], M / 2 * N);
    }
}
