// Compare, which writes a bit for each lane, and Select, which reads them: from a tensor, or from a register.
#pragma once

#include "ascsim/vector.h"

#define ASCSIM_COMPARE_SCALAR(Name)                                                                        \
    template <class T, class U, bool SETS_MASK = true>                                                     \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, ascsim::Given<T> scalar, CMPMODE mode, \
              int64_t count) {                                                                             \
        ascsim::call("compare_scalar", ascsim::Counted{count}, mode, dst, src, ascsim::Scalar<T>{scalar}); \
    }                                                                                                      \
    template <class T, class U, bool SETS_MASK = true>                                                     \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, ascsim::Given<T> scalar, CMPMODE mode, \
              ascsim::Mask mask, int64_t repeats, const UnaryRepeatParams& strides) {                      \
        ascsim::call("compare_scalar", ascsim::Unary{mask, repeats, SETS_MASK, strides}, mode, dst, src,   \
                     ascsim::Scalar<T>{scalar});                                                           \
    }

namespace AscendC {

ASCSIM_COMPARE_SCALAR(Compares)
ASCSIM_COMPARE_SCALAR(CompareScalar)

template <class T, class U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             int64_t count) {
    ascsim::call("compare", ascsim::Counted{count}, mode, dst, src0, src1);
}

template <class T, class U, bool SETS_MASK = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             ascsim::Mask mask, int64_t repeats, const BinaryRepeatParams& strides) {
    ascsim::call("compare", ascsim::Binary{mask, repeats, SETS_MASK, strides}, mode, dst, src0, src1);
}

template <class T, bool SETS_MASK = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, ascsim::Mask mask,
             const BinaryRepeatParams& strides) {
    ascsim::call("compare_to_register", mask, SETS_MASK, strides, mode, src0, src1);
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, int64_t count) {
    ascsim::call("select", ascsim::Counted{count}, mode, bits, dst, src0, src1);
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, ascsim::Given<T> scalar,
            SELMODE mode, int64_t count) {
    ascsim::call("select", ascsim::Counted{count}, mode, bits, dst, src0, ascsim::Scalar<T>{scalar});
}

template <class T, class U, bool SETS_MASK = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, ascsim::Mask mask, int64_t repeats,
            const BinaryRepeatParams& strides) {
    ascsim::call("select", ascsim::Binary{mask, repeats, SETS_MASK, strides}, mode, bits, dst, src0, src1);
}

template <class T, class U, bool SETS_MASK = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, ascsim::Given<T> scalar,
            SELMODE mode, ascsim::Mask mask, int64_t repeats, const BinaryRepeatParams& strides) {
    ascsim::call("select", ascsim::Binary{mask, repeats, SETS_MASK, strides}, mode, bits, dst, src0,
                 ascsim::Scalar<T>{scalar});
}

template <class T, SELMODE MODE>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t repeats,
            const BinaryRepeatParams& strides) {
    static_assert(MODE != SELMODE::VSEL_TENSOR_SCALAR_MODE, "with a scalar, Select takes dst, selMask and src0");
    ascsim::call("select_by_register", repeats, strides, MODE, dst, src0, src1);
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src, int64_t repeats,
            const BinaryRepeatParams& strides) {
    ascsim::call("select_by_register", repeats, strides, SELMODE::VSEL_TENSOR_SCALAR_MODE, dst, bits, src);
}

template <class T>
void SetCmpMask(const LocalTensor<T>& src) {
    ascsim::call("set_cmp_mask", src);
}

template <class T>
void GetCmpMask(const LocalTensor<T>& dst) {
    ascsim::call("get_cmp_mask", dst);
}

}  // namespace AscendC
