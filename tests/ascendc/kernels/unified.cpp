// c = a x b + bias on one core of a 310P, and the same for int8 with a scale for each column.
#include "kernel_operator.h"
using namespace AscendC;

constexpr uint16_t M = 32, K = 64, N = 48;

template <class T>
__aicore__ inline GlobalTensor<T> InGm(__gm__ T* address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

// a is [M, K] and b is [N, K], both in rows.
__global__ __aicore__ void biased(__gm__ half* a, __gm__ half* b, __gm__ float* bias, __gm__ half* c) {
    TPipe pipe;
    TQue<TPosition::A1, 1> a1;
    TQue<TPosition::B1, 1> b1;
    TQue<TPosition::A2, 1> a2;
    TQue<TPosition::B2, 1> b2;
    TQue<TPosition::C1, 1> c1;
    TQue<TPosition::CO1, 1> co1;
    TQue<TPosition::CO2, 1> co2;
    pipe.InitBuffer(a1, 1, 2 * M * K);
    pipe.InitBuffer(b1, 1, 2 * N * K);
    pipe.InitBuffer(a2, 1, 2 * M * K);
    pipe.InitBuffer(b2, 1, 2 * N * K);
    pipe.InitBuffer(c1, 1, 4 * N);
    pipe.InitBuffer(co1, 1, 4 * M * N);
    pipe.InitBuffer(co2, 1, 2 * M * N);

    auto aL1 = a1.AllocTensor<half>(), bL1 = b1.AllocTensor<half>();
    DataCopy(aL1, InGm(a), Nd2NzParams(1, M, K, 0, K, M, 1, 0));
    DataCopy(bL1, InGm(b), Nd2NzParams(1, N, K, 0, K, N, 1, 0));
    a1.EnQue(aL1);
    b1.EnQue(bL1);
    aL1 = a1.DeQue<half>();
    bL1 = b1.DeQue<half>();
    auto left = a2.AllocTensor<half>(), right = b2.AllocTensor<half>();
    for (int band = 0; band < M / 16; ++band) {
        LoadData(left[band * 16 * K], aL1[band * 256], LoadData2DParams(0, K / 16, M / 16, 0, 0, false, 0));
    }
    LoadData(right, bL1, LoadData2DParams(0, N * K / 256, 1, 0, 0, false, 0));
    a2.EnQue(left);
    b2.EnQue(right);

    auto row = c1.AllocTensor<float>(), sums = co1.AllocTensor<float>();
    DataCopy(row, InGm(bias), N);
    c1.EnQue(row);
    row = c1.DeQue<float>();
    for (int band = 0; band < M / 16; ++band) BroadCastVecToMM(sums[band * 256], row, N / 16, 1, 0, M / 16 - 1);
    SetFlag<HardEvent::V_M>(0);
    WaitFlag<HardEvent::V_M>(0);
    left = a2.DeQue<half>();
    right = b2.DeQue<half>();
    Mmad(sums, left, right, MmadParams(M, N, K, 0, false, false));
    co1.EnQue(sums);

    sums = co1.DeQue<float>();
    auto result = co2.AllocTensor<half>();
    DataCopyEnhancedParams fractals;
    fractals.blockMode = BlockMode::BLOCK_MODE_MATRIX;
    DataCopy(result, sums, DataCopyParams(1, M * N / 256, 0, 0), fractals);
    co2.EnQue(result);
    result = co2.DeQue<half>();
    DataCopy(InGm(c), result, Nz2NdParamsFull(1, M, N, 1, M, N, 1));
}

// Two fractals of sums go in and out of L0C, each with a table of its own.
__global__ __aicore__ void scaled(__gm__ int32_t* x, __gm__ uint64_t* words, __gm__ half* y) {
    LocalTensor<int32_t> given(TPosition::VECIN, 0, 512), sums(TPosition::CO1, 0, 512);
    LocalTensor<uint64_t> table(TPosition::VECIN, 2048, 32);
    LocalTensor<half> result(TPosition::CO2, 4096, 512);
    DataCopy(given, InGm(x), 512);
    DataCopy(table, InGm(words), 32);
    PipeBarrier<PIPE_ALL>();
    DataCopyEnhancedParams how;
    how.blockMode = BlockMode::BLOCK_MODE_MATRIX;
    DataCopy(sums, given, DataCopyParams(1, 2, 0, 0), how);
    PipeBarrier<PIPE_V>();
    how.deqScale = DeqScale::VDEQ16;
    how.deqTensorAddr = table.GetPhyAddr();
    DataCopy(result, sums, DataCopyParams(2, 1, 0, 0), how);
    PipeBarrier<PIPE_ALL>();
    DataCopy(InGm(y), result, 512);
}
