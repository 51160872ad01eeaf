// What the vendor's compiler takes, and a host's may not.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

// clang-format off
#define BOTH_SIDES __forceinline__ [host, aicore]
// clang-format on

namespace tik2 {
struct Pair {
    BOTH_SIDES constexpr Pair(int value) {
        for (int& item : items) item = value;
    }
    int items[2];
};
}  // namespace tik2

struct Aggregate {
    __aicore__ inline Aggregate() = default;
    int first, second;
};

template <class T>
struct Choices {
    template <class U>
    struct Size {
        static constexpr int value = sizeof(U);
    };
    template <>
    struct Size<void> {
        static constexpr int value = 21;
    };

    template <bool IS_FIRST>
    __aicore__ int pick() {
        return 2;
    }
    template <>
    __aicore__ int pick<true>() {
        return 1;
    }

    __aicore__ void operator()(tik2::Pair pair = tik2::Pair{0}) {
        static constexpr AscendC::IsResetLoad3dConfig config = {false, false};
        AscendC::LocalTensor<half> tensor;
        if (pair.items[0]) AscendC::LoadData<half, config>(tensor, tensor, AscendC::LoadData3DParamsV2<half>());
    }
};

template <class T, int COUNT>
__global__ __vector__ void dialect(__gm__ int32_t* z, int64_t, uint32_t last) {
    constexpr tik2::Pair pair(COUNT);
    Aggregate aggregate;
    aggregate = {1, 5};
    Choices<T> choices;
    choices();
    AscendC::LocalTensor<int32_t> row(AscendC::TPosition::VECCALC, 0, 8);
    Duplicate<int32_t>(row, aggregate.second, 8);
    AscendC::SyncAll();
    const int values[] = {pair.items[1],
                          Choices<T>::template Size<void>::value,
                          choices.template pick<true>(),
                          choices.template pick<false>(),
                          row.GetValue(7),
                          int(min(last, 9u)),
                          sizeof(__bf16),
                          __NPU_ARCH__};
#pragma unroll
    for (int i = 0; i < 8; ++i) z[i] = values[i];
}
