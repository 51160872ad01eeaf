// An operator's prototype for the graph engine, which some hosts include. Its OpDef says the same, so it is dropped.
#pragma once

#include "graph/operator.h"

namespace ascsim {
struct Prototype {
    constexpr Prototype more() const { return {}; }
};
}  // namespace ascsim

#define REG_OP(type) [[maybe_unused]] constexpr auto ascsim_prototype_##type = ::ascsim::Prototype()
#define INPUT(...) more()
#define OPTIONAL_INPUT(...) more()
#define DYNAMIC_INPUT(...) more()
#define OUTPUT(...) more()
#define DYNAMIC_OUTPUT(...) more()
#define ATTR(...) more()
#define REQUIRED_ATTR(...) more()
#define DATATYPE(...) more()
#define OP_END_FACTORY_REG(type) more();
