// Fixpipe's first record, which counts in bursts and gaps. It becomes the present one, as in the vendor's header.
#pragma once

#include "ascsim/cube.h"

namespace AscendC {

struct QuantParams {
    QuantParams(QuantMode_t mode = NoQuant, uint64_t scale = 0) : quantPre(mode), deqScalar(scale) {}

    QuantMode_t quantPre;
    uint64_t deqScalar;
};

// A burst is one column of fractals.
template <class Sum = int32_t>
struct FixpipeParams {
    FixpipeParams() {}
    FixpipeParams(uint16_t bursts, uint16_t blocks, uint16_t srcGap, uint32_t dstGap)
        : cburstNum(bursts), burstLen(blocks), srcStride(srcGap), dstStride(dstGap) {}

    uint16_t cburstNum = 1, burstLen = 1, srcStride = 0;
    uint32_t dstStride = 0;
    QuantParams quantParams;
    bool reluEn = false;
    Nz2NdParams nz2ndParams;
    uint8_t unitFlag = 0;
};

}  // namespace AscendC

namespace ascsim {

// `T` is the type that is written.
template <class T, class Sum>
AscendC::FixpipeParamsV220 modernised(const AscendC::FixpipeParams<Sum>& given) {
    using namespace AscendC;
    const Nz2NdParams& rows = given.nz2ndParams;
    FixpipeParamsV220 params;
    params.mSize = given.burstLen * ONE_BLK_SIZE / sizeof(Sum) / BLOCK_CUBE;
    params.nSize = rows.nz2ndEn ? rows.originalNSize : given.cburstNum * BLOCK_CUBE;
    params.srcStride = (given.srcStride + (params.mSize + BLOCK_CUBE - 1) / BLOCK_CUBE) * BLOCK_CUBE;
    params.dstStride = given.dstStride + (rows.nz2ndEn ? 0 : given.burstLen * sizeof(T) / sizeof(Sum));
    params.quantPre = given.quantParams.quantPre, params.deqScalar = given.quantParams.deqScalar;
    params.ndNum = rows.ndNum, params.srcNdStride = rows.srcNdStride, params.dstNdStride = rows.dstNdStride;
    params.reluEn = given.reluEn, params.unitFlag = given.unitFlag;
    return params;
}

}  // namespace ascsim

namespace AscendC {

template <class T, class U, template <class> class Dst>
void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const FixpipeParams<U>& params) {
    if (params.nz2ndParams.nz2ndEn) return Fixpipe<T, U, CFG_ROW_MAJOR>(dst, src, ascsim::modernised<T>(params));
    Fixpipe<T, U, CFG_NZ>(dst, src, ascsim::modernised<T>(params));
}

template <class T, class U, class S, template <class> class Dst>
void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& scales,
             const FixpipeParams<U>& params) {
    if (params.nz2ndParams.nz2ndEn)
        return Fixpipe<T, U, CFG_ROW_MAJOR>(dst, src, scales, ascsim::modernised<T>(params));
    Fixpipe<T, U, CFG_NZ>(dst, src, scales, ascsim::modernised<T>(params));
}

}  // namespace AscendC
