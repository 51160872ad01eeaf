#include "register/op_def_registry.h"

namespace ops {
struct WeightedSum : OpDef {
    explicit WeightedSum(const char* name) : OpDef(name) {
        Input("terms").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Output("y").Follow("terms");
        Attr("weights").ListFloat();
        Attr("forgets_system").AttrType(OPTIONAL).Bool(false);
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(WeightedSum);
}  // namespace ops
