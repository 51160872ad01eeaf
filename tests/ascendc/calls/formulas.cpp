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

CASES(usual_formulas, other_formulas)
