#include "../op_kernel/weighted_sum_tiling.h"

#include "register/op_impl_registry.h"
#include "shared/shares.h"
#include "tiling/platform/platform_ascendc.h"

struct Info {
    uint32_t cores;
};

ge::graphStatus ForOtherChips(gert::TilingContext* context);  // which nothing defines

static ge::graphStatus Parse(gert::TilingParseContext* context) {
    context->GetCompiledInfo<Info>()->cores =
        platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context) {
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    if (platform.GetCurNpuArch() != NpuArch::DAV_2201) return ForOtherChips(context);
    const gert::Tensor* first = context->GetDynamicInputTensor(0, 0);
    const auto* weights = context->GetAttrs()->GetListFloat(0);
    sums::Plan plan = {};
    plan.count = first->GetShapeSize();
    context->SetBlockDim(shared::BlocksFor(plan.count, context->GetCompileInfo<Info>()->cores));
    plan.share = plan.count / context->GetBlockDim();
    plan.more.grid[1][0] = shared::LEAST_SHARE;
    std::copy_n(weights->GetData(), weights->GetSize(), plan.weights);
    context->GetRawTilingData()->Append(plan);
    const size_t system = *context->GetAttrs()->GetBool(1) ? 0 : platform.GetLibApiWorkSpaceSize();
    context->GetWorkspaceSizes(1)[0] = system + first->GetSize();
    const size_t terms = context->GetIrInputInstanceInfo(0)->GetInstanceNum();
    ASCENDC_TPL_SEL_PARAM(context, first->GetDataType(), terms, context->GetOptionalInputShape(1) != nullptr);
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(WeightedSum).Tiling(Tile).TilingParse<Info>(Parse);
