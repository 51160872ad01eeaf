// Functions from inside the vendor's basic API that operators call. Each is the public call that does the same.
#pragma once

#include "ascsim/intrinsics.h"

// For the arrays that the tiling's struct holds, on the stack as in GM.
inline void copy_data_align64(uint8_t* dst, const uint8_t* src, uint64_t bytes) {
    ascsim::read_tiling(src, bytes, dst);
}

#define ASCSIM_INNER_COPY(name, TO, FROM)                             \
    template <class T>                                                \
    void name(T* dst, T* src, const DataCopyParams& bursts) {         \
        DataCopy(ASCSIM_IN_##TO(dst), ASCSIM_IN_##FROM(src), bursts); \
    }

#define ASCSIM_INNER_REDUCTION(name, raw)                                                                      \
    template <class T>                                                                                         \
    void name(T* dst, T* src, int32_t repeats, int32_t dstStride, int32_t blockStride, int32_t repeatStride) { \
        raw(dst, src, repeats, dstStride, blockStride, repeatStride);                                          \
    }

namespace AscendC {

ASCSIM_INNER_COPY(DataCopyGM2UBImpl, UB, GM)
ASCSIM_INNER_COPY(DataCopyUB2GMImpl, GM, UB)
ASCSIM_INNER_COPY(DataCopyUB2UBImpl, UB, UB)
ASCSIM_INNER_COPY(DataCopyGM2L1Impl, L1, GM)
ASCSIM_INNER_REDUCTION(BlockReduceSumIntrinsicsImpl, vcgadd)
ASCSIM_INNER_REDUCTION(BlockReduceMaxIntrinsicsImpl, vcgmax)
ASCSIM_INNER_REDUCTION(BlockReduceMinIntrinsicsImpl, vcgmin)
ASCSIM_INNER_REDUCTION(PairReduceSumIntrinsicsImpl, vcpadd)

template <class T>
void DataCopyPadGm2UBImpl(T* dst, T* src, const DataCopyParams& bursts, const DataCopyPadParams& pads) {
    DataCopyPad(ASCSIM_IN_UB(dst), ASCSIM_IN_GM(src), bursts, pads);
}

template <class T>
void DataCopyPadGm2UBImpl(T* dst, T* src, const DataCopyExtParams& bursts, const DataCopyPadExtParams<T>& pads) {
    DataCopyPad(ASCSIM_IN_UB(dst), ASCSIM_IN_GM(src), bursts, pads);
}

template <class T, class Bursts = DataCopyExtParams>
void DataCopyPadUB2GMImpl(T* dst, T* src, const Bursts& bursts) {
    DataCopyPad(ASCSIM_IN_GM(dst), ASCSIM_IN_UB(src), bursts);
}

template <class T>
void DuplicateImpl(T* dst, const ascsim::Given<T>& scalar, int32_t count) {
    Duplicate(ASCSIM_IN_UB(dst), scalar, count);
}

template <class T>
void DuplicateIntrinsicsImpl(T* dst, T scalar, uint8_t repeats, uint16_t blockStride, uint8_t repeatStride) {
    vector_dup(dst, scalar, repeats, blockStride, 1, repeatStride, 0);
}

template <class T, class U>
void CastImpl(T* dst, U* src, const RoundMode& mode, uint32_t count) {
    Cast(ASCSIM_IN_UB(dst), ASCSIM_IN_UB(src), mode, count);
}

template <class T>
void TransDataTo5HDImpl(T* const dsts[16], T* const srcs[16], const TransDataTo5HDParams& params) {
    TransDataTo5HD<T>(reinterpret_cast<const uint64_t*>(dsts), reinterpret_cast<const uint64_t*>(srcs), params);
}

template <class T>
void TransDataTo5HDImpl(const uint64_t dsts[16], const uint64_t srcs[16], const TransDataTo5HDParams& params) {
    TransDataTo5HD<T>(dsts, srcs, params);
}

template <class T, class U, class S>
void MmadImpl(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b, const MmadParams& params) {
    Mmad(dst, a, b, params);
}

template <class T, const IsResetLoad3dConfig& CONFIG = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
void LoadDataImpl(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params) {
    LoadData<T, CONFIG>(dst, src, params);
}

template <class T, bool IS_FOR_RELU = false>
void SetFixPipeConfigImpl(const LocalTensor<T>& words, bool lowersUnitFlags = false) {
    SetFixPipeConfig<T, IS_FOR_RELU>(words, lowersUnitFlags);
}

inline void SetNdParaImpl(uint64_t word) { set_nd_para(word); }
inline int64_t GetSubBlockIdxImpl() { return GetSubBlockIdx(); }

}  // namespace AscendC
