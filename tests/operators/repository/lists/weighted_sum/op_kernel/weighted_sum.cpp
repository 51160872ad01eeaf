// y = bias + the sum of weight * term. It goes by way of the workspace.
#include "../list_base/drain.h"
#include "kernel_operator_list_tensor_intf.h"
#include "weighted_sum_tiling.h"

using namespace AscendC;

template <class T, uint32_t TERMS, bool HAS_BIAS>
__global__ __aicore__ void weighted_sum(GM_ADDR terms, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(sums::Plan);
    GET_TILING_DATA(plan, tiling);
    static_assert(std::is_same_v<T, DTYPE_TERMS> && FORMAT_Y == FORMAT_ND);
    ListTensorDesc list(terms);
    assert(list.GetSize() == TERMS && (bias != nullptr) == HAS_BIAS && GetUserWorkspace(workspace) == workspace);
    LocalTensor<T> sum(TPosition::VECCALC, 0, plan.share), term(TPosition::VECCALC, 65536, plan.share);
    GlobalTensor<T> from, kept, to;
    const int64_t start = GetBlockIdx() * plan.share;
    kept.SetGlobalBuffer((__gm__ T*)workspace + start);
    to.SetGlobalBuffer((__gm__ T*)y + start);
    from.SetGlobalBuffer((__gm__ T*)bias + start);
    HAS_BIAS ? DataCopy(sum, from, plan.share) : Duplicate(sum, T(0), plan.share);
    for (uint32_t i = 0; i < TERMS; ++i) {
        from.SetGlobalBuffer(list.GetDataPtr<T>(i) + start);
        DataCopy(term, from, plan.share);
        Drain();
        Axpy(sum, term, T(plan.weights[i]), plan.share);
        Drain();
    }
    DataCopy(kept, sum, plan.share);  // workspace
    Drain();
    DataCopy(term, kept, plan.share);
    Drain();
    DataCopy(to, term, plan.share);
}
