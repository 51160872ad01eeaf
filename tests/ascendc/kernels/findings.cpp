// One fault in each case, on the marked line. The cases with no mark are correct.
#include "../calls/cases.h"

template <HardEvent EVENT>
__aicore__ void sync() {
    SetFlag<EVENT>(0);
    WaitFlag<EVENT>(0);
}

__aicore__ LocalTensor<float> ones(uint32_t count = 64) {
    LocalTensor<float> tile(TPosition::VECCALC, 0, count);
    Duplicate(tile, 1.0f, count);
    return tile;
}

CASE(ub_overflow) {
    TPipe pipe;
    TQue<TPosition::VECIN, 2> inQueue;
    pipe.InitBuffer(inQueue, 2, 100000);  // ub-overflow
}

CASE(l1_overflow) {
    TPipe pipe;
    TBuf<TPosition::A1> weights;
    pipe.InitBuffer(weights, 600000);  // l1-overflow
}

CASE(l0_overflow) {
    LocalTensor<half> left(TPosition::A2, 0, 40000);  // l0-overflow
}

__aicore__ void fill(const LocalTensor<float>& tensor, uint32_t count) {
    Duplicate(tensor, 2.0f, count);  // out-of-bounds
}

CASE(out_of_bounds) {
    fill(ones(), 72);  // the caller
}

CASE(misaligned) {
    Duplicate(ones()[1], 2.0f, 8);  // misaligned
}

CASE(truncated_copy) {
    DataCopy(slot<float>(0), gm<float>(x), 12);  // truncated-copy
}

CASE(field_range) {
    DataCopy(slot<float>(0), gm<float>(x), DataCopyParams(5000, 0, 0, 0));  // field-range
}

CASE(unsupported) {
    Duplicate(slot<int8_t>(0), int8_t(1), 64);  // unsupported
}

CASE(queue_misuse) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inQueue;
    pipe.InitBuffer(inQueue, 1, 256);
    LocalTensor<float> tile = inQueue.AllocTensor<float>();
    inQueue.FreeTensor(tile);
    inQueue.FreeTensor(tile);  // queue-misuse
}

CASE(event_ids_exhausted) {
    TPipe pipe;
    for (int i = 0; i < 9; ++i) pipe.AllocEventID<HardEvent::MTE2_V>();  // event-ids-exhausted
}

CASE(deadlock) {
    WaitFlag<HardEvent::MTE2_V>(0);  // deadlock
}

CASE(flag_leak) {
    SetFlag<HardEvent::MTE2_V>(0);  // flag-leak
}

CASE(flag_overflow) {
    for (int i = 0; i < 2; ++i) SetFlag<HardEvent::V_MTE2>(0);  // flag-overflow
    PipeBarrier<PIPE_ALL>();
    for (int i = 0; i < 2; ++i) WaitFlag<HardEvent::V_MTE2>(0);
}

CASE(race) {
    DataCopy(gm<float>(z), ones(), 64);  // race
}

CASE(uninitialised_read) {
    Abs(slot<float>(0), slot<float>(1), 64);  // uninitialised-read
}

CASE(unwritten_output) {
    LocalTensor<float> tile = ones();
    sync<HardEvent::V_MTE3>();
    DataCopy(gm<float>(z), tile, 32);
}

CASE(needs_auto_sync) {
    LocalTensor<float> tile = ones();
    Adds(tile, tile, 1.0f, 64);
}

// The view is four times too long for its TBuf, and for UB.
template <uint32_t USED>
CASE(long_view) {
    TPipe pipe;
    TBuf<TPosition::VECCALC> filler, scratch;
    pipe.InitBuffer(filler, 190 * 1024);
    pipe.InitBuffer(scratch, 2048);
    LocalTensor<float> beta = scratch.GetWithOffset<float>(2048, 0);
    Duplicate(beta, 1.0f, USED);
}
constexpr auto view_that_fits = long_view<512>, view_that_does_not = long_view<520>;

CASE(in_the_compilers_ub) { LocalTensor<float> last(TPosition::VECCALC, 252 * 1024, 1024); }
CASE(past_the_compilers_ub) { LocalTensor<float> last(TPosition::VECCALC, 252 * 1024, 1032); }

template <bool IS_READ>
CASE(stream) {
    for (int i = 0; i < 2; ++i) DataCopy(slot<float>(0), gm<float>(x)[32 * i], 32);
    sync<HardEvent::MTE2_V>();
    if (IS_READ) Abs(slot<float>(1), slot<float>(0), 32);
}
constexpr auto unread_stream = stream<false>, read_stream = stream<true>;

template <uint32_t NEXT>
CASE(short_l0) {
    LocalTensor<half> first(TPosition::A2, 0, 256), second(TPosition::A2, NEXT, 256);
    Fill(first, InitConstValueParams<half>(1, 2, 0, 1));
}
constexpr auto into_spare_l0 = short_l0<1024>, into_used_l0 = short_l0<512>;

CASE(scales_under_the_result) {
    FixpipeParamsV220 params(32, 16, 16, 16, false);
    params.quantPre = QuantMode_t::VQF322B8_PRE;
    Fixpipe<int8_t, float, CFG_NZ>(slot<int8_t>(0, TPosition::A1), slot<float>(0, TPosition::CO1),
                                   slot<uint64_t>(0, TPosition::C1), params);
}

CASE(scales_in_a_register) {
    LocalTensor<uint64_t> staged = slot<uint64_t>(0, TPosition::C1), words(TPosition::C2PIPE2GM, 0, 16);
    DataCopy(staged, gm<uint64_t>(x), 16);
    PipeBarrier<PIPE_ALL>();
    DataCopy(words, staged, DataCopyParams(1, 1, 0, 0));
    SetFixPipeConfig(words);
    FixpipeParamsV220 params(16, 1, 16, 16, false);
    params.quantPre = QuantMode_t::VDEQF16;
    Fixpipe(gm<half>(z), slot<int32_t>(0, TPosition::CO1), params);
}

CASES(scales_under_the_result, scales_in_a_register, ub_overflow, l1_overflow, l0_overflow, out_of_bounds, misaligned,
      truncated_copy, field_range, unsupported, queue_misuse, event_ids_exhausted, deadlock, flag_leak, flag_overflow,
      race, uninitialised_read, unwritten_output, needs_auto_sync, view_that_fits, view_that_does_not,
      in_the_compilers_ub, past_the_compilers_ub, unread_stream, read_stream, into_spare_l0, into_used_l0)
