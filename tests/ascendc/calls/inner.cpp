// The control register, and the functions from inside the vendor's basic API. test_inner_calls.py checks them.
#include "cases.h"

// Casts x to half in each way that rounds, and then doubles the first result.
__aicore__ void overflow(GM_ADDR x, GM_ADDR z) {
    UB_TENSORS;
    const RoundMode modes[] = {RoundMode::CAST_RINT, RoundMode::CAST_ROUND, RoundMode::CAST_CEIL, RoundMode::CAST_FLOOR,
                               RoundMode::CAST_TRUNC};
    DataCopy(a, gm<float>(x), 16);
    PipeBarrier<PIPE_ALL>();
    for (int i = 0; i < 5; ++i) Cast(hd[16 * i], a, modes[i], 16);
    PipeBarrier<PIPE_ALL>();
    Add(hd[80], hd, hd, 16);
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm<half>(z), hd, 96);
}

CASE(infinite_overflow) {
    AscendCUtils::SetOverflow(1);
    assert((GetCtrlSpr<48, 48>() == 1 && !GetSaturationFlag<SaturationMode::FLOAT>()));
    overflow(x, z);
}

CASE(restored_overflow) {
    const int64_t before = get_ctrl();
    SetCtrlSpr<48, 48>(1);
    assert(get_ctrl() == int64_t(1) << 48);
    set_ctrl(before);
    overflow(x, z);
}

CASE(other_control_bit) { set_ctrl(sbitset1(get_ctrl(), 59)); }

CASE(inner_calls) {
    UB_TENSORS;
    DataCopyGM2UBImpl(raw(a), (float*)x, {2, 1, 3, 4});
    DataCopyUB2UBImpl(raw(b), raw(a), {2, 1, 4, 3});
    DataCopyUB2GMImpl((float*)z, raw(b), {2, 1, 3, 1});
    DataCopyPadGm2UBImpl(raw(a), (float*)x, DataCopyExtParams(2, 20, 4, 1, 0), {true, 1, 2, 1.5f});
    DataCopyPadUB2GMImpl((float*)z, raw(a), DataCopyParams(2, 12, 1, 8));
    DuplicateImpl(raw(d), 2.f, 70);
    CastImpl(raw(hd), raw(d), RoundMode::CAST_FLOOR, 70);
    ResetMask();
    DuplicateIntrinsicsImpl(raw(d), 3.f, 2, 3, 25);
    BlockReduceSumIntrinsicsImpl(raw(d), raw(a), 2, 3, 1, 9);
    BlockReduceMaxIntrinsicsImpl(raw(d), raw(a), 2, 3, 1, 9);
    half *dsts[16], *srcs[16];
    for (int i = 0; i < 16; ++i) dsts[i] = raw(hd[32 * i]), srcs[i] = raw(ha[16 * i]);
    TransDataTo5HDImpl(dsts, srcs, {});
}

CASE(public_calls) {
    UB_TENSORS;
    DataCopy(a, gm<float>(x), {2, 1, 3, 4});
    DataCopy(b, a, {2, 1, 4, 3});
    DataCopy(gm<float>(z), b, {2, 1, 3, 1});
    DataCopyPad(a, gm<float>(x), DataCopyExtParams(2, 20, 4, 1, 0), {true, 1, 2, 1.5f});
    DataCopyPad(gm<float>(z), a, DataCopyParams(2, 12, 1, 8));
    Duplicate(d, 2.f, 70);
    Cast(hd, d, RoundMode::CAST_FLOOR, 70);
    ResetMask();
    Duplicate<float, false>(d, 3.f, MASK_PLACEHOLDER, 2, 3, 25);
    BlockReduceSum<float, false>(d, a, 2, MASK_PLACEHOLDER, 3, 1, 9);
    BlockReduceMax<float, false>(d, a, 2, MASK_PLACEHOLDER, 3, 1, 9);
    LocalTensor<half> dsts[16], srcs[16];
    for (int i = 0; i < 16; ++i) dsts[i] = hd[32 * i], srcs[i] = ha[16 * i];
    TransDataTo5HD(dsts, srcs, {});
}

CASE(buffer_address) {
    TPipe pipe;
    TBuf<> first, second;
    pipe.InitBuffer(first, 96);
    pipe.InitBuffer(second, 64);
    const TBuffAddr address = second.GetBufferAddr(second.Get<half>().GetBufferHandle());
    const uint32_t fields[] = {address.bufferAddr, address.dataLen};
    uint32_t copied[2];
    copy_data_align64((uint8_t*)copied, (const uint8_t*)fields, sizeof copied);
    for (int i = 0; i < 2; ++i) gm<uint32_t>(z).SetValue(i, copied[i]);
}

CASE(initial_output) {
    TPipe pipe;
    InitOutput(gm<float>(z)[3], 4100, 1.5f);
    InitOutput<float>(gm<float>(z)[4200], 7, 1.5f);
}

// The id is as wild as that of a variable that was never set.
CASE(wild_event_id) {
    SetFlag<HardEvent::V_S>(-2079353080);
    WaitFlag<HardEvent::V_S>(-2079353080);
}

// Each burst is one element, which the filler repeats over its block.
__aicore__ void use_filler(GM_ADDR x, GM_ADDR z, uint16_t blockStride) {
    UB_TENSORS;
    DataCopyPad(a, gm<float>(x), DataCopyExtParams(8, 4, 0, 0, 0), {});
    PipeBarrier<PIPE_ALL>();
    Adds(d, a, 1.f, 64, 1, {1, blockStride, 8, 8});
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm<float>(z), d, 64);
}

CASE(filler_as_a_broadcast) { use_filler(x, z, 0); }
CASE(filler_as_data) { use_filler(x, z, 1); }

CASE(two_pipes) { TPipe first, second; }

// Pads five floats to eight, keeps the odd ones and then those that some bits name, and gathers two in reverse.
CASE(register_intrinsics) {
    UB_TENSORS;
    const auto at = [](const auto& tensor) { return (uint32_t*)tensor.GetPhyAddr(); };
    set_mov_pad_val(0xc0200000);  // -2.5f
    copy_gm_to_ubuf_align_b32((float*)at(a), x, 0, 1, 20, 0, 3, 0, 0);
    Duplicate(d, 0.0f, 24);
    Duplicate(ia, 0b10011, 8);
    Duplicate(ib, 0, 8);
    PipeBarrier<PIPE_ALL>();
    ib.SetValue(0, 8);
    PipeBarrier<PIPE_ALL>();
    set_mask_count();
    set_vector_mask(0, 8);
    vreducev2(at(d), at(a), at(a), 1, 1, 2, 8, 0);
    assert(get_rsvd_cnt() == 4);
    vreducev2(at(d[8]), at(a), at(ia), 1, 1, 0, 8, 0);
    assert(get_rsvd_cnt() == 3);
    set_mask_norm();
    set_vector_mask(0, 3);
    vgather(at(d[16]), at(ib), uint32_t(uint64_t(at(a))) + 4, 8, 1);
    set_vector_mask(-1, -1);
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm<float>(z), d, 24);
}

CASES(register_intrinsics, two_pipes, filler_as_a_broadcast, filler_as_data, initial_output, wild_event_id,
      infinite_overflow, restored_overflow, other_control_bit, inner_calls, public_calls, buffer_address)
