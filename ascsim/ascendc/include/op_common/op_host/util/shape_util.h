// What CANN's opbase has for shapes, and for inputs that hold constants.
#pragma once

#include "log/log.h"

namespace ascsim {

// Empty unless the input is there, and has whole numbers of 32 or 64 bits.
inline std::vector<int64_t> whole_numbers_in(const gert::Tensor* tensor) {
    const auto read = [tensor](auto sample) {
        const auto* values = tensor->GetData<decltype(sample)>();
        return std::vector<int64_t>(values, values ? values + tensor->GetShapeSize() : values);
    };
    switch (tensor ? tensor->GetDataType() : ge::DT_UNDEFINED) {
        case ge::DT_INT32:
            return read(int32_t());
        case ge::DT_UINT32:
            return read(uint32_t());
        case ge::DT_INT64:
        case ge::DT_UINT64:
            return read(int64_t());
        default:
            return {};
    }
}

}  // namespace ascsim

namespace Ops::Base {

// Every shape is known here.
inline bool IsUnknownRank(const gert::Shape&) { return false; }
inline bool IsUnknownShape(const gert::Shape&) { return false; }

inline bool CheckAxisBounds(int64_t rank, int64_t axis) { return rank ? -rank <= axis && axis < rank : axis == 0; }

template <class T>
bool GetConstInt(const gert::ExtendedKernelContext* context, int64_t input, T& value) {
    const auto values = ascsim::whole_numbers_in(context->GetInputTensor(input));
    if (!values.empty()) value = values[0];
    return !values.empty();
}

inline bool GetConstIntToShape(const gert::ExtendedKernelContext* context, int64_t input, gert::Shape& shape) {
    const gert::Tensor* tensor = context->GetInputTensor(input);
    shape.SetScalar();
    for (const int64_t value : ascsim::whole_numbers_in(tensor)) shape.AppendDim(value);
    return tensor && int64_t(shape.GetDimNum()) == tensor->GetShapeSize();
}

}  // namespace Ops::Base
