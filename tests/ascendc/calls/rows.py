"""The twins of rows.cpp. What ascsim.lang.adv has no name for, they ask of the library itself."""

from types import SimpleNamespace

from ascsim import lang as asc
from ascsim.lang import adv
from ascsim.lang.adv.operands import room_in
from ascsim.lang.tracer import here
from ascsim.library import layouts, masked
from ascsim.library.matrix import Matrix
from ascsim.library.norms import gradients, layer, welford
from ascsim.library.norms.in_registers import Affine
from ascsim.library.softmax import flash, flash_v3, plain
from ascsim.library.softmax.plan import Call, Options, Shape
from ascsim.library.softmax.tiling import Problem, flash_v2_kernel_tiling
from tests.ascendc.calls.cases import A2, A5, entering, gm

TWINS = []
twin = entering(TWINS)
RAGGED, BASIC = (3, 80, 3, 70), (8, 128)


def tensors():
    pipe, whole = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(whole, 8 * 8192)
    t = SimpleNamespace(**{name: whole.get(asc.float32)[2048 * place :] for place, name in enumerate("dabcefg")})
    t.hd, t.ha, t.he = (each.reinterpret_cast(asc.half) for each in (t.d, t.a, t.e))
    t.ints, t.more = (each.reinterpret_cast(asc.int32) for each in (t.b, t.c))
    t.bytes, t.scratch = (each.reinterpret_cast(asc.uint8) for each in (t.f, t.g))
    return t


def refs(*tensors):
    return [tensor.ref for tensor in tensors]


@twin(A2)
def softmaxes(x, z):
    t = tensors()
    adv.softmax(t.d, t.b, t.c, t.a, None, t.scratch, shape=RAGGED)
    adv.softmax(t.hd, t.b, t.c, t.ha, basic_block=True, shape=BASIC)
    adv.softmax(t.hd, t.b, t.c, t.ha, data_format_nz=True, shape=(9, 20))
    adv.softmax(t.d, None, None, t.a, reuse_source=True, shape=(4, 20))
    adv.simple_softmax(t.hd, t.b, t.c, t.ha, None, t.scratch, shape=RAGGED)
    adv.log_softmax(t.d, t.b, t.c, t.a, t.scratch, shape=RAGGED)
    adv.softmax_grad(t.d, t.b, t.a, shape=RAGGED)
    adv.softmax_grad(t.d, t.b, t.a, None, t.scratch, is_front=True, basic_block=True, shape=BASIC)
    plain.adjust(here(), t.d.ref, t.c.ref, 7, -2, Shape(*RAGGED), False, False)


@twin(A2)
def online_softmaxes(x, z):
    t, tiling = tensors(), flash_v2_kernel_tiling(Problem(16, 128, 4, 4), 1024, True, False)
    adv.softmax_flash_v2(t.d, t.b, t.c, t.a, None, tiling, t.scratch, basic_block=True)
    adv.softmax_flash_v2(t.hd, t.b, t.c, t.ha, (t.he, t.f, t.c), tiling, shape=RAGGED)
    adv.softmax_flash_v2(t.d, t.b, t.c, t.a, (t.e, t.f, t.c, t.f[512:]), tiling, packed=True, shape=RAGGED)
    call = Call(tiling, Shape(*RAGGED), room_in(t.scratch), Options())
    flash.flash(here(), *refs(t.d, t.b, t.c, t.a), flash.Update(*refs(t.e, t.f, t.c)), call)
    new, old = flash_v3.Running(*refs(t.b[512:], t.b, t.c)), flash_v3.Running(*refs(t.f[512:], t.f, t.c))
    call = Call(tiling, Shape(2, 512, 2, 512), room_in(None))
    flash_v3.flash_v3(here(), t.hd.ref, new, t.ha.ref, t.he.ref, old, flash_v3.Shifting(3, 8, 0.5), call)


@twin(A2)
def norms(x, z):
    t = tensors()
    adv.rmsnorm(t.d, t.a, t.b, 0.25, adv.RmsNormTiling(1, 5, 72, 70, 0.5, 144, 2, 8, 2, 288, 72, 1), t.scratch)
    outputs, src, affine = layer.Outputs(*refs(t.d, t.b, t.c)), Matrix(t.a.ref, 3, 70, 72), Affine(t.e.ref, t.f.ref)
    layer.layer_norm(here(), outputs, src, affine, 0.25, 2, True, room_in(None))
    layer.deep_norm(here(), outputs, src, t.b[512:].ref, 1.5, affine, 0.25)
    gradients.of_input(here(), t.d.ref, t.b.ref, src, gradients.Forward(*refs(t.c, t.e, t.f, t.g)), 0.25)
    gradients.of_affine(here(), (t.d.ref, t.c.ref), t.b.ref, src._replace(columns=72), 2, False, room_in(t.scratch))
    adv.layer_norm(t.d, t.b, t.c, t.a, t.e, None, 0.25, (3, 70), t.scratch)
    adv.normalize(t.d, t.b, t.c, t.e, t.a, None, t.f, 0.25, (3, 70))
    new, old = welford.Moments(t.b.ref, t.c.ref), welford.Moments(t.e.ref, t.f.ref)
    welford.update(here(), new, old, t.ha.ref, 0.5, welford.Updating(96, 80, False, False), room_in(t.scratch))
    merger = welford.Merger(4, 96, 4, 64, 3, 32, 0.25, 0.125, 0.125)
    welford.finalize(here(), welford.Moments(t.d.ref, t.a.ref), old, t.ints.ref, merger)


@twin(A2, A5)
def along_axes(x, z):
    t, (ra, ar) = tensors(), adv.ReducePattern
    adv.reduce_prod(t.d, t.a, (5, 24), True, t.scratch, pattern=ar)
    adv.reduce_mean(t.d, t.a, (5, 24), pattern=ra, is_reuse_source=True)
    adv.reduce_any(t.d, t.a, (5, 24), pattern=ra)
    adv.reduce_all(t.bytes, t.bytes[512:], (5, 24), True, t.scratch, pattern=ar)
    adv.sum(t.d, t.a, (3, 70), t.scratch)
    adv.mean(t.hd, t.ha, (3, 70), in_fp32=True)
    adv.reduce_xor_sum(*(each.reinterpret_cast(asc.int16) for each in (t.d, t.a, t.b)), 90, t.scratch)
    adv.cumsum(t.d, t.b, t.a, (5, 24), t.scratch)
    adv.cumsum(t.d, None, t.a, (5, 24), is_last_axis=False)
    adv.fill(gm(z), 100, 1.5)
    adv.fill(gm(z)[200:], 50, 1.5)
    adv.arange(t.ints, 3, 2, 70)
    adv.arange(t.hd, 1, 0.5, 9)
    adv.top_k(t.d, t.ints, t.a, None, 7, (2, 96), t.scratch)
    adv.top_k(t.d, t.ints, t.a, t.more, 7, (4, 32), is_largest=False, is_small=True)


@twin(A2)
def masks_and_layouts(x, z):
    t = tensors()
    adv.select(t.d, t.a, -2, t.bytes, (2, 48, 64), t.scratch)
    adv.select(t.d, 3, t.a, t.bytes, (2, 48, 64), t.scratch, is_reuse_mask=False)
    adv.drop_out(t.d, t.a, t.bytes, 0.5, (2, 64, 8))
    masked.hold_zero(here(), room_in(t.scratch))
    adv.pad(t.d, t.a, (3, 13), 2, 1, 9)
    adv.unpad(t.d, t.a, (3, 13))
    adv.transpose(t.d, t.a, (16, 32))
    layouts.transpose(here(), t.d.ref, t.a.ref, layouts.Confusion.TRANSPOSE_NZ2ND_0213, (1, 2, 16, 32))


@twin(A5)
def routines_of_the_950(x, z):
    t = tensors()
    adv.sort(t.d, None, t.a, None, 50)
    adv.sort(t.d, t.b.reinterpret_cast(asc.uint32), t.a, None, 60, descending=True)
    adv.sort(t.d, t.ints, t.a, t.more, 70)
    adv.broadcast(t.d, t.a, (2, 3, 5), (2, 1, 5))
