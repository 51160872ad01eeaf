// A whole program. Its argument says what it is to do.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "aclrtlaunch_add.h"
#include "kernel_operator.h"

constexpr uint32_t COUNT = 256;

extern "C" __global__ __aicore__ void add(GM_ADDR data, float addend, uint32_t count) {
    AscendC::GlobalTensor<float> own;
    own.SetGlobalBuffer((__gm__ float*)data + AscendC::GetBlockIdx() * count);
    AscendC::LocalTensor<float> tile(AscendC::TPosition::VECCALC, 0, COUNT);
    DataCopy(tile, own, count);  // the load
    AscendC::PipeBarrier<PIPE_ALL>();
    Adds(tile, tile, addend, count);
    AscendC::PipeBarrier<PIPE_ALL>();
    DataCopy(own, tile, count);
    if (AscendC::GetBlockIdx() == 0) AscendC::printf("adds %.0f\n", addend);
}

__global__ __aicore__ void accumulate(GM_ADDR sums) {
    AscendC::GlobalTensor<float> own;
    own.SetGlobalBuffer((__gm__ float*)sums);
    AscendC::LocalTensor<float> ones(AscendC::TPosition::VECCALC, 0, 8);
    Duplicate(ones, 1.0f, 8);
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::SetAtomicAdd<float>();
    DataCopy(own, ones, 8);
    AscendC::SetAtomicNone();
}

int main(int, char** argv) {
    const std::string task = argv[1];
    const size_t bytes = COUNT * sizeof(float);
    std::vector<float> values(COUNT, 1);
    aclrtStream stream;
    aclrtEvent start, end;
    uint8_t* data;
    aclrtCreateStream(&stream);
    aclrtCreateEvent(&start);
    aclrtCreateEvent(&end);
    aclrtMalloc((void**)&data, task == "huge" ? size_t(8) << 30 : bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    if (task == "uncleared") accumulate<<<1, nullptr, stream>>>(data);
    if (task == "unwritten") add<<<1, nullptr, stream>>>(data, 0, COUNT);
    aclrtMemcpy(data, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    if (task == "peek") return *(volatile uint8_t*)data;  // peek
    if (task == "find") return std::puts(realpath("/proc/self/exe", nullptr)) < 0;

    std::puts("starts");
    add<<<2, nullptr, stream>>>(data, 2, COUNT / 2);
    aclrtRecordEvent(start, stream);
    ACLRT_LAUNCH_KERNEL(add)(task == "overrun" ? 2 : task != "none", stream, data, 4.0f, COUNT);
    aclrtRecordEvent(end, stream);
    aclrtSynchronizeStream(stream);

    float milliseconds;
    aclrtEventElapsedTime(&milliseconds, start, end);
    aclrtMemcpy(values.data(), bytes, data, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("%.0f in %.3f us\n", values.back(), 1000 * milliseconds);
    aclrtFree(data);
    if (aclrtFreeHost(&milliseconds) == ACL_SUCCESS) return 4;
    return values.back() == 7 && task != "fail" ? 0 : 3;
}
