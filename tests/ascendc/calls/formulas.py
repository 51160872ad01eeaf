"""The twins of formulas.cpp."""

from ascsim import lang as asc
from ascsim.base.dtypes import bool_
from ascsim.lang import adv
from ascsim.lang.tracer import here
from ascsim.library import formulas
from ascsim.library.quantisation.policies import Config, Policy, scale_by_policy
from ascsim.library.quantisation.spreading import Scaling
from tests.ascendc.calls.cases import A2, A5, entering, slot, ub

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


def part(tensor, size):
    return asc.LocalTensor(tensor.dtype, asc.TPosition.VECCALC, tensor.ref.address, size)


@twin(A2, A5)
def quantisation(x, z):
    asc.TPipe()
    t = ub()
    adv.quant(t.chars, t.a, 2.5, 1.5, 300, t.bytes)
    adv.quant(t.chars, t.ha, part(t.hb, 64), 3.5, 192)
    adv.quant(t.chars, t.a, part(t.b, 32), t.d, 96, t.bytes)
    adv.quant(t.chars, t.a, 2.5, 1.5, 300, config=adv.QuantConfig(128, 0, 0, 256))
    adv.dequant(t.d, t.ia, t.a, adv.DequantParams(3, 80, 70), t.bytes)
    adv.dequant(t.d, t.ia, 4.5, adv.DequantParams(1, 64, 16))
    adv.anti_quant(t.hd, part(t.chars, 640), t.ha, t.hb, 4, t.bytes)
    adv.anti_quant(t.hd, part(t.chars, 640), None, t.hb, 4, t.bytes, groups=2)
    adv.anti_quant(t.hd, part(t.chars, 512), t.ha, t.hb, 64, is_transpose=True)
    adv.anti_quant(t.hd, part(t.chars, 640), 5.5, 6.5, 4)


@twin(A5)
def formulas_of_the_950(x, z):
    """Which ascsim.lang.adv does not name."""
    t, truths = ub(), slot(bool_, 15).ref
    for name, operands, variant in [
        ("Erf", (t.d.ref, t.a.ref), 1),
        ("IsNan", (truths, t.a.ref), 0),
        ("IsFinite", (truths, t.ha.ref), 0),
        ("LogicalOr", (truths, t.ia.ref, t.ib.ref), 0),
        ("Where", (t.d.ref, 1.5, t.a.ref, truths), 0),
        ("Clamp", (t.id.ref, t.ia.ref, -3, t.ib.ref), 0),
        ("Fma", (t.d.ref, t.a.ref, t.b.ref, t.d.ref), 0),
    ]:
        formulas.apply(here(), name, operands, 100, None, formulas.Options(variant=variant))
    config = Config(Policy.PER_GROUP, asc.RoundMode.CAST_FLOOR, 0, 2)
    scale_by_policy(here(), "Quantize", Scaling(t.chars.ref, t.a.ref, t.b.ref, 2.5, 4, 64), config, None)
