// Matmul's host classes. They gather a request, and library/matmul/tiler/ does the search.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>

#include "ascsim/library/cube_tiling.h"
#include "ascsim/library/matmul_terms.h"
#include "ascsim/services.h"
#include "register/tilingdata_base.h"

ASCSIM_HOST_TILING_RECORD(TCubeTiling, ASCSIM_CUBE_TILING_FIELDS)

namespace matmul_tiling {

// A setter returns 0, or -1 for a value that it does not take. A size of -1 is not set.
class MatmulApiTilingBase {
public:
    // With no platform, CANN assumes an A2 whatever the chip is.
    MatmulApiTilingBase() = default;
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform)
        : MatmulApiTilingBase(info_of(platform)) {}
    explicit MatmulApiTilingBase(const PlatformInfo& platform)
        : architecture_(architecture_of(platform.socVersion)),
          l1_(platform.l1Size),
          l0a_(platform.l0ASize),
          l0b_(platform.l0BSize),
          l0c_(platform.l0CSize),
          ub_(platform.ubSize),
          bias_table_(architecture_ == A2 ? 1024 : 0) {}
    virtual ~MatmulApiTilingBase() = default;

    int32_t SetAType(TPosition pos, CubeFormat format, DataType dtype, bool isTransposed = false) {
        return set(a_, matrix(pos, format, dtype, isTransposed));
    }
    int32_t SetBType(TPosition pos, CubeFormat format, DataType dtype, bool isTransposed = false) {
        return set(b_, matrix(pos, format, dtype, isTransposed));
    }
    int32_t SetCType(TPosition pos, CubeFormat format, DataType dtype) { return set(c_, matrix(pos, format, dtype)); }
    int32_t SetBiasType(TPosition pos, CubeFormat format, DataType dtype) {
        return set(bias_, matrix(pos, format, dtype));
    }
    int32_t EnableBias(bool hasBias = false) { return set(has_bias_, hasBias); }
    int32_t SetBias(bool hasBias = false) { return EnableBias(hasBias); }
    int32_t SetDequantType(DequantType type) { return set(dequant_, type); }
    int32_t SetMadType(MatrixMadType type) { return set(mad_, type); }
    int32_t SetSparse(bool isSparse = false) { return set(is_sparse_, isSparse); }
    int32_t SetTraverse(MatrixTraverse traverse) { return set(config_.traverse, traverse); }
    void SetMatmulConfigParams(const MatmulConfigParams& config) { config_ = config; }
    void SetMatmulConfigParams(int32_t type = 1, bool caches = false,
                               ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                               MatrixTraverse traverse = MatrixTraverse::NOSET, bool usesUb = false) {
        config_ = {type, caches, schedule, traverse, usesUb};
    }

    virtual int32_t SetShape(int32_t m, int32_t n, int32_t k) {
        if (stored_ == UNSET) SetOrgShape(m, n, k);
        return set(given_, {m, n, k});
    }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
        stored_k_b_ = kb;
        return set(stored_, {m, n, ka});
    }

    // The sizes before the first bad one are kept.
    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        if (!m || !n || !k) return -1;
        const auto bits = DTYPE_BIT_TAB.find(DataType(a_[2]));
        const Axes sizes = {m, n, k}, units = {16, 16, bits == DTYPE_BIT_TAB.end() ? 16 : 256 / bits->second};
        for (int axis = 0; axis < 3; ++axis) {
            if (sizes[axis] == -1) continue;
            if (sizes[axis] < 0 || sizes[axis] % units[axis]) return -1;
            base_[axis] = sizes[axis];
        }
        return 0;
    }

    // Each may only shrink.
    int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t biasTable = -1) {
        const std::pair<int64_t*, int32_t> sizes[] = {{&l1_, l1}, {&l0c_, l0c}, {&ub_, ub}, {&bias_table_, biasTable}};
        for (const auto& [room, bytes] : sizes)
            if (bytes < -1 || bytes > *room) return -1;
        for (const auto& [room, bytes] : sizes)
            if (bytes != -1) *room = bytes / C0_BYTE_SIZE * C0_BYTE_SIZE;
        return 0;
    }

    int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
        return set(a_layout_, {b, s, n, g, d});
    }
    int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
        return set(b_layout_, {b, s, n, g, d});
    }
    int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
        return set(c_layout_, {b, s, n, g, d});
    }
    int32_t SetBatchNum(int32_t batches) { return set(batches_, batches); }
    int32_t SetBatchInfoForNormal(int32_t batchesOfA, int32_t batchesOfB, int32_t m, int32_t n, int32_t k) {
        SetALayout(batchesOfA, m, 1, 1, k);
        SetBLayout(batchesOfB, n, 1, 1, k);
        SetCLayout(std::max(batchesOfA, batchesOfB), m, 1, 1, n);
        return set(is_plain_batch_, true);
    }

    // CANN's search does not read these two.
    int32_t SetSplitRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1) {
        return 0;
    }
    int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }

    // These two matter only in MXMODE, which GetTiling refuses.
    int32_t SetScaleAType(TPosition, CubeFormat, bool = false) { return 0; }
    int32_t SetScaleBType(TPosition, CubeFormat, bool = true) { return 0; }

    virtual int64_t GetTiling(optiling::TCubeTiling& tiling) { return fill(tiling); }
    virtual int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) { return fill(tiling); }
    int32_t GetBaseM() const { return base_[0]; }
    int32_t GetBaseN() const { return base_[1]; }
    int32_t GetBaseK() const { return base_[2]; }
    bool EnableL1BankConflictOptimise() const { return can_avoid_l1_conflicts_; }

protected:
    using Axes = std::array<int64_t, 3>;  // M, N and K
    static constexpr Axes UNSET = {-1, -1, -1};

    template <class T>
    static int32_t set(T& field, const std::common_type_t<T>& value) {
        field = value;
        return 0;
    }
    static int32_t parts(int32_t total, int32_t share) { return share ? (total + share - 1) / share : 0; }

    AscendC::tiling::TCubeTiling found_ = {};
    Axes given_ = UNSET, share_ = UNSET;
    int64_t cores_ = 1, share_n_multiple_ = 1;
    bool splits_k_ = false;

private:
    using Matrix = std::array<int64_t, 4>;
    using Layout = std::array<int64_t, 5>;
    static constexpr int64_t A2 = 2201;

    static Matrix matrix(TPosition pos, CubeFormat format, DataType dtype, bool isTransposed = false) {
        return {int64_t(pos), int64_t(format), int64_t(dtype), isTransposed};
    }

    static int64_t architecture_of(platform_ascendc::SocVersion soc) {
        using Soc = platform_ascendc::SocVersion;
        return soc == Soc::ASCEND310P || soc == Soc::ASCEND910 ? 2002 : soc == Soc::ASCEND950 ? 3510 : A2;
    }

    static PlatformInfo info_of(const platform_ascendc::PlatformAscendC& platform) {
        using Memory = platform_ascendc::CoreMemType;
        PlatformInfo info = {platform.GetSocVersion()};
        platform.GetCoreMemSize(Memory::L1, info.l1Size);
        platform.GetCoreMemSize(Memory::L0_A, info.l0ASize);
        platform.GetCoreMemSize(Memory::L0_B, info.l0BSize);
        platform.GetCoreMemSize(Memory::L0_C, info.l0CSize);
        platform.GetCoreMemSize(Memory::UB, info.ubSize);
        return info;
    }

    // In the order that services/matmul.py reads.
    ascsim::Numbers request() const {
        ascsim::Numbers numbers = {architecture_, l1_, l0a_, l0b_, l0c_, ub_, bias_table_};
        const auto add = [&](const auto&... lists) {
            (numbers.insert(numbers.end(), lists.begin(), lists.end()), ...);
        };
        add(a_, b_, c_, has_bias_ ? bias_ : Matrix{}, stored_, given_, share_, base_, a_layout_, b_layout_, c_layout_);
        add(ascsim::Numbers{config_.mmConfigType, config_.enableL1CacheUB, int64_t(config_.scheduleType),
                            int64_t(config_.traverse), config_.enVecND2NZ});
        add(ascsim::Numbers{stored_k_b_, has_bias_, cores_, splits_k_, share_n_multiple_, is_sparse_, int64_t(dequant_),
                            int64_t(mad_), batches_, is_plain_batch_});
        return numbers;
    }

    // The base block is fixed from then on, as in CANN.
    template <class Record>
    int64_t fill(Record& tiling) {
        ascsim::Numbers answer = ascsim::serve("matmul_tiling", request());
        const int64_t status = take_last(answer);
        if (status) {
            fprintf(stderr, "Matmul's GetTiling fails: %s\n", std::string(answer.begin(), answer.end()).c_str());
            return status;
        }
        can_avoid_l1_conflicts_ = take_last(answer);
        ascsim::load(tiling, answer);
        ascsim::load(found_, answer);
        return set(base_, {found_.baseM, found_.baseN, found_.baseK});
    }

    static int64_t take_last(ascsim::Numbers& numbers) {
        const int64_t last = numbers.back();
        numbers.pop_back();
        return last;
    }

    int64_t architecture_ = A2;
    int64_t l1_ = (512 << 10) - 256, l0a_ = 64 << 10, l0b_ = 64 << 10, l0c_ = 128 << 10, ub_ = (192 << 10) - 256;
    int64_t bias_table_ = 1024, stored_k_b_ = -1, batches_ = 0;
    Matrix a_ = {}, b_ = {}, c_ = {}, bias_ = {};
    Axes stored_ = UNSET, base_ = UNSET;
    Layout a_layout_ = {}, b_layout_ = {}, c_layout_ = {};
    MatmulConfigParams config_;
    DequantType dequant_ = DequantType::SCALAR;
    MatrixMadType mad_ = MatrixMadType::NORMAL;
    bool has_bias_ = false, is_sparse_ = false, is_plain_batch_ = false, can_avoid_l1_conflicts_ = false;
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t cores) { return set(cores_, cores); }
    void EnableMultiCoreSplitK(bool splits) { splits_k_ = splits; }
    void SetSplitK(bool splits) { splits_k_ = splits; }
    virtual int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        return set(share_, {m > 0 ? m : share_[0], n > 0 ? n : share_[1], k > 0 ? k : share_[2]});
    }

    // CANN's search reads only the N of the first, for a B in TSCM, and nothing of the second.
    int32_t SetAlignSplit(int32_t, int32_t n, int32_t) { return n > 0 ? set(share_n_multiple_, n) : 0; }
    virtual int32_t SetSingleRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1) {
        return 0;
    }

    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
        m = found_.singleCoreM, n = found_.singleCoreN, k = found_.singleCoreK;
        return 0;
    }
    int32_t GetCoreNum(int32_t& cores, int32_t& alongM, int32_t& alongN) const {
        alongM = parts(given_[0], found_.singleCoreM), alongN = parts(given_[1], found_.singleCoreN);
        return set(cores, found_.usedCoreNum);
    }
};

class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t GetCoreNum(int32_t& cores, int32_t& alongM, int32_t& alongN, int32_t& alongA, int32_t& alongB) const {
        alongM = parts(found_.M, found_.singleCoreM), alongN = parts(found_.N, found_.singleCoreN);
        alongA = alongB = 1;
        return set(cores, found_.usedCoreNum);
    }
};

}  // namespace matmul_tiling

namespace ascsim {

// The 310P changes layouts through two buffers of `transfer` bytes.
inline int32_t grow(matmul_tiling::SysTilingTempBufSize& sizes, int32_t l1, int32_t l0c, int32_t ub, int32_t transfer) {
    sizes = {std::max({sizes.ubSize, ub, 2 * transfer}), std::max(sizes.l1Size, l1), std::max(sizes.l0cSize, l0c)};
    return 0;
}

}  // namespace ascsim

#define ASCSIM_MATMUL_SCRATCH(Name)                                                                                  \
    inline int32_t Name(optiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) {                 \
        return ascsim::grow(sizes, tiling.get_shareL1Size(), tiling.get_shareL0CSize(), tiling.get_shareUbSize(),    \
                            tiling.get_transLength());                                                               \
    }                                                                                                                \
    inline int32_t Name##V2(AscendC::tiling::TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) {      \
        return ascsim::grow(sizes, tiling.shareL1Size, tiling.shareL0CSize, tiling.shareUbSize, tiling.transLength); \
    }

ASCSIM_MATMUL_SCRATCH(MatmulGetTmpBufSize)
ASCSIM_MATMUL_SCRATCH(MultiCoreMatmulGetTmpBufSize)
ASCSIM_MATMUL_SCRATCH(BatchMatmulGetTmpBufSize)
