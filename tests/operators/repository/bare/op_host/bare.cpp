// Its OpDef has tensors only in a config, and no attributes.
#include "ascendc/host_api/tiling/template_argument.h"
#include "log/log.h"
#include "register/op_def_registry.h"

using namespace AscendC;

static ge::graphStatus Tile(gert::TilingContext* context) {
    OP_LOGW("a message in the place of a name");
    const gert::RuntimeAttrs& attrs = *context->GetAttrs();
    *context->GetTilingData<float>() = *attrs.GetFloat(0) * *attrs.GetInt(1) + *attrs.GetBool(2) + *attrs.GetStr(3);
    return context->SetBlockDim(1);
}

namespace ops {
struct Bare : OpDef {
    explicit Bare(const char* name) : OpDef(name) {
        OpAICoreConfig config;
        config.Input("x").DataType({ge::DT_FLOAT});
        config.Output("y").DataType({ge::DT_FLOAT});
        AICore().SetTiling(Tile).AddConfig("ascend910b", config);
    }
};
OP_ADD(Bare);
}  // namespace ops
