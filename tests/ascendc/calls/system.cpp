// Copies, memory, flags, modes, and what the scalar pipe computes.
#include "cases.h"

CASE(copies) {
    UB_TENSORS;
    auto in = gm<float>(x), out = gm<float>(z);
    DataCopy(a, in[8], 200);
    DataCopy(d, a, 104);
    DataCopy(out[16], d, 96);
    DataCopyParams bursts;
    bursts.blockCount = 2, bursts.blockLen = 3, bursts.srcGap = 4, bursts.dstGap = 5;
    DataCopy(a, in, bursts);
    DataCopy(d, a, bursts, DataCopyEnhancedParams());
    DataCopy(out, d, {2, 3, 4, 5});
    DataCopy(ha, gm<half>(x), Nd2NzParams(1, 5, 32, 0, 48, 16, 1, 0));
    DataCopy(gm<half>(z), ha, Nz2NdParamsFull(2, 16, 32, 4, 24, 48, 1024));
    const SliceInfo packed[] = {{0, 15, 0, 1, 16}, {0, 1, 0, 1, 2}}, spread[] = {{8, 31, 8, 1}, {0, 2, 1, 1}};
    const uint32_t shape[] = {40, 3};
    in.SetShapeInfo(ShapeInfo(2, shape));
    DataCopy(a, in, packed, spread, 2);
    in.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    DataCopy(a, in[8], 64);
    out.SetL2CacheHint<CacheRwMode::READ>(CacheMode::CACHE_MODE_DISABLE);
    DataCopy(out, a, 64);
}

CASE(padded_copies) {
    UB_TENSORS;
    DataCopyPad(a, gm<float>(x)[1], {2, 20, 12, 1, 0}, {true, 1, 2, -1.5f});
    DataCopyPad(ha, gm<half>(x), DataCopyParams(2, 20, 12, 1), DataCopyPadParams(true, 2, 4, 0xc100));
    SetPadValue(int16_t(-7));
    DataCopyPad(sa, gm<int16_t>(x), DataCopyExtParams(1, 20, 0, 0, 0), DataCopyPadExtParams<int16_t>(false, 2, 4, 9));
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(gm<float>(z), a, DataCopyExtParams(2, 32, 1, 4, 0));
    DataCopyPad(gm<half>(z)[64], ha, DataCopyParams(2, 32, 1, 6));
    DataCopy(gm<int16_t>(z)[128], sa, 16);
}

CASE(copy_intrinsics) {
    UB_TENSORS;
    copy_gm_to_ubuf(raw(a), x + 32, 0, 2, 3, 4, 5);
    copy_ubuf_to_ubuf(raw(d), raw(a), 0, 2, 3, 4, 5);
    copy_ubuf_to_gm((void*)z, raw(bytes), 0, 2, 3, 4, 5);
    copy_gm_to_ubuf_align_b8(raw(bytes), x, 0, 2, 20, 1, 3, 12, 4);
    copy_gm_to_ubuf_align_b16(raw(ha), x, 0, 2, 20, 1, 3, 12, 4);
    copy_gm_to_ubuf_align_b32((void*)raw(words), x, 0, 2, 20, 1, 3, 12, 4);
    copy_ubuf_to_gm_align_b8(z, raw(bytes), 0, 2, 20, 0, 0, 1, 12);
    copy_ubuf_to_gm_align_b16((half*)z, raw(ha), 0, 2, 20, 0, 0, 1, 12);
    copy_ubuf_to_gm_align_b32((float*)z, raw(a), 0, 2, 20, 0, 0, 1, 12);
}

CASE(modes) {
    UB_TENSORS;
    const auto out = gm<float>(z);
    SetAtomicAdd<float>();
    DataCopy(out, a, 8);
    SetAtomicMax<half>();
    DataCopy(gm<half>(z), ha, 16);
    SetAtomicType<float>();
    DataCopy(out, a, 8);
    SetAtomicNone();
    DataCopy(out, a, 8);
    SetAtomicMin<float>();
    DataCopy(out, a, 8);
    DisableDmaAtomic();
    DataCopy(out, a, 8);
    SetAtomicAdd<float>();
    set_atomic_none();
    SetVectorMask<half>(5, 6);
    Abs<half, false>(hd, ha, MASK_PLACEHOLDER, 2, {});
    SetVectorMask<half>(100);
    Abs<half, false>(hd, ha, MASK_PLACEHOLDER, 2, {});
    AscendCUtils::SetMask<half>(7, 8);
    AscendCUtils::SetMask<half, false>(9);
    Abs<half, false>(hd, ha, MASK_PLACEHOLDER, 2, {});
    AscendCUtils::SetMask<float>(10);
    Abs<float, false>(d, a, MASK_PLACEHOLDER, 2, {});
    AscendCUtils::ResetMask();
    Abs<float, false>(d, a, MASK_PLACEHOLDER, 2, {});
    SetMaskCount();
    InitSocState();
    ICachePreLoad(2);
    SetSyncBaseAddr(0);
    set_ffts_base_addr(0);
    out.SetValue(1, gm<float>(x).GetValue(2));
    DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(out[16]);
    DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE, DcciDst::CACHELINE_ALL>(out);
    gm<int64_t>(z).SetValue(8, GetSystemCycle());
}

CASE(flags) {
    SetFlag<HardEvent::MTE2_V>(EVENT_ID1);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID2);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID2);
    TQueSync<PIPE_MTE3, PIPE_S> sync;
    sync.SetFlag(3);
    sync.WaitFlag(3);
    SetFlag<HardEvent::V_V>(0);
    WaitFlag<HardEvent::V_V>(0);
    PipeBarrier<PIPE_MTE2>();
    pipe_barrier(PIPE_ALL);
    CrossCoreSetFlag<0, PIPE_MTE3>(5);
    CrossCoreWaitFlag(5);
    ffts_cross_core_sync(PIPE_V, 1 | 0 << 4 | 6 << 8);
    wait_flag_dev(6);
    SyncAll();
    SyncAll(gm<int32_t>(z), slot<int32_t>(0));
}

CASE(events_between_kinds) {
    NotifyEvent<PIPE_MTE3>(4);
    WaitEvent(4);
}

CASE(queues) {
    TPipe pipe;
    TQue<QuePosition::VECIN, 2> in;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> through;
    pipe.InitBuffer(in, 2, 256);
    GetTPipePtr()->InitBuffer(through, 1, 512);
    const auto out = gm<int32_t>(z);
    auto first = in.AllocTensor<float>();
    LocalTensor<float> second;
    in.AllocTensor(second);
    in.EnQue(first);
    out.SetValue(
        0, in.GetTensorCountInQue() + 10 * in.HasTensorInQue() + 100 * in.VacantInQue() + 1000 * in.HasIdleBuffer());
    in.EnQue(second);
    out.SetValue(1, in.GetTensorCountInQue() + 10 * in.HasTensorInQue() + 100 * in.VacantInQue() +
                        1000 * through.HasIdleBuffer());
    first = in.DeQue<float>();
    in.DeQue(second);
    Abs(first, second, 64);
    in.FreeTensor(first);
    in.FreeTensor(second);
    in.FreeAllEvent();
    auto tile = through.AllocTensor<half>();
    through.EnQue<TPosition::GM, TPosition::VECIN>(tile);
    tile = through.DeQue<TPosition::GM, TPosition::VECIN, half>();
    through.EnQue(tile);
    through.FreeTensor(through.DeQue<half>());
    const TEventID own = pipe.AllocEventID<HardEvent::V_S>();
    out.SetValue(2, 100 * own + 10 * pipe.FetchEventID(HardEvent::V_S) + pipe.FetchEventID<HardEvent::S_V>());
    pipe.ReleaseEventID<HardEvent::V_S>(own);
    out.SetValue(3, pipe.FetchEventID(HardEvent::V_S));
}

// Its place and size show in the instruction.
__aicore__ void mark(const LocalTensor<float>& tensor) { Duplicate(tensor, 1.0f, tensor.GetSize()); }

CASE(buffers) {
    TPipe pipe;
    TBuf<TPosition::VECCALC> plain, pooled, shared, later;
    TBufPool<TPosition::VECCALC> pool, other, inner;
    pipe.InitBuffer(plain, 1024);
    mark(plain.Get<float>());
    mark(plain.Get<float>(24));
    mark(plain.GetWithOffset<float>(16, 96));
    plain.EnQue(plain.AllocTensor<float>());
    mark(plain.DeQue<float>());
    plain.FreeTensor(plain.Get<float>());
    pipe.InitBufPool(pool, 2048);
    pipe.InitBufPool(other, 1024, pool);
    pool.InitBufPool(inner, 512);
    pool.InitBuffer(pooled, 256);
    mark(pooled.Get<float>());
    pool.Reset();
    other.InitBuffer(shared, 128);
    mark(shared.Get<float>());
    LocalTensor<float> rest;
    if (PopStackBuffer<float, TPosition::LCM>(rest)) mark(rest);
    pipe.Reset();
    pipe.InitBuffer(later, 64);
    mark(later.Get<float>());
    pipe.Destroy();
    pipe.Init();
}

CASE(tensors) {
    LocalMemAllocator<> allocator;
    mark(allocator.Alloc<float>(16));
    mark(allocator.Alloc<float, 24>());
    mark(allocator.Alloc<TPosition::VECIN, float>(32));
    auto tensor = allocator.Alloc<TPosition::VECOUT, float, 64>();
    mark(tensor[8]);
    mark(tensor.ReinterpretCast<half>()[32].ReinterpretCast<float>());
    LocalTensor<float> alias;
    alias.SetAddrWithOffset(tensor, 24);
    mark(alias);
    alias.SetAddr(tensor.address_);
    alias.SetSize(40);
    mark(alias);
    alias.SetBufferLen(64);
    mark(alias);
    const auto out = gm<float>(z);
    tensor.SetValue(3, 2.5);
    out.SetValue(0, tensor.GetValue(3));
    out.SetValue(2, allocator.GetCurAddr());
    out.ReinterpretCast<uint32_t>()[3].SetValue(0, tensor.GetLength());
    out.SetValue(4, uint32_t(tensor.GetPhyAddr(2)));
}

CASE(references) {
    const auto tensor = slot<float>(0);
    tensor(4) = gm<float>(x)(2) + 1;
    gm<float>(z)(1) = tensor(4);
}

struct Tiling {
    uint32_t first, second;
};

CASE(facts) {
    set_ctrl(get_ctrl());
    GET_TILING_DATA_WITH_STRUCT(Tiling, tiling, x);
    GlobalTensor<half> sized;
    sized.SetGlobalBuffer((half*)x, 100);
    const uint32_t shape[] = {3, 5};
    auto local = slot<float>(0);
    local.SetShapeInfo(ShapeInfo(2, shape));
    SetSysWorkspace(z);
    SetSysWorkspace(x);
    const bool keeps_first = GetSysWorkSpacePtr() == z;
    SetSysWorkspaceForce(x);
    const int64_t found[] = {
        tiling.first,
        tiling.second,
        GetBlockIdx(),
        GetBlockNum(),
        GetSubBlockIdx(),
        GetSubBlockNum(),
        GetTaskRation(),
        GetTaskRatio(),
        GetDataBlockSizeInBytes(),
        int64_t(sized[30].GetSize()),
        int64_t(sized.ReinterpretCast<float>().GetSize()),
        sized.GetPhyAddr(7) - sized.GetPhyAddr(),
        int64_t(GetShapeSize(local.GetShapeInfo())),
        local.GetPosition() == int(TPosition::VECCALC),
        keeps_first,
        GetUserWorkspace(z) - x,
    };
    if (GetBlockIdx() != 2) return;
    for (int i = 0; i < 16; ++i) gm<int64_t>(z).SetValue(i, found[i]);
    printf("block %d\n", int(GetBlockIdx()));
    DumpTensor(gm<uint32_t>(x), 7, 2);
    DumpAccChkPoint(gm<uint32_t>(x), 8, 1, 1);
}

// A list of two matrices, which lie in x.
CASE(tensor_list) {
    uint64_t words[] = {56, uint64_t(2) << 32 | 2, 3, 4, uint64_t(1) << 32 | 2, 5, 6, uint64_t(x), uint64_t(x + 48)};
    ListTensorDesc list(words);
    uint64_t shape[2];
    TensorDesc<float> desc;
    desc.SetShapeAddr(shape);
    list.GetDesc(desc, 1);
    const uint64_t found[] = {list.GetSize(),
                              desc.GetDim(),
                              desc.GetIndex(),
                              desc.GetShape(0),
                              desc.GetShape(1),
                              desc.GetDataObj().GetSize(),
                              uint64_t(desc.GetDataPtr() - list.GetDataPtr<float>(0))};
    for (int i = 0; i < 7; ++i) gm<uint64_t>(z).SetValue(i, found[i]);
}

// Each number of x makes a row of z.
template <class From, class To, int COUNT, int WIDTH, class Make>
__aicore__ void tabulate(GM_ADDR x, GM_ADDR z, Make make) {
    for (int i = 0; i < COUNT; ++i) {
        To row[WIDTH];
        make(gm<From>(x).GetValue(i), row);
        for (int j = 0; j < WIDTH; ++j) gm<To>(z).SetValue(i * WIDTH + j, row[j]);
    }
}

CASE(narrow_floats) {
    tabulate<float, uint64_t, 1024, 2>(x, z, [](float value, uint64_t* row) {
        const half narrow = value, odd = ScalarCast<float, half, RoundMode::CAST_ODD>(value);
        const bfloat16_t brain = ToBfloat16(value);
        row[0] = GetScalarBitcodeValue(narrow) | GetScalarBitcodeValue(Cast(value)) << 16 |
                 GetScalarBitcodeValue(odd) << 32 | GetScalarBitcodeValue(narrow * half(0.3) + half(1)) << 48;
        row[1] = GetScalarBitcodeValue(float(narrow)) | GetScalarBitcodeValue(value > 0 ? ToFloat(brain) : Cast(brain))
                                                            << 32;
    });
}

CASE(whole_numbers) {
    tabulate<float, int32_t, 64, 4>(x, z, [](float value, int32_t* row) {
        row[0] = ScalarCast<float, int32_t, RoundMode::CAST_RINT>(value);
        row[1] = ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(value);
        row[2] = Cast<float, int32_t, RoundMode::CAST_CEIL>(value);
        row[3] = Cast<float, int32_t, RoundMode::CAST_ROUND>(value);
    });
}

CASE(bit_counts) {
    tabulate<uint64_t, int64_t, 8, 7>(x, z, [](uint64_t value, int64_t* row) {
        row[0] = ScalarCountLeadingZero(value);
        row[1] = ScalarGetCountOfValue<1>(value);
        row[2] = GetBitCount<0>(value);
        row[3] = ScalarGetSFFValue<1>(value);
        row[4] = GetSFFValue<0>(value);
        row[5] = CountBitsCntSameAsSignBit(value);
        row[6] = int8_t(int4b_t(int(value & 15)));
    });
}

static_assert(DivCeil(9, 4) == 3 && Ceil(8, 4) == 2 && ConstCeil(1, 4) == 1 && AlignUp(9, 4) == 12);
static_assert(CeilDivision(9, 4) == 3 && CeilDivision(9, 0) == 0);
static_assert(AscendCUtils::GetC0Count(2) == 16 && AscendCUtils::GetBitSize(2) == 16);

CASE(truncating_cast) { gm<int32_t>(z).SetValue(0, ScalarCast<float, int32_t, RoundMode::CAST_TRUNC>(1.5f)); }

CASE(plain_cast_to_half) { gm<half>(z).SetValue(0, ScalarCast<float, half, RoundMode::CAST_NONE>(1.5f)); }

CASE(failed_assertion) { assert(GetBlockNum() == 0); }

CASE(trapped) { trap(); }

CASES(copies, padded_copies, copy_intrinsics, modes, flags, events_between_kinds, queues, buffers, tensors, references,
      facts, tensor_list, narrow_floats, whole_numbers, bit_counts, truncating_cast, plain_cast_to_half,
      failed_assertion, trapped)
