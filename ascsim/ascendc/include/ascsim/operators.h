// `dst = a + b` and its kin. Each is one call, over the whole of `dst`, or of `a` in a comparison.
#pragma once

#include "ascsim/comparisons.h"
#include "ascsim/vector.h"

#define ASCSIM_OPERATOR(sign, call)                                        \
    template <class T>                                                     \
    auto operator sign(const LocalTensor<T>& a, const LocalTensor<T>& b) { \
        return ascsim::Expression{[a, b](const auto& dst) { call; }};      \
    }

namespace ascsim {

// The instructions for bits take 16 at a time.
template <class T>
auto as_bits(const AscendC::LocalTensor<T>& tensor) {
    return tensor.template ReinterpretCast<std::conditional_t<sizeof(T) == 4, uint16_t, T>>();
}

}  // namespace ascsim

namespace AscendC {

ASCSIM_OPERATOR(+, Add(dst, a, b, dst.GetSize()))
ASCSIM_OPERATOR(-, Sub(dst, a, b, dst.GetSize()))
ASCSIM_OPERATOR(*, Mul(dst, a, b, dst.GetSize()))
ASCSIM_OPERATOR(/, Div(dst, a, b, dst.GetSize()))
ASCSIM_OPERATOR(&, And(ascsim::as_bits(dst), ascsim::as_bits(a), ascsim::as_bits(b), ascsim::as_bits(dst).GetSize()))
ASCSIM_OPERATOR(|, Or(ascsim::as_bits(dst), ascsim::as_bits(a), ascsim::as_bits(b), ascsim::as_bits(dst).GetSize()))
ASCSIM_OPERATOR(<, Compare(dst, a, b, CMPMODE::LT, a.GetSize()))
ASCSIM_OPERATOR(>, Compare(dst, a, b, CMPMODE::GT, a.GetSize()))
ASCSIM_OPERATOR(<=, Compare(dst, a, b, CMPMODE::LE, a.GetSize()))
ASCSIM_OPERATOR(>=, Compare(dst, a, b, CMPMODE::GE, a.GetSize()))
ASCSIM_OPERATOR(==, Compare(dst, a, b, CMPMODE::EQ, a.GetSize()))
ASCSIM_OPERATOR(!=, Compare(dst, a, b, CMPMODE::NE, a.GetSize()))

}  // namespace AscendC
