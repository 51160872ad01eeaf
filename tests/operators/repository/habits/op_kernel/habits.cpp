// y = sin(factor * sqrt(x) - x), by calls that are template arguments with the vendor's own parameters.
#include "impl/dav_c220/kernel_operator_reg_others_impl.h"
#include "kernel_operator.h"

using namespace AscendC;
using AscendC::NeverUsed;

struct Factor {
    float value;
};
using Floats = const LocalTensor<float>&;

template <void ROOT(Floats, Floats, const int32_t&), void SCALE(Floats, Floats, const float&, const int32_t&),
          void JOIN(Floats, Floats, Floats, uint64_t, uint8_t, const BinaryRepeatParams&),
          void WAVE(Floats, Floats, uint32_t)>
__aicore__ void compute(Floats y, Floats x, float factor) {
    ROOT(y, x, 64);
    PipeBarrier<PIPE_V>();
    SCALE(y, y, factor, 64);
    PipeBarrier<PIPE_V>();
    JOIN(x, y, x, 64, 1, {});
    PipeBarrier<PIPE_V>();
    WAVE(y, x, 64);
}

extern "C" __global__ __aicore__ void habits(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA_WITH_STRUCT(Factor, factor, tiling);
    PRELOAD(2);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 1, 256);
    pipe.InitBuffer(out, 1, 256);
    GlobalTensor<float> source, target;
    source.SetGlobalBuffer((float*)x);
    target.SetGlobalBuffer((float*)y);
    const auto given = in.AllocTensor<float>(), made = out.AllocTensor<float>();
    DataCopy(given, source, 64);
    in.EnQue(given);
    in.DeQue();
    compute<Sqrt, Muls, Sub, Sin<float, false>>(made, given, factor.value);
    out.EnQue(made);
    DataCopy(target, out.DeQue<float>(), 64);
#if defined(KEPT)  // so many elements go to the workspace, and 64 come back
    target.SetGlobalBuffer((float*)workspace);
    DataCopy(target[KEPT ? 0 : 64], made, KEPT ? KEPT : 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(given, target, 64);
#endif
    in.FreeTensor(given);
    out.FreeTensor(made);
}
