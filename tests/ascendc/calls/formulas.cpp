// The library's routines that work lane by lane.
#include "cases.h"

#define ALL_FOUR(Name, ...)   \
    Name(__VA_ARGS__);        \
    Name(__VA_ARGS__, 200);   \
    Name(__VA_ARGS__, bytes); \
    Name(__VA_ARGS__, bytes, 700)

CASE(usual_formulas) {
    TPipe pipe;
    UB_TENSORS;
    ALL_FOUR(Sigmoid, d, a);
    ALL_FOUR(Tanh, hd, ha);
    ALL_FOUR(Xor, sd, sa, sb);
    ALL_FOUR(Fmod, d, a, b);
    Floor(hd, ha, 100);
    Ceil(hd, ha, bytes, 300);
    Cos<float, true>(d, a, bytes, 1500);
    Gelu<half, true, false>(hd, ha, bytes, 90);
    FasterGelu<half, false, true>(hd, ha, 80);
    Frac(d, a, LocalTensor<uint8_t>(), 70);
}

CASE(other_formulas) {
    TPipe pipe;
    UB_TENSORS;
    Log(d, a);
    Log10(d, a, 40);
    Silu(d, a, 50);
    Swish(hd, ha, 60, half(1.5));
    ALL_FOUR(SwiGLU, hd, ha, hb, 2.5f);
    ClampMax(d, a, 3.5f, 70);
    ClampMin(d, a, bytes, 4.5f, 80);
    Axpy(d, ha, half(5.5), bytes, 90);
    Exp<float, 3>(d, a, 100);
    Exp<float, 2, true>(d, a, bytes, 1100);
    Power(d, a, b, bytes, 110);
    Power(d, a, 6.5f, 120);
    Power(hd, half(7.5), ha, bytes, 130);
}

template <class T>
__aicore__ LocalTensor<T> part(LocalTensor<T> tensor, uint32_t size) {
    tensor.SetSize(size);
    return tensor;
}

CASE(quantisation) {
    TPipe pipe;
    UB_TENSORS;
    static constexpr AscendQuantConfig FIXED = {128, 0, 0, 256};
    AscendQuant(chars, a, bytes, 2.5f, 1.5f, 300);
    AscendQuant(chars, ha, hb, half(3.5), 64, 192);
    AscendQuant(chars, part(a, 96), bytes, part(b, 32), d);
    AscendQuant<float, false, FIXED>(chars, a, 2.5f, 1.5f, 300);
    AscendDequant(d, ia, a, bytes, {3, 80, 70});
    AscendDequant(d, ia, 4.5f, {1, 64, 16});
    AscendAntiQuant<int8_t, half, false>(hd, part(chars, 640), ha, hb, bytes, 4);
    AscendAntiQuant<int8_t, half, false>(hd, part(chars, 640), hb, bytes, 4, {0, 0, 2, 160});
    AscendAntiQuant<int8_t, half, true>(hd, part(chars, 512), ha, hb, 64, {8, 1, 8, 1});
    AscendAntiQuant<int8_t, half, false>(hd, part(chars, 640), half(5.5), half(6.5), 4);
}

CASE(formulas_of_the_950) {
#if __NPU_ARCH__ == 3510
    UB_TENSORS;
    const auto truths = slot<bool>(15);
    static constexpr ErfConfig FINER = {ErfAlgo::SUBSECTION_POLYNOMIAL_APPROXIMATION};
    Erf<float, false, FINER>(d, a, 100);
    IsNan(truths, a, 100);
    IsFinite(truths, ha, 100);
    LogicalOr(truths, ia, ib, 100);
    Where(d, 1.5, a, truths, 100);
    Clamp(id, ia, -3, ib, 100);
    Fma(d, a, b, d, bytes, 100);
    static constexpr QuantizeConfig GROUPS = {QuantizePolicy::PER_GROUP, true, RoundMode::CAST_FLOOR, 0};
    Quantize<GROUPS>(chars, a, b, 2.5f, {4, 64, 2});
#endif
}

CASES(usual_formulas, other_formulas, quantisation, formulas_of_the_950)
