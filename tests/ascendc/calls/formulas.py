"""The twins of formulas.cpp."""

from ascsim import lang as asc
from ascsim.lang import adv
from tests.ascendc.calls.cases import A2, A5, entering, ub

TWINS = []
twin = entering(TWINS)


def all_four(call, scratch, *operands):
    call(*operands)
    call(*operands, 200)
    call(*operands, temp_buffer=scratch)
    call(*operands, 700, scratch)


@twin(A2, A5)
def usual_formulas(x, z):
    asc.TPipe()
    t = ub()
    all_four(adv.sigmoid, t.bytes, t.d, t.a)
    all_four(adv.tanh, t.bytes, t.hd, t.ha)
    all_four(adv.xor, t.bytes, t.sd, t.sa, t.sb)
    all_four(adv.fmod, t.bytes, t.d, t.a, t.b)
    adv.floor(t.hd, t.ha, 100)
    adv.ceil(t.hd, t.ha, 300, t.bytes)
    adv.cos(t.d, t.a, 1500, t.bytes, is_reuse_source=True)
    adv.gelu(t.hd, t.ha, 90, t.bytes, high_precision=True)
    adv.faster_gelu(t.hd, t.ha, 80, high_performance=True)
    adv.frac(t.d, t.a, 70)


@twin(A2)
def other_formulas(x, z):
    asc.TPipe()
    t = ub()
    adv.log(t.d, t.a)
    adv.log10(t.d, t.a, 40)
    adv.silu(t.d, t.a, 50)
    adv.swish(t.hd, t.ha, 1.5, 60)
    all_four(adv.swiglu, t.bytes, t.hd, t.ha, t.hb, 2.5)
    adv.clamp_max(t.d, t.a, 3.5, 70)
    adv.clamp_min(t.d, t.a, 4.5, 80, t.bytes)
    adv.axpy(t.d, t.ha, 5.5, 90, t.bytes)
    adv.exp(t.d, t.a, 100, 3)
    adv.exp(t.d, t.a, 1100, 2, t.bytes, True)
    adv.power(t.d, t.a, t.b, 110, t.bytes)
    adv.power(t.d, t.a, 6.5, 120)
    adv.power(t.hd, 7.5, t.ha, 130, t.bytes)
