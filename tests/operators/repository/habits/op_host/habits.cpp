#include "register/op_def_registry.h"

static ge::graphStatus IsSupported(const ge::Operator& node, ge::AscendString&) {
    return node.GetInputDesc("x").GetShape().GetDimNum() == 1 ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

namespace ops {
struct Habits : OpDef {
    explicit Habits(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT});
        Output("y").DataType({ge::DT_FLOAT});
        Attr("plan").AttrType(OPTIONAL).String("{}");
        AICore().SetCheckSupport(IsSupported).AddConfig("ascend910b");
    }
};
OP_ADD(Habits);
static optiling::OpCheckFuncHelper check(FUNC_CHECK_SUPPORTED, "Habits", Habits("").AICore().GetCheckSupport());
}  // namespace ops
