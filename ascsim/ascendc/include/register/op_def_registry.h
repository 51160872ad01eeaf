// An operator's definition: its inputs, outputs and attributes, and the chips that it is for.
#pragma once

#include <deque>
#include <iostream>  // hosts count on the vendor's header to bring it

#include "ascsim/json.h"
#include "graph/operator.h"
#include "register/op_impl_registry.h"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope { ALL, TILING };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption { DEFAULT, STRICT };
enum class HcclServerType { AICPU, AICORE, CCU };
enum class CommentSection { CATEGORY, BRIEF, CONSTRAINTS, RESTRICTIONS, SEE, THIRDPARTYFWKCOMPAT };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
    template <class Number>
    ScalarVar(ScalarType, Number number) : value(number) {}
    double value;
};

// Each setter keeps its value under a key, for operators/definition.py.
template <class Self>
class AscsimSettings {
public:
    ascsim::Json ascsim_settings;

protected:
    template <class Value>
    Self& keep(const char* key, const Value& value) {
        ascsim_settings.set(key, value);
        return static_cast<Self&>(*this);
    }
};

class OpParamDef : public AscsimSettings<OpParamDef> {
public:
    OpParamDef& ParamType(Option option) { return keep("option", option); }
    OpParamDef& DataType(std::vector<ge::DataType> types) { return keep("types", types).keep("any_type", false); }
    OpParamDef& DataTypeList(std::vector<ge::DataType> types) { return keep("types", types).keep("any_type", true); }
    OpParamDef& Format(std::vector<ge::Format> formats) { return keep("formats", formats).keep("any_format", false); }
    OpParamDef& FormatList(std::vector<ge::Format> formats) {
        return keep("formats", formats).keep("any_format", true);
    }
    OpParamDef& ValueDepend(Option option, DependScope = DependScope::ALL) {
        return keep("gives_values", option != IGNORE);
    }
    OpParamDef& OutputShapeDependOnCompute() { return keep("has_computed_shape", true); }
    OpParamDef& InitValue(uint64_t value) { return keep("first_values", std::vector<double>{double(value)}); }
    OpParamDef& InitValue(const ScalarVar& value) { return InitValue(std::vector<ScalarVar>{value}); }
    OpParamDef& Follow(const char* other, FollowType what = FollowType::ALL) {
        if (what == FollowType::ALL || what == FollowType::DTYPE) keep("type_of", other);
        return what == FollowType::ALL || what == FollowType::FORMAT ? keep("format_of", other) : *this;
    }

    OpParamDef& InitValue(const std::vector<ScalarVar>& values) {
        std::vector<double> numbers;
        for (const ScalarVar& each : values) numbers.push_back(each.value);
        return keep("first_values", numbers);
    }

    OpParamDef& UnknownShapeFormat(std::vector<ge::Format>) { return *this; }
    OpParamDef& DataTypeForBinQuery(std::vector<ge::DataType>) { return *this; }
    OpParamDef& FormatForBinQuery(std::vector<ge::Format>) { return *this; }
    OpParamDef& Scalar() { return keep("is_scalar", true); }
    ASCSIM_IGNORES(AutoContiguous)
    ASCSIM_IGNORES(IgnoreContiguous)
    ASCSIM_IGNORES(ScalarList)
    ASCSIM_IGNORES(To)
    ASCSIM_IGNORES(Version)
    ASCSIM_IGNORES(Comment)
};

#define ASCSIM_ATTRIBUTE(Name, ...)                   \
    OpAttrDef& Name() { return keep("kind", #Name); } \
    OpAttrDef& Name(__VA_ARGS__ value) { return Name().keep("default", value); }

class OpAttrDef : public AscsimSettings<OpAttrDef> {
public:
    OpAttrDef& AttrType(Option option) { return keep("option", option); }
    ASCSIM_ATTRIBUTE(Bool, bool)
    ASCSIM_ATTRIBUTE(Int, int64_t)
    ASCSIM_ATTRIBUTE(Float, float)
    ASCSIM_ATTRIBUTE(String, const char*)
    ASCSIM_ATTRIBUTE(ListBool, std::vector<bool>)
    ASCSIM_ATTRIBUTE(ListInt, std::vector<int64_t>)
    ASCSIM_ATTRIBUTE(ListFloat, std::vector<float>)
    ASCSIM_ATTRIBUTE(ListListInt, std::vector<std::vector<int64_t>>)
    ASCSIM_IGNORES(Version)
    ASCSIM_IGNORES(Comment)
};

#undef ASCSIM_ATTRIBUTE

// In the order in which they were first named.
template <class Definition>
class AscsimNamed {
public:
    Definition& operator[](const std::string& name) {
        for (auto& [known, definition] : items_) {
            if (known == name) return definition;
        }
        return items_.emplace_back(name, Definition()).second;
    }

    ascsim::Json described() const {
        ascsim::Json all;
        for (const auto& [name, definition] : items_) all.set(name, definition.ascsim_settings);
        return all;
    }

private:
    std::deque<std::pair<std::string, Definition>> items_;
};

class AscsimTensors {
public:
    OpParamDef& Input(const char* name) { return inputs_[name]; }
    OpParamDef& Output(const char* name) { return outputs_[name]; }
    ascsim::Json ascsim_tensors() const {
        return ascsim::Json().set("inputs", inputs_.described()).set("outputs", outputs_.described());
    }

private:
    AscsimNamed<OpParamDef> inputs_, outputs_;
};

class OpAICoreConfig : public AscsimTensors, public AscsimSettings<OpAICoreConfig> {
public:
    OpAICoreConfig(const char* /* chip */ = "") {}
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) { return keep(key, value); }
    ASCSIM_IGNORES(DynamicCompileStaticFlag)
    ASCSIM_IGNORES(DynamicFormatFlag)
    ASCSIM_IGNORES(DynamicRankSupportFlag)
    ASCSIM_IGNORES(DynamicShapeSupportFlag)
    ASCSIM_IGNORES(NeedCheckSupportFlag)
    ASCSIM_IGNORES(PrecisionReduceFlag)
};

class OpAICoreDef : public AscsimSettings<OpAICoreDef> {
public:
    OpAICoreDef& SetTiling(ascsim::TilingFunction tiling) {
        ascsim_tiling = tiling;
        return *this;
    }

    OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {}) {
        return keep(chip, config.ascsim_tensors().set("settings", config.ascsim_settings));
    }

    optiling::OP_CHECK_FUNC GetCheckSupport() const { return nullptr; }
    optiling::OP_CHECK_FUNC GetOpSelectFormat() const { return nullptr; }
    ASCSIM_IGNORES(SetCheckSupport)
    ASCSIM_IGNORES(SetOpSelectFormat)
    ASCSIM_IGNORES(SetOpSupportInfo)
    ASCSIM_IGNORES(SetOpSpecInfo)
    ASCSIM_IGNORES(SetParamGeneralize)
    ASCSIM_IGNORES(LaunchWithZeroEleOutputTensors)

    ascsim::TilingFunction ascsim_tiling = nullptr;
};

// For the AI CPU and for communication, neither of which is simulated.
struct OpOtherDef {
    ASCSIM_IGNORES(Engine)
    ASCSIM_IGNORES(ExtendCfgInfo)
    ASCSIM_IGNORES(HcclGroup)
    ASCSIM_IGNORES(HcclServerType)
};

class OpDef : public AscsimTensors {
public:
    explicit OpDef(const char* /* type */) {}

    OpAttrDef& Attr(const char* name) { return attrs_[name]; }
    OpAICoreDef& AICore() { return core_; }
    OpOtherDef& AICPU() { return other_; }
    OpOtherDef& MC2() { return other_; }
    OpDef& SetInferShape(ge::graphStatus (*)(gert::InferShapeContext*)) { return *this; }
    OpDef& SetInferDataType(ge::graphStatus (*)(gert::InferDataTypeContext*)) { return *this; }
    ASCSIM_IGNORES(SetInferShapeRange)
    ASCSIM_IGNORES(FormatMatchMode)
    ASCSIM_IGNORES(EnableFallBack)
    ASCSIM_IGNORES(Comment)

    ascsim::Json ascsim_described() const {
        return ascsim_tensors().set("attrs", attrs_.described()).set("chips", core_.ascsim_settings);
    }

private:
    AscsimNamed<OpAttrDef> attrs_;
    OpAICoreDef core_;
    OpOtherDef other_;
};

}  // namespace ops

namespace ascsim {

// Each is made only once main() runs, since it may use its file's other globals.
inline std::map<std::string, ops::OpDef (*)()>& definitions() {
    static std::map<std::string, ops::OpDef (*)()> by_type;
    return by_type;
}

struct MoreConfig {
    const char *type, *chip;
    ops::OpAICoreConfig (*make)();
};

inline std::vector<MoreConfig>& more_configs() {
    static std::vector<MoreConfig> configs;
    return configs;
}

}  // namespace ascsim

#define OP_ADD(Type, ...)                                      \
    [[maybe_unused]] static const auto ascsim_defines_##Type = \
        ::ascsim::definitions()[#Type] = []() -> ::ops::OpDef { return Type(#Type); }

#define REGISTER_OP_AICORE_CONFIG(type, chip, make)                        \
    [[maybe_unused]] static const auto ascsim_configures_##type##_##chip = \
        ::ascsim::more_configs().emplace_back(::ascsim::MoreConfig{#type, #chip, make})
