// GetMatmulApiTiling. It runs as the kernel is compiled, so it cannot share the host's search.
// Like the library (asc-devkit), it keeps both operands whole in L1 if it can, else A, else B, and else neither.
#pragma once

#include "ascsim/library/matmul_types.h"

namespace ascsim::matmul {

constexpr int64_t ceiling(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
constexpr int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }

// The largest divisor of `whole` that is at most `limit`, or 1.
constexpr int64_t divisor(int64_t whole, int64_t limit) {
    int64_t part = most(least(whole, limit), 1);
    while (whole % part) --part;
    return part;
}

// One operand's part of L1, in base blocks.
struct Share {
    int64_t block_bytes;    // 0 if the kernel has put the operand there itself
    int64_t tiles, most_k;  // along its span; and along k, the most that is worth loading at once
    int64_t span = 1, k = 1, buffers = 1;

    constexpr int64_t bytes() const { return block_bytes * span * k * buffers; }
};

struct L1Plan {
    Share a, b;
    int64_t steps, k_fractals, capacity, column_bytes;  // the last is for bias and scales, for each tile along n

    constexpr int64_t spare() const { return capacity - a.bytes() - b.bytes() - column_bytes * b.span; }

    // How many times its present size one of the shares could take.
    constexpr int64_t room_for(const Share& share) const { return share.bytes() ? 1 + spare() / share.bytes() : steps; }

    constexpr bool holds_whole(Share& share) {
        share.span = share.tiles;
        share.k = steps;
        return spare() >= 0;
    }

    constexpr void stream_beside_whole(Share& share) {
        share.buffers = room_for(share) > 1 ? 2 : 1;
        share.k = divisor(steps, least(room_for(share), share.most_k));
        if (share.k < steps) return;
        share.span = divisor(share.tiles, room_for(share));
        if (share.span == share.tiles) share.buffers = 1;
    }

    // `first` has k along its rows, and so gains most from long loads.
    constexpr void stream_both(Share& first, Share& second, bool alike) {
        a.buffers = b.buffers = 2;
        if (spare() < 0) b.buffers = 1;
        if (spare() < 0) a.buffers = 1;
        if (alike) {
            a.k = b.k = divisor(steps, least(1 + spare() / most(a.bytes() + b.bytes(), 1), most(a.most_k, b.most_k)));
            return;
        }
        first.k = divisor(steps, room_for(first));
        second.k = divisor(first.k, least(room_for(second) / (k_fractals * k_fractals), second.most_k));
    }
};

template <class Type>
constexpr int64_t block_bytes(int64_t span, int64_t k) {
    return AscendC::PhyPosIsL1(Type::pos) ? 0 : span * k * bits_of<typename Type::T> / 8;
}

template <class A_TYPE, class B_TYPE, class BIAS_TYPE>
constexpr L1Plan empty_plan(const MatmulConfig& config, int64_t capacity) {
    const int64_t m = ceiling(config.basicM, 16), n = ceiling(config.basicN, 16);
    const int64_t k = ceiling(config.basicK, AscendC::AuxGetC0Size<typename A_TYPE::T>());
    const int64_t loads = 32 / ((n == 1 ? 1 : k) + (k == 1 ? 1 : m));  // that keep MTE1 busy
    const int64_t bias = config.enableSetBias ? 2 * sizeof(typename BIAS_TYPE::T) : 0;
    return {{block_bytes<A_TYPE>(config.basicM, config.basicK), ceiling(config.singleCoreM, config.basicM),
             most(ceiling(ceiling(32, m), k), loads)},
            {block_bytes<B_TYPE>(config.basicN, config.basicK), ceiling(config.singleCoreN, config.basicN),
             most(ceiling(ceiling(32, n), k), loads)},
            ceiling(config.singleCoreK, config.basicK),
            k,
            capacity,
            config.basicN * (bias + 8 * config.enableQuantVector)};
}

template <class A_TYPE, class B_TYPE, class BIAS_TYPE>
constexpr L1Plan l1_plan(const MatmulConfig& config, int64_t capacity) {
    const L1Plan empty = empty_plan<A_TYPE, B_TYPE, BIAS_TYPE>(config, capacity);
    if (L1Plan plan = empty; plan.holds_whole(plan.a) && plan.holds_whole(plan.b)) return plan;
    if (L1Plan plan = empty; plan.b.block_bytes && plan.holds_whole(plan.a)) {
        return plan.stream_beside_whole(plan.b), plan;
    }
    if (L1Plan plan = empty; plan.holds_whole(plan.b)) return plan.stream_beside_whole(plan.a), plan;
    L1Plan plan = empty;
    const bool a_first = !A_TYPE::isTrans && (!B_TYPE::isTrans || config.basicM > config.basicN);
    plan.stream_both(a_first ? plan.a : plan.b, a_first ? plan.b : plan.a, A_TYPE::isTrans && !B_TYPE::isTrans);
    return plan;
}

// 1 if it is to move along n first, which is whichever way loads less.
constexpr int32_t order_of(const L1Plan& plan, const MatmulConfig& config) {
    if (plan.a.k < plan.steps || plan.b.k < plan.steps) return plan.a.k == plan.steps;
    const int64_t m = config.singleCoreM, n = config.singleCoreN;
    return m + n * ceiling(plan.a.tiles, plan.a.span) < n + m * ceiling(plan.b.tiles, plan.b.span);
}

template <class A_TYPE, class B_TYPE>
constexpr void set_bases(MatmulApiStaticTiling& tiling, int32_t m, int32_t n, int32_t k) {
    tiling.baseM = m, tiling.baseN = n, tiling.baseK = k;
    tiling.dbL0A = m * k * bits_of<typename A_TYPE::T> / 8 > AscendC::TOTAL_L0A_SIZE / 2 ? 1 : 2;
    tiling.dbL0B = n * k * bits_of<typename B_TYPE::T> / 8 > AscendC::TOTAL_L0B_SIZE / 2 ? 1 : 2;
    tiling.isBias = tiling.cfg.enableSetBias;
}

constexpr void set_shares(MatmulApiStaticTiling& tiling, const L1Plan& plan, int32_t m, int32_t n, int32_t k) {
    tiling.M = tiling.singleCoreM = m, tiling.N = tiling.singleCoreN = n;
    tiling.Ka = tiling.Kb = tiling.singleCoreK = k;
    tiling.stepM = plan.a.span, tiling.stepKa = plan.a.k, tiling.depthA1 = plan.a.span * plan.a.k * plan.a.buffers;
    tiling.stepN = plan.b.span, tiling.stepKb = plan.b.k, tiling.depthB1 = plan.b.span * plan.b.k * plan.b.buffers;
    tiling.dbL0C = 1;
    tiling.iterateOrder = tiling.shareMode = tiling.shareUbSize = tiling.transLength = 0;
    tiling.shareL1Size = plan.capacity - plan.spare();
    tiling.shareL0CSize = 4 * tiling.baseM * tiling.baseN;
}

// A shape is a tuple of constants: m, n, k, and perhaps another k for B.
template <size_t AXIS, class Shape>
inline constexpr int32_t EXTENT = std::tuple_element_t<least(AXIS, std::tuple_size_v<Shape> - 1), Shape>::value;

}  // namespace ascsim::matmul

namespace AscendC {

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Size = 512 << 10) {
    using namespace ascsim::matmul;
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    if (!config.basicM || !config.basicN || !config.basicK) return tiling;
    set_bases<A_TYPE, B_TYPE>(tiling, config.basicM, config.basicN, config.basicK);
    if (!config.singleCoreM || !config.singleCoreN || !config.singleCoreK) return tiling;
    const L1Plan plan = l1_plan<A_TYPE, B_TYPE, BIAS_TYPE>(config, least(l1Size, TOTAL_L1_SIZE));
    set_shares(tiling, plan, config.singleCoreM, config.singleCoreN, config.singleCoreK);
    tiling.iterateOrder = order_of(plan, config);
    return tiling;
}

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE, class Single, class InL1, class Base>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t l1Size = 512 << 10) {
    using namespace ascsim::matmul;
    if (!EXTENT<0, InL1> || !EXTENT<1, InL1> || !EXTENT<2, InL1> || !EXTENT<3, InL1>) {
        return GetMatmulApiTiling<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE>(config, l1Size);
    }
    const int32_t m = EXTENT<0, Base>, n = EXTENT<1, Base>, k = EXTENT<2, Base>;
    const Share a = {block_bytes<A_TYPE>(m, k), 0, 0, ceiling(EXTENT<0, InL1>, m), ceiling(EXTENT<2, InL1>, k), 2};
    const Share b = {block_bytes<B_TYPE>(n, k), 0, 0, ceiling(EXTENT<1, InL1>, n), ceiling(EXTENT<3, InL1>, k), 2};
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    set_bases<A_TYPE, B_TYPE>(tiling, m, n, k);
    set_shares(tiling, {a, b, 0, 0, l1Size, 0}, EXTENT<0, Single>, EXTENT<1, Single>, EXTENT<2, Single>);
    tiling.Kb = EXTENT<3, Single>;
    return tiling;
}

}  // namespace AscendC
