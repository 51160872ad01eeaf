// How an operator registers its tiling. Whatever else it registers is for the graph engine, and is dropped.
#pragma once

#include <map>
#include <memory>

#include "exe_graph/runtime/tiling_context.h"

// CANN's headers bring it with them, and hosts lean on that.
#define FMK_FUNC_HOST_VISIBILITY

namespace ascsim {

using TilingFunction = ge::graphStatus (*)(gert::TilingContext*);

struct Implementation {
    TilingFunction tiling = nullptr;
    std::function<ge::graphStatus(gert::AscsimCall&)> parse;  // makes the compile info
    std::set<int32_t> value_inputs;                           // those whose values the tiling is given
};

inline std::map<std::string, Implementation>& implementations() {
    static std::map<std::string, Implementation> by_type;
    return by_type;
}

}  // namespace ascsim

// A setter, for chaining, of something that makes no difference here.
#define ASCSIM_IGNORES(Name)                                       \
    template <class... Arguments>                                  \
    auto& Name(const Arguments&...) {                              \
        return *this;                                              \
    }                                                              \
    template <class Item, class... Arguments>                      \
    auto& Name(std::initializer_list<Item>, const Arguments&...) { \
        return *this;                                              \
    }

namespace gert {

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
public:
    using TilingKernelFunc = ascsim::TilingFunction;

    explicit OpImplRegisterV2(const char* type) : own_(ascsim::implementations()[type]) {}

    OpImplRegisterV2& Tiling(TilingKernelFunc tiling, size_t /* most bytes */ = 0) {
        own_.tiling = tiling;
        return *this;
    }

    template <class Info>
    OpImplRegisterV2& TilingParse(ge::graphStatus (*parse)(TilingParseContext*)) {
        own_.parse = [parse](AscsimCall& call) {
            call.compile_info = new Info();
            TilingParseContext context(call);
            return parse ? parse(&context) : ge::GRAPH_SUCCESS;
        };
        return *this;
    }

    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs) {
        own_.value_inputs.insert(inputs);
        return *this;
    }

    OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                                 std::initializer_list<TilingPlacement> = {}) {
        return InputsDataDependency(inputs);
    }

    OpImplRegisterV2& InferShape(ge::graphStatus (*)(InferShapeContext*)) { return *this; }
    OpImplRegisterV2& InferDataType(ge::graphStatus (*)(InferDataTypeContext*)) { return *this; }
    ASCSIM_IGNORES(InferShapeRange)
    ASCSIM_IGNORES(InferOutDataTypeSameWithFirstInput)
    ASCSIM_IGNORES(GenSimplifiedKey)
    ASCSIM_IGNORES(HostInputs)
    ASCSIM_IGNORES(NullableOutputs)
    ASCSIM_IGNORES(OutputShapeDependOnCompute)
    ASCSIM_IGNORES(OpExecuteFunc)
    ASCSIM_IGNORES(ExceptionDumpParseFunc)

private:
    ascsim::Implementation& own_;
};

}  // namespace gert

#define ASCSIM_JOINED(first, second) first##second
#define ASCSIM_NUMBERED(name, number) ASCSIM_JOINED(name, number)
#define IMPL_OP(type)                                                                                 \
    [[maybe_unused]] static ::gert::OpImplRegisterV2 ASCSIM_NUMBERED(ascsim_operator_, __COUNTER__) = \
        ::gert::OpImplRegisterV2(#type)
#define IMPL_OP_OPTILING IMPL_OP
#define IMPL_OP_INFERSHAPE IMPL_OP
#define DEVICE_IMPL_OP_OPTILING IMPL_OP
