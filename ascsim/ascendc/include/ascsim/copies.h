// DataCopy and DataCopyPad. The recorder knows which paths each chip has, so these take any pair of tensors.
#pragma once

#include "ascsim/tensors.h"
#include "ascsim/generated/records.h"

#define ASCSIM_COPY template <class T, class U = T, template <class> class Dst, template <class> class Src>

namespace AscendC {

ASCSIM_COPY void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count) {
    ascsim::call("data_copy", dst, src, count);
}

ASCSIM_COPY void DataCopy(const Dst<T>& dst, const Src<U>& src, const DataCopyParams& bursts) {
    ascsim::call("data_copy", dst, src, bursts);
}

// The extra parameters matter only between L0C and UB.
ASCSIM_COPY void DataCopy(const Dst<T>& dst, const Src<U>& src, const DataCopyParams& bursts,
                          const DataCopyEnhancedParams& more) {
    const auto table = ascsim::local_at(reinterpret_cast<const void*>(more.deqTensorAddr), ascsim::dtype_of<uint64_t>);
    ascsim::call("data_copy", dst, src, bursts, more, table);
}

template <class T, class U>
void BroadCastVecToMM(const LocalTensor<T>& dst, const LocalTensor<U>& src, int32_t blockCount, uint8_t blockLen,
                      uint8_t srcGap, uint8_t dstGap) {
    ascsim::call("broad_cast_vec_to_mm", dst, src, blockCount, blockLen, srcGap, dstGap);
}

template <class T, bool SMALL_C0 = false, template <class> class Src>
void DataCopy(const LocalTensor<T>& dst, const Src<T>& src, const Nd2NzParams& params) {
    static_assert(!SMALL_C0, "ascsim does not have DataCopy with enableSmallC0");
    ascsim::call("nd2nz", dst, src, params);
}

template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params) {
    ascsim::call("copy_nz_to_nd", dst, src, params);
}

// A slice that gives no size of its own has that of the tensor's ShapeInfo.
ASCSIM_COPY void DataCopy(const Dst<T>& dst, const Src<T>& src, const SliceInfo dstSlices[],
                          const SliceInfo srcSlices[], uint32_t dims = 1) {
    const auto complete = [dims](SliceInfo* slices, const SliceInfo* given, const ShapeInfo& info) {
        for (uint32_t axis = 0; axis < dims && axis < K_MAX_DIM; ++axis) {
            slices[axis] = given[axis];
            if (!given[axis].shapeValue && axis < info.shapeDim) slices[axis].shapeValue = info.shape[axis];
        }
    };
    if (dims > K_MAX_DIM) ascsim::call("lacks", ascsim::Text{"DataCopy of slices in more than 8 dimensions"});
    SliceInfo targets[K_MAX_DIM], sources[K_MAX_DIM];
    complete(targets, dstSlices, dst.GetShapeInfo());
    complete(sources, srcSlices, src.GetShapeInfo());
    ascsim::call("copy_slices", dst, src, dims, targets, sources);
}

template <class T, PaddingMode MODE = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& bursts,
                 const DataCopyPadExtParams<ascsim::Given<T>>& pads) {
    ascsim::call("data_copy_pad", dst, src, MODE, bursts, true, pads);
}

// Here the padding value is the bits of an element.
template <class T, PaddingMode MODE = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& bursts,
                 const DataCopyPadParams& pads) {
    const DataCopyPadExtParams<T> typed(pads.isPad, pads.leftPadding, pads.rightPadding,
                                        ascsim::from_bits<T>(pads.paddingValue));
    ascsim::call("data_copy_pad", dst, src, MODE, bursts, false, typed);
}

template <class T, PaddingMode MODE = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& bursts) {
    ascsim::call("data_copy_pad", dst, src, MODE, bursts, true);
}

template <class T, PaddingMode MODE = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& bursts) {
    ascsim::call("data_copy_pad", dst, src, MODE, bursts, false);
}

template <class T, TPosition = TPosition::MAX>
void SetPadValue(T value) {
    ascsim::call("set_pad_value", ascsim::Scalar<T>{value});
}

}  // namespace AscendC
