// The tiling of Habits, outside its folder. It reads its factor from the JSON in the attribute `plan`, if there is any.
#include <nlohmann/json.hpp>

#include "../../habits/op_kernel/arch35/habits_dag.h"
#include "atvoss/elewise/elewise_tiling.h"
#include "graph/operator_reg.h"
#include "log/log.h"
#include "op_api/limits_of_calls.h"
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"

static_assert(std::max(AscendC::ONE_BLK_SIZE, uint32_t(1)) == 32);

REG_OP(Habits).INPUT(x, TensorType({DT_FLOAT})).OUTPUT(y, TensorType({DT_FLOAT})).OP_END_FACTORY_REG(Habits);

ge::graphStatus TileFor950(Ops::Base::ElewiseBaseTiling& tiling);

namespace tuningtiling {
struct OpBankKeyFuncRegistryV2 {
    OpBankKeyFuncRegistryV2(const char* type);
} registered("Habits");
}  // namespace tuningtiling

struct Plan {
    float factor;
    int64_t sizes[2];
    std::string name;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, factor, sizes, name)

static ge::graphStatus Tile(gert::TilingContext* context) try {
    nlohmann::json given = nlohmann::json::parse(context->GetAttrs()->GetStr(0));
    const Plan plan = given.empty() ? Plan{USUAL_FACTOR, {}, ""} : given.at("plan").get<Plan>();
    if (given.contains("more")) printf("%s %s\n", nlohmann::json(plan).dump().c_str(), given["more"].dump().c_str());
    *context->GetTilingData<float>() = plan.factor;
    OP_LOGW("a subject alone");
    if (context->GetInputDesc(0)->GetOriginFormat() == ge::FORMAT_NCDHW) printf("a volume\n");
    *context->GetWorkspaceSizes(1) = 17 << 20;
    return context->SetBlockDim(1);
} catch (const nlohmann::json::exception& error) {
    OP_LOGE(context, "%s", error.what());
    return ge::GRAPH_FAILED;
}

IMPL_OP_OPTILING(Habits).Tiling(Tile);
