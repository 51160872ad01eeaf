// A node of the graph engine. An OpDef's checks of support and choices of format take one, and are never called here.
#pragma once

#include "graph/tensor.h"

namespace ge {

struct TensorDesc {
    Shape GetShape() const;
    Shape GetOriginShape() const;
    Format GetFormat() const;
    Format GetOriginFormat() const;
    DataType GetDataType() const;
    int64_t GetSize() const;
    void SetShape(const Shape& shape);
    void SetOriginShape(const Shape& shape);
    void SetFormat(Format format);
    void SetOriginFormat(Format format);
    void SetDataType(DataType type);
};

class Operator {
public:
    std::string GetName() const;
    std::string GetOpType() const;
    graphStatus GetName(AscendString& name) const;
    graphStatus GetOpType(AscendString& type) const;
    size_t GetInputsSize() const;
    size_t GetOutputsSize() const;
    TensorDesc GetInputDesc(uint32_t index) const;
    TensorDesc GetInputDesc(const std::string& name) const;
    TensorDesc GetInputDescByName(const char* name) const;
    TensorDesc GetOutputDesc(uint32_t index) const;
    TensorDesc GetOutputDesc(const std::string& name) const;
    TensorDesc GetOutputDescByName(const char* name) const;
    TensorDesc GetDynamicInputDesc(const std::string& name, uint32_t number) const;
    graphStatus TryGetInputDesc(const std::string& name, TensorDesc& description) const;
    graphStatus UpdateOutputDesc(const std::string& name, const TensorDesc& description);

    template <class Value>
    graphStatus GetAttr(const std::string& name, Value& value) const;
};

}  // namespace ge

namespace optiling {

using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator&, ge::AscendString&);

struct OpCheckFuncHelper {
    OpCheckFuncHelper(const char* /* purpose */, const char* /* type */, OP_CHECK_FUNC) {}
};

}  // namespace optiling

#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"
#define FUNC_GET_OP_SUPPORT_INFO "get_op_support_info"
#define FUNC_GET_SPECIFIC_INFO "get_op_specific_info"
