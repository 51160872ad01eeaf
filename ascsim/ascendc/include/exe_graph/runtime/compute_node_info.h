// What a tiling function is told of one call: its tensors and its attributes. runtime/tiling.cpp fills them in.
#pragma once

#include "exe_graph/runtime/shape.h"

namespace ascsim {

// Null if the input has no values. They are fetched only when a tiling asks, since most are large and never read.
void* values_of_input(int64_t input, size_t bytes);

template <class T>
const T* item(const std::vector<T>& items, size_t place) {
    return place < items.size() ? &items[place] : nullptr;
}

}  // namespace ascsim

namespace gert {

using UINT32 = uint32_t;
using TensorAddress = void*;
enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing };

struct TensorPlacementUtils {
    static bool IsOnHost(TensorPlacement place) { return place != kOnDeviceHbm; }
    static bool IsOnDevice(TensorPlacement place) { return place == kOnDeviceHbm; }
    static bool IsOnHostFollowing(TensorPlacement place) { return place == kFollowing; }
    static bool IsOnHostNotFollowing(TensorPlacement place) { return place == kOnHost; }
};

class CompileTimeTensorDesc {
public:
    ge::DataType GetDataType() const { return type_; }
    const StorageFormat& GetFormat() const { return format_; }
    ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
    ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
    void SetDataType(ge::DataType type) { type_ = type; }
    void SetOriginFormat(ge::Format format) { format_.SetOriginFormat(format); }
    void SetStorageFormat(ge::Format format) { format_.SetStorageFormat(format); }

private:
    ge::DataType type_ = ge::DT_FLOAT;
    StorageFormat format_;
};

class Tensor : public CompileTimeTensorDesc {
public:
    const StorageShape& GetShape() const { return shape_; }
    StorageShape& GetShape() { return shape_; }
    const Shape& GetOriginShape() const { return shape_.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape_.GetStorageShape(); }
    Shape& MutableOriginShape() { return shape_.MutableOriginShape(); }
    Shape& MutableStorageShape() { return shape_.MutableStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), GetDataType()); }
    TensorPlacement GetPlacement() const { return kOnHost; }
    void* GetAddr() const { return ascsim_input < 0 ? nullptr : ascsim::values_of_input(ascsim_input, GetSize()); }

    template <class T>
    T* GetData() const {
        return static_cast<T*>(GetAddr());
    }

    int64_t ascsim_input = -1;  // its flat index

private:
    StorageShape shape_;
};

// Its elements follow it in memory.
class ContinuousVector {
public:
    size_t GetSize() const { return size_; }
    size_t GetCapacity() const { return size_; }
    const void* GetData() const { return this + 1; }
    void* MutableData() { return this + 1; }

private:
    size_t size_;
};

template <class T>
struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
    T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

// Its elements are the distances to its vectors, in bytes.
class ContinuousVectorVector : TypedContinuousVector<size_t> {
public:
    using ContinuousVector::GetSize;

    const ContinuousVector* Get(size_t place) const {
        const char* start = reinterpret_cast<const char*>(this);
        return place < GetSize() ? reinterpret_cast<const ContinuousVector*>(start + GetData()[place]) : nullptr;
    }
};

struct RuntimeAttrs {
    std::vector<const void*> ascsim_values;

    // A Float is followed by its double, which is what a tiling gets from an aclnn call that passes one.
    template <class T>
    const T* GetAttrPointer(size_t index) const {
        constexpr size_t skipped = std::is_same_v<std::remove_const_t<T>, double>;
        return index < GetAttrNum() ? static_cast<const T*>(ascsim_values[index]) + skipped : nullptr;
    }

    size_t GetAttrNum() const { return ascsim_values.size(); }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
};

// Which of the tensors belong to one input or output of the OpDef.
struct AnchorInstanceInfo {
    size_t start, count;

    size_t GetInstanceStart() const { return start; }
    size_t GetInstanceNum() const { return count; }
};

// The inputs, or the outputs. An optional one that is absent takes no place among the tensors.
struct AscsimSide {
    std::vector<AnchorInstanceInfo> declared;
    std::vector<Tensor> tensors;

    const Tensor* at(size_t index) const { return ascsim::item(tensors, index); }
    const Tensor* instance(size_t index, size_t number) const {
        return index < declared.size() && number < declared[index].count ? at(declared[index].start + number) : nullptr;
    }
};

struct ComputeNodeInfo {
    const char *name, *type;
    AscsimSide inputs, outputs;
    RuntimeAttrs attrs;

    const char* GetNodeName() const { return name; }
    const char* GetNodeType() const { return type; }
    const RuntimeAttrs* GetAttrs() const { return &attrs; }
    size_t GetInputsNum() const { return inputs.tensors.size(); }
    size_t GetOutputsNum() const { return outputs.tensors.size(); }
    size_t GetIrInputsNum() const { return inputs.declared.size(); }
    size_t GetIrOutputsNum() const { return outputs.declared.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t index) const { return ascsim::item(inputs.declared, index); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t index) const {
        return ascsim::item(outputs.declared, index);
    }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return inputs.at(index); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return outputs.at(index); }
};

}  // namespace gert
