// Its tiling goes wrong as the attribute `fault` says, and otherwise records what it was given.
#include <stdexcept>

#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

constexpr int32_t STEP = 1;

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint8_t, small);
TILING_DATA_FIELD_DEF_ARR(int16_t, 3, row);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(Seen)
TILING_DATA_FIELD_DEF(int32_t, step);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF(bool, isFractal);
TILING_DATA_FIELD_DEF(int64_t, originCols);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Probe, Seen)

static ge::graphStatus Tile(gert::TilingContext* context) {
    const std::string fault = context->GetAttrs()->GetStr(0);
    const gert::RuntimeAttrs& attrs = *context->GetAttrs();
    if (fault == "shows scale") printf("%.9f %.9f\n", *attrs.GetFloat(2), *attrs.GetAttrPointer<double>(2));
    OP_LOGD(context, "nobody sees this");
    OP_CHECK_IF(fault == "refuses", OP_LOGE(context, "it is %d%% wrong", 100), return ge::GRAPH_FAILED);  // log
    if (fault == "prints") return printf("no luck\n");
    if (fault == "crashes") return context->GetInputShape(9)->GetStorageShape().GetDimNum();  // crash
    if (fault == "throws") throw std::length_error("too long");
    if (fault == "exits") exit(0);
    while (fault == "loops") continue;

    Seen seen;
    seen.SetDataPtr(context->GetRawTilingData()->GetData());
    const gert::Tensor* step = context->GetInputTensor(fault == "peeks" ? 0 : 1);
    seen.set_step(STEP * *step->GetData<int32_t>());
    const gert::ContinuousVector* row = context->GetAttrs()->GetListListInt(1)->Get(1);
    seen.inner.set_small(row->GetSize());
    std::copy_n(static_cast<const int64_t*>(row->GetData()), row->GetSize(), seen.inner.get_row());
    seen.set_isFractal(context->GetInputDesc(0)->GetStorageFormat() == ge::FORMAT_FRACTAL_NZ);
    const gert::Shape& origin = context->GetInputShape(0)->GetOriginShape();
    seen.set_originCols(origin[origin.GetDimNum() - 1]);
    context->GetRawTilingData()->SetDataSize(fault == "short" ? 4 : seen.GetDataSize());
    context->SetTilingKey(fault == "key" ? 7 : 1);
    return context->SetBlockDim(fault != "idle");
}

namespace ops {
struct Probe : OpDef {
    explicit Probe(const char* name) : OpDef(name) {
        Input("x").DataTypeList({ge::DT_INT32}).FormatList({ge::FORMAT_ND, ge::FORMAT_FRACTAL_NZ});
        Input("step").DataTypeList({ge::DT_INT32}).ValueDepend(REQUIRED);
        Output("x").Follow("x");
        Output("total").DataTypeList({ge::DT_INT32}).InitValue(100);
        Attr("fault").AttrType(OPTIONAL).String("none");
        Attr("table").AttrType(OPTIONAL).ListListInt({{1}, {20, 30}});
        Attr("scale").AttrType(OPTIONAL).Float(0.5);
        AICore().SetTiling(Tile).AddConfig("ascend310p").AddConfig("ascend910b");
    }
};
OP_ADD(Probe);
}  // namespace ops

// A host may open AscendC beside a namespace that has a kernel's names, as matmul_tiling does.
namespace AscendC {}
namespace own {
enum class TPosition { GM };
}
using namespace AscendC;
using namespace own;
static_assert(TPosition::GM == own::TPosition::GM);
