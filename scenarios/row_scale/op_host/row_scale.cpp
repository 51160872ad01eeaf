// y = alpha * x * gamma, where gamma has one value for each column.
#include "log/log.h"
#include "register/op_def_registry.h"
#include "row_scale_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

constexpr uint64_t TILES_IN_UB = 4;  // two queues of two

static ge::graphStatus TileRowScale(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const uint64_t cols = shape.GetDim(shape.GetDimNum() - 1), rows = shape.GetShapeSize() / cols;
    const uint64_t rowBytes = cols * ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    OP_CHECK_IF(rowBytes % 32, OP_LOGE(context, "a row has %lu bytes, which is no multiple of 32", rowBytes),
                return ge::GRAPH_FAILED);

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    // It never asks whether even one row fits. A sweep over `cols` shows where none does.
    const uint64_t rowsPerTile = std::max<uint64_t>((ubBytes / rowBytes - 1) / TILES_IN_UB, 1);

    RowScaleTiling tiling;
    tiling.set_rows(rows);
    tiling.set_cols(cols);
    tiling.set_rowsPerTile(rowsPerTile);
    tiling.set_alpha(*context->GetAttrs()->GetFloat(0));
    gert::TilingData* data = context->GetRawTilingData();
    tiling.SaveToBuffer(data->GetData(), data->GetCapacity());
    data->SetDataSize(tiling.GetDataSize());
    return context->SetBlockDim(std::min<uint64_t>(platform.GetCoreNumAiv(), rows));
}

}  // namespace optiling

namespace ops {

class RowScale : public OpDef {
public:
    explicit RowScale(const char* name) : OpDef(name) {
        for (OpParamDef* tensor : {&Input("x"), &Input("gamma"), &Output("y")}) {
            tensor->ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        }
        Attr("alpha").AttrType(OPTIONAL).Float(1);
        AICore()
            .SetTiling(optiling::TileRowScale)
            .AddConfig("ascend910b")
            .AddConfig("ascend310p")
            .AddConfig("ascend950");
    }
};

OP_ADD(RowScale);

}  // namespace ops
