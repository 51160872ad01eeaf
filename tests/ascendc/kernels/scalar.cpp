// What a kernel's own code can do between calls: crash, loop, use pointers, and depend on values.
#include "../calls/cases.h"

volatile int32_t zero = 0;

__aicore__ void store(int32_t* pointer) {
    *pointer = 1;  // null
}

CASE(null_pointer) {
    store(GetBlockIdx() == 2 ? nullptr : (int32_t*)z);  // its caller
}

CASE(used_division) {
    gm<int32_t>(z).SetValue(GetBlockIdx(), 100 / (GetBlockIdx() == 2 ? zero : 1));  // division
}

CASE(division_as_a_bound) {
    const uint64_t tiles = uint64_t(100) / (GetBlockIdx() == 2 ? zero : 50);  // bound
    for (uint64_t tile = 0; tile < tiles; ++tile) PipeBarrier<PIPE_V>();
}

CASE(division_by_a_constant) {
    int32_t divisor = 0;
    if (GetBlockIdx() == 2) gm<int32_t>(z).SetValue(0, GetBlockNum() / divisor);  // constant
}

CASE(division_into_a_pointer) {
    const int32_t divisor = GetBlockIdx() == 2 ? zero : 1;
    ((__gm__ int32_t*)z)[0] = 100 / divisor;  // stored
}

volatile int32_t next_tile;

CASE(unused_division) {
    next_tile = 5 % zero;  // unused
    gm<int32_t>(z).SetValue(0, zero ? next_tile : 7);
}

__aicore__ int32_t depth(int32_t count) { return zero ? 0 : depth(count + 1) * count + zero; }  // recursion

CASE(recursion) {
    if (GetBlockIdx() == 2) zero = depth(0);
}

CASE(assertion) {
    assert(GetBlockIdx() < 2);  // assertion
}

// clang-format off
CASE(silent_loop) { while (GetBlockIdx() == 2 && !zero) {} }  // silent
CASE(busy_loop) { while (GetBlockIdx() == 2) PipeBarrier<PIPE_V>(); }  // busy
CASE(vain_poll) { while (GetBlockIdx() == 2 && gm<int32_t>(x).GetValue(0) == 0) {} }  // poll
// clang-format on

CASE(branch_on_a_value) {
    if (gm<float>(x).GetValue(0) > 0.5f) PipeBarrier<PIPE_V>();  // branch
}

CASE(equality) {
    if (gm<int32_t>(x).GetValue(0) == 42) PipeBarrier<PIPE_V>();  // equal
}

CASE(hint_by_a_value) {
    auto source = gm<float>(z);
    if (gm<float>(x).GetValue(0) > 0.5f) source.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);  // hint
    DataCopy(LocalTensor<float>(TPosition::VECCALC, 0, 64), source, 64);
}

template <bool IS_FIRST_MORE>
CASE(order) {
    const int32_t first = gm<int32_t>(x).GetValue(0), second = gm<int32_t>(x).GetValue(1);  // order
    if (IS_FIRST_MORE ? first > second : first < second) PipeBarrier<PIPE_V>();
}
constexpr auto falling = order<true>, rising = order<false>;

CASE(index_by_a_value) {
    DataCopy(slot<float>(0), gm<float>(z)[8 * (((int32_t*)x)[0] & 3)], 8);  // index
}

CASE(value_as_an_operand) { Duplicate(slot<float>(0), gm<float>(x).GetValue(0), 64); }

struct Pair {
    int32_t first;
    float second;
};

CASE(pointers) {
    const auto* from = (__gm__ float*)x;
    __ubuf__ float* ub = raw(slot<float>(0));
    for (int i = 0; i < 16; ++i) ub[i] = from[15 - i] * 2;
    Adds(slot<float>(1), slot<float>(0), 1.0f, 16);
    for (int i = 0; i < 16; ++i) ((__gm__ float*)z)[i] = raw(slot<float>(1))[i];
    ((__gm__ Pair*)z)[8] = ((__gm__ Pair*)x)[1];
    ((__gm__ float*)z)[18] += 5;
    *(__ubuf__ float*)get_imm(8192) = 9;
    ((__gm__ float*)z)[19] = slot<float>(1).GetValue(0);
}

CASE(pointer_out_of_bounds) {
    ((__gm__ float*)z)[64] = 1;  // stray
}

int32_t own_number;

CASE(globals) {
    own_number = GetBlockIdx();
    SyncAll();
    gm<int32_t>(z).SetValue(16 * GetBlockIdx(), own_number + 1);
}

CASE(polling) {
    GlobalTensor<int32_t> flag = gm<int32_t>(x);
    if (GetBlockIdx() == 1) flag.SetValue(0, 4);
    do {
        DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(flag);
    } while (GetBlockIdx() == 0 && flag.GetValue(0) == 0);
    if (GetBlockIdx() == 0) gm<int32_t>(z).SetValue(0, flag.GetValue(0));
}

CASE(interleaving) {
    for (int i = 0; i < 4; ++i) ((float*)z)[i] = (i % 2 ? (float*)x : (float*)x + 8)[i / 2];
}

CASE(operators) {
    LocalTensor<float> a(TPosition::VECCALC, 0, 32), b(TPosition::VECCALC, 256, 32), c(TPosition::VECCALC, 512, 32);
    DataCopy(a, gm<float>(x), 32);
    DataCopy(b, gm<float>(x)[32], 32);
    PipeBarrier<PIPE_ALL>();
    c = a - b;
    c = c * a;
    c = c / b;
    c = c + a;
    PipeBarrier<PIPE_ALL>();
    DataCopy(gm<float>(z), c, 32);
}

CASES(null_pointer, used_division, division_as_a_bound, division_by_a_constant, unused_division, recursion, assertion,
      silent_loop, busy_loop, vain_poll, branch_on_a_value, index_by_a_value, value_as_an_operand, pointers,
      pointer_out_of_bounds, globals, polling, interleaving, operators, division_into_a_pointer, equality, falling,
      rising, hint_by_a_value)
