#include "kernel_operator.h"

KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);

extern "C" __global__ __aicore__ void bare(GM_ADDR x, GM_ADDR y, GM_ADDR, GM_ADDR tiling) {
    if (*(float*)x < 0) AscendC::GroupBarrier<AscendC::PipeMode::MTE3_MODE> barrier(y, 1, 1);
    *(float*)y = *(float*)x + *(float*)tiling;
}
