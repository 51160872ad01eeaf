// What the cases share. Each case has a twin of the same name in the .py beside it, or a test of its values.
#pragma once

#include "kernel_operator.h"

using namespace AscendC;

template <class T>
__aicore__ LocalTensor<T> slot(uint32_t number, TPosition position = TPosition::VECCALC) {
    return LocalTensor<T>(position, 8192 * number, 8192 * 8 / SizeOfBits<T>::value);
}

template <class T>
__aicore__ GlobalTensor<T> gm(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

template <class T>
__aicore__ T* raw(const LocalTensor<T>& tensor) {
    return (T*)tensor.GetPhyAddr();
}

// A target and two sources in each of four types, and three tensors for other uses.
#define UB_TENSORS                                                                               \
    [[maybe_unused]] auto d = slot<float>(0), a = slot<float>(1), b = slot<float>(2);            \
    [[maybe_unused]] auto hd = slot<half>(3), ha = slot<half>(4), hb = slot<half>(5);            \
    [[maybe_unused]] auto sd = slot<int16_t>(6), sa = slot<int16_t>(7), sb = slot<int16_t>(8);   \
    [[maybe_unused]] auto id = slot<int32_t>(9), ia = slot<int32_t>(10), ib = slot<int32_t>(11); \
    [[maybe_unused]] auto bytes = slot<uint8_t>(12);                                             \
    [[maybe_unused]] auto words = slot<uint32_t>(13);                                            \
    [[maybe_unused]] auto chars = slot<int8_t>(14)

#define CASE(name) __aicore__ void name([[maybe_unused]] GM_ADDR x, [[maybe_unused]] GM_ADDR z)

// One entry for them all, so that a file is loaded once.
#define CASES(...)                                                                    \
    extern "C" __global__ __aicore__ void run(GM_ADDR x, GM_ADDR z, uint32_t which) { \
        void (*const cases[])(GM_ADDR, GM_ADDR) = {__VA_ARGS__};                      \
        cases[which](x, z);                                                           \
    }
