"""The twins of system.cpp."""

from ascsim import lang as asc
from ascsim.lang import HardEvent, PipeID, TPosition
from tests.ascendc.calls.cases import A2, entering, gm, slot, ub

TWINS = []
twin = entering(TWINS)


@twin(A2)
def copies(x, z):
    t, source, out, bursts = ub(), gm(x), gm(z), asc.DataCopyParams(2, 3, 4, 5)
    asc.data_copy(t.a, source[8:], 200)
    asc.data_copy(t.d, t.a, 104)
    asc.data_copy(out[16:], t.d, 96)
    for dst, src in ((t.a, source), (t.d, t.a), (out, t.d)):
        asc.data_copy(dst, src, bursts)
    asc.data_copy(t.ha, gm(x, asc.half), asc.Nd2NzParams(1, 5, 32, 0, 48, 16, 1, 0))
    asc.data_copy(gm(z, asc.half), t.ha, asc.Nz2NdParamsFull(2, 16, 32, 4, 24, 48, 1024))
    packed = [asc.SliceInfo(0, 15, 0, 1, 16), asc.SliceInfo(0, 1, 0, 1, 2)]
    asc.data_copy(t.a, source, packed, [asc.SliceInfo(8, 31, 8, 1, 40), asc.SliceInfo(0, 2, 1, 1, 3)], 2)
    source.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    asc.data_copy(t.a, source[8:], 64)
    asc.data_copy(out, t.a, 64)


@twin(A2)
def padded_copies(x, z):
    t, wide, pads = ub(), asc.DataCopyExtParams, asc.DataCopyPadParams
    asc.data_copy_pad(t.a, gm(x)[1:], wide(2, 20, 12, 1), pads(True, 1, 2, -1.5))
    asc.data_copy_pad(t.ha, gm(x, asc.half), asc.DataCopyParams(2, 20, 12, 1), pads(True, 2, 4, -2.5))
    asc.set_pad_value(-7)
    asc.data_copy_pad(t.sa, gm(x, asc.int16), wide(1, 20), pads(False, 2, 4, 9))
    asc.pipe_barrier(PipeID.PIPE_ALL)
    asc.data_copy_pad(gm(z), t.a, wide(2, 32, 1, 4))
    asc.data_copy_pad(gm(z, asc.half)[64:], t.ha, asc.DataCopyParams(2, 32, 1, 6))
    asc.data_copy(gm(z, asc.int16)[128:], t.sa, 16)


@twin(A2)
def copy_intrinsics(x, z):
    t, bursts = ub(), asc.DataCopyParams(2, 3, 4, 5)
    for dst, src in ((t.a, gm(x)[8:]), (t.d, t.a), (gm(z, asc.uint8), t.bytes)):
        asc.data_copy(dst, src, bursts)
    for dst in (t.bytes, t.ha, t.words):
        asc.data_copy_pad(
            dst, gm(x, dst.dtype), asc.DataCopyExtParams(2, 20, 12, 4), asc.DataCopyPadParams(False, 1, 3)
        )
    for src in (t.bytes, t.ha, t.a):
        asc.data_copy_pad(gm(z, src.dtype), src, asc.DataCopyExtParams(2, 20, 1, 12))


@twin(A2)
def modes(x, z):
    t, out = ub(), gm(z)
    asc.set_atomic_add(asc.float32)
    asc.data_copy(out, t.a, 8)
    asc.set_atomic_max(asc.half)
    asc.data_copy(gm(z, asc.half), t.ha, 16)
    for setter in (asc.set_atomic_max, asc.set_atomic_min):
        setter(asc.float32)
        asc.data_copy(out, t.a, 8)
        asc.set_atomic_none()
        asc.data_copy(out, t.a, 8)
    for mask, dst, src in (((5, 6), t.hd, t.ha), ((100,), t.hd, t.ha), ((7, 8), t.hd, t.ha), ((10,), t.d, t.a)):
        asc.set_vector_mask(*mask, dst.dtype)
        asc.abs(dst, src, 0, 2, asc.UnaryRepeatParams(), False)
    asc.reset_mask()
    asc.abs(t.d, t.a, 0, 2, asc.UnaryRepeatParams(), False)
    asc.set_mask_count()
    asc.init_soc_state()
    for _ in range(3):
        asc.scalar_ops(1)
    out.set_value(1, gm(x).get_value(2))
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, out[16:])
    asc.data_cache_clean_and_invalid(asc.CacheLine.ENTIRE_DATA_CACHE, asc.DcciDst.CACHELINE_ALL, out)
    gm(z, asc.int64).set_value(8, asc.get_system_cycle())


@twin(A2)
def flags(x, z):
    for number, event in enumerate((HardEvent.MTE2_V, HardEvent.V_MTE3, HardEvent.MTE3_S), 1):
        asc.set_flag(event, number)
        asc.wait_flag(event, number)
    for pipe in (PipeID.PIPE_V, PipeID.PIPE_MTE2, PipeID.PIPE_ALL):
        asc.pipe_barrier(pipe)
    for number, pipe in ((5, PipeID.PIPE_MTE3), (6, PipeID.PIPE_V)):
        asc.cross_core_set_flag(number, 0, pipe)
        asc.cross_core_wait_flag(number, 0)
    asc.sync_all()
    asc.sync_all(gm(z, asc.int32), slot(asc.int32, 0))


def events_between_kinds(x, z):
    asc.cross_core_set_flag(4, 2, PipeID.PIPE_MTE3)
    asc.cross_core_wait_flag(4, 0)


@twin(A2)
def queues(x, z):
    pipe, into, through = asc.TPipe(), asc.TQue(TPosition.VECIN, 2), asc.TQueBind(TPosition.VECIN, TPosition.VECOUT, 1)
    pipe.init_buffer(into, 2, 256)
    pipe.init_buffer(through, 1, 512)
    out, first, second = gm(z, asc.int32), into.alloc_tensor(asc.float32), into.alloc_tensor(asc.float32)
    into.enque(first)
    out.set_value(0, 111)
    into.enque(second)
    out.set_value(1, 1012)
    asc.abs(into.deque(asc.float32), into.deque(asc.float32), 64)
    into.free_tensor(first)
    into.free_tensor(second)
    into.free_all_event()
    through.enque(through.alloc_tensor(asc.half), TPosition.GM, TPosition.VECIN)
    through.enque(through.deque(asc.half, TPosition.GM, TPosition.VECIN))
    through.free_tensor(through.deque(asc.half))
    own = pipe.alloc_event_id(HardEvent.V_S)
    out.set_value(2, 100 * own + 10 * pipe.fetch_event_id(HardEvent.V_S) + pipe.fetch_event_id(HardEvent.S_V))
    pipe.release_event_id(own, HardEvent.V_S)
    out.set_value(3, pipe.fetch_event_id(HardEvent.V_S))


def mark(tensor):
    asc.duplicate(tensor, 1, tensor.get_size())


@twin(A2)
def buffers(x, z):
    pipe, whole = asc.TPipe(), asc.float32
    plain, pooled, shared, later = (asc.TBuf() for _ in range(4))
    pool, other, inner = (asc.TBufPool() for _ in range(3))
    pipe.init_buffer(plain, 1024)
    for tensor in (plain.get(whole), plain.get(whole, 24), plain.get_with_offset(16, 96, whole), plain.get(whole)):
        mark(tensor)
    pipe.init_buf_pool(pool, 2048)
    pipe.init_buf_pool(other, 1024, pool)
    pool.init_buf_pool(inner, 512)
    pool.init_buffer(pooled, 256)
    mark(pooled.get(whole))
    pool.reset()
    other.init_buffer(shared, 128)
    mark(shared.get(whole))
    mark(asc.pop_stack_buffer(whole))
    pipe.reset()
    pipe.init_buffer(later, 64)
    mark(later.get(whole))
    pipe.destroy()
    pipe.init()


@twin(A2)
def tensors(x, z):
    allocator, out = asc.LocalMemAllocator(), gm(z)
    for count in (16, 24, 32):
        mark(allocator.alloc(asc.float32, count))
    tensor = allocator.alloc(asc.float32, 64)
    for start in (8, 16, 24):
        mark(tensor[start:])
    for count in (40, 16):
        asc.duplicate(tensor, 1, count)
    tensor.set_value(3, 2.5)
    out.set_value(0, tensor.get_value(3))
    out.set_value(2, allocator.get_cur_addr())
    gm(z, asc.uint32).set_value(3, 256)
    out.set_value(4, tensor.get_phy_addr(2))
