// A list of tensors in GM. Its 64-bit words are: the byte offset of the pointers; for each tensor, its number of
// dimensions (with a count or an index above bit 32) and then its shape; and the pointers.
#pragma once

#include "ascsim/tensors.h"

namespace AscendC {

template <class T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return dims_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
    T* GetDataPtr() const { return data_; }

    // As in the library, its size is in bytes.
    GlobalTensor<T> GetDataObj() const {
        uint32_t count = sizeof(T);
        for (uint32_t axis = 0; axis < dims_; ++axis) count *= shape_[axis];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, count);
        return tensor;
    }

private:
    friend class ListTensorDesc;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
    uint32_t dims_ = 0, index_ = 0;
};

class ListTensorDesc {
public:
    ListTensorDesc() {}
    ListTensorDesc(void* list, uint32_t /* bytes */ = 0, uint32_t /* count */ = 0) { Init(list); }

    void Init(void* list, uint32_t /* bytes */ = 0, uint32_t /* count */ = 0) {
        words_ = static_cast<const uint64_t*>(list);
        pointers_ = words_[0] / sizeof(uint64_t);
        const uint64_t first = words_[1];
        dims_ = uint32_t(first);
        count_ = first >> 32 ? first >> 32 : (words_[pointers_ - pitch()] >> 32) + 1;
    }

    uint32_t GetSize() const { return count_; }

    template <class T>
    T* GetDataPtr(uint32_t index) const {
        return reinterpret_cast<T*>(words_[pointers_ + index]);
    }

    template <class T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
        desc.data_ = GetDataPtr<T>(index);
        desc.dims_ = dims_;
        desc.index_ = index;
        for (uint32_t axis = 0; axis < dims_; ++axis) desc.shape_[axis] = words_[2 + index * pitch() + axis];
    }

private:
    uint32_t pitch() const { return 1 + (dims_ ? dims_ : 1); }

    const uint64_t* words_ = nullptr;
    uint64_t pointers_ = 0;
    uint32_t dims_ = 0, count_ = 0;
};

}  // namespace AscendC
