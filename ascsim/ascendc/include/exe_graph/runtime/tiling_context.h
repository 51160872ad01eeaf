// The contexts of an operator's host functions. Only those for tiling are ever made.
#pragma once

#include <functional>  // hosts count on the vendor's headers to bring these
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "exe_graph/runtime/compute_node_info.h"
#include "platform/platform_infos_def.h"
#include "securec.h"

namespace gert {

class TilingData {
public:
    size_t GetCapacity() const { return sizeof data_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t bytes) { size_ = bytes; }
    void* GetData() { return data_; }
    const void* GetData() const { return data_; }

    void* Expand(size_t bytes) { return size_ + bytes > GetCapacity() ? nullptr : data_ + (size_ += bytes) - bytes; }

    template <class T>
    ge::graphStatus Append(const T* values, size_t count) {
        void* place = Expand(count * sizeof(T));
        return place && memcpy(place, values, count * sizeof(T)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
    }

    template <class T>
    ge::graphStatus Append(const T& value) {
        return Append(&value, 1);
    }

    template <class T>
    TilingData& operator<<(const T& value) {
        Append(value);
        return *this;
    }

private:
    size_t size_ = 0;
    alignas(64) char data_[1 << 20] = {};
};

// All that is asked and answered in one tiling.
struct AscsimCall {
    ComputeNodeInfo node;
    fe::PlatFormInfos platform;
    const char* compiled_json;
    void* compile_info;
    TilingData data;
    uint64_t key;
    uint32_t blocks, schedule_mode, local_memory_bytes;
    bool needs_atomic;
    size_t workspace_count, workspace_bytes[16];
};

class KernelContext {
public:
    explicit KernelContext(AscsimCall& call) : call_(call) {}

protected:
    AscsimCall& call_;
};

class ExtendedKernelContext : public KernelContext {
public:
    using KernelContext::KernelContext;

    const ComputeNodeInfo* GetComputeNodeInfo() const { return &call_.node; }
    const char* GetNodeName() const { return call_.node.name; }
    const char* GetNodeType() const { return call_.node.type; }
    const RuntimeAttrs* GetAttrs() const { return &call_.node.attrs; }
    fe::PlatFormInfos* GetPlatformInfo() const { return &call_.platform; }
    size_t GetComputeNodeInputNum() const { return call_.node.GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return call_.node.GetOutputsNum(); }
    auto GetIrInputInstanceInfo(size_t index) const { return call_.node.GetInputInstanceInfo(index); }
    auto GetIrOutputInstanceInfo(size_t index) const { return call_.node.GetOutputInstanceInfo(index); }

    const Tensor* GetInputTensor(size_t index) const { return call_.node.inputs.at(index); }
    const Tensor* GetDynamicInputTensor(size_t index, size_t number) const {
        return call_.node.inputs.instance(index, number);
    }
    const Tensor* GetOptionalInputTensor(size_t index) const { return GetDynamicInputTensor(index, 0); }
    const Tensor* GetRequiredInputTensor(size_t index) const { return GetDynamicInputTensor(index, 0); }

    const CompileTimeTensorDesc* GetInputDesc(size_t index) const { return GetInputTensor(index); }
    const CompileTimeTensorDesc* GetDynamicInputDesc(size_t index, size_t number) const {
        return GetDynamicInputTensor(index, number);
    }
    const CompileTimeTensorDesc* GetOptionalInputDesc(size_t index) const { return GetDynamicInputDesc(index, 0); }
    const CompileTimeTensorDesc* GetRequiredInputDesc(size_t index) const { return GetDynamicInputDesc(index, 0); }
    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return call_.node.outputs.at(index); }
};

class TilingParseContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const char* GetCompiledJson() const { return call_.compiled_json; }

    template <class T>
    T* GetCompiledInfo() {
        return static_cast<T*>(call_.compile_info);
    }
};

#define ASCSIM_SETTING(Name, Type, field)          \
    Type Get##Name() const { return call_.field; } \
    ge::graphStatus Set##Name(Type value) {        \
        call_.field = value;                       \
        return ge::GRAPH_SUCCESS;                  \
    }

class TilingContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    const StorageShape* GetInputShape(size_t index) const { return shape_of(GetInputTensor(index)); }
    const StorageShape* GetDynamicInputShape(size_t index, size_t number) const {
        return shape_of(GetDynamicInputTensor(index, number));
    }
    const StorageShape* GetOptionalInputShape(size_t index) const { return GetDynamicInputShape(index, 0); }
    const StorageShape* GetRequiredInputShape(size_t index) const { return GetDynamicInputShape(index, 0); }
    const StorageShape* GetOutputShape(size_t index) const { return shape_of(call_.node.outputs.at(index)); }

    // Every tensor is contiguous, and so no view.
    bool InputIsView(size_t) const { return false; }
    bool OutputIsView(size_t) const { return false; }
    bool OptionalInputIsView(size_t) const { return false; }
    bool RequiredInputIsView(size_t) const { return false; }
    bool DynamicInputIsView(size_t, size_t) const { return false; }
    const Stride* GetInputStride(size_t) const { return nullptr; }
    const Stride* GetOutputStride(size_t) const { return nullptr; }
    const Stride* GetOptionalInputStride(size_t) const { return nullptr; }
    const Stride* GetRequiredInputStride(size_t) const { return nullptr; }
    const Stride* GetDynamicInputStride(size_t, size_t) const { return nullptr; }
    int64_t GetInputOffset(size_t) const { return -1; }

    ASCSIM_SETTING(TilingKey, uint64_t, key)
    ASCSIM_SETTING(BlockDim, uint32_t, blocks)
    ASCSIM_SETTING(SimdNumBlocks, uint32_t, blocks)
    ASCSIM_SETTING(ScheduleMode, uint32_t, schedule_mode)
    ASCSIM_SETTING(LocalMemorySize, uint32_t, local_memory_bytes)
    ASCSIM_SETTING(DynUBufSize, uint32_t, local_memory_bytes)
    ASCSIM_SETTING(NeedAtomic, bool, needs_atomic)
    bool NeedAtomic() const { return GetNeedAtomic(); }
    int32_t GetDeterministic() const { return 0; }
    int32_t GetDeterministicLevel() const { return 0; }

    template <class T = void>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(call_.compile_info);
    }

    TilingData* GetRawTilingData() { return &call_.data; }

    template <class T>
    T* GetTilingData() {
        if (sizeof(T) > call_.data.GetCapacity()) return nullptr;
        call_.data.SetDataSize(sizeof(T));
        return static_cast<T*>(call_.data.GetData());
    }

    size_t GetWorkspaceNum() const { return call_.workspace_count; }

    size_t* GetWorkspaceSizes(size_t count) {
        if (count > std::size(call_.workspace_bytes)) return nullptr;
        call_.workspace_count = count;
        return call_.workspace_bytes;
    }

private:
    static const StorageShape* shape_of(const Tensor* tensor) { return tensor ? &tensor->GetShape() : nullptr; }
};

#undef ASCSIM_SETTING

// Shape and type inference often shares a file with the tiling. It has to build, but is never called.
struct InferShapeContext : ExtendedKernelContext {
    const Shape* GetInputShape(size_t index) const;
    const Shape* GetOptionalInputShape(size_t index) const;
    const Shape* GetRequiredInputShape(size_t index) const;
    const Shape* GetDynamicInputShape(size_t index, size_t number) const;
    Shape* GetOutputShape(size_t index);
};

struct InferDataTypeContext : ExtendedKernelContext {
    ge::DataType GetInputDataType(size_t index) const;
    ge::DataType GetOptionalInputDataType(size_t index) const;
    ge::DataType GetRequiredInputDataType(size_t index) const;
    ge::DataType GetDynamicInputDataType(size_t index, size_t number) const;
    ge::DataType GetOutputDataType(size_t index) const;
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type);
};

template <class T>
struct Range {
    T* GetMin() const;
    T* GetMax() const;
    void SetMin(T* least);
    void SetMax(T* most);
};

struct InferShapeRangeContext : ExtendedKernelContext {
    const Range<Shape>* GetInputShapeRange(size_t index) const;
    Range<Shape>* GetOutputShapeRange(size_t index);
};

}  // namespace gert
