// Uses of the Matmul object. A is 48 x 80, B is 80 x 64, and the base block is 32 x 32 x 32, unless a case says
// otherwise.
#include "lib/matmul_intf.h"

using namespace matmul;

constexpr int M = 48, N = 64, K = 80;

template <class T, TPosition POSITION = TPosition::GM, LayoutMode LAYOUT = LayoutMode::NONE>
using Nd = MatmulType<POSITION, CubeFormat::ND, T, false, LAYOUT>;

struct Tensors {
    GM_ADDR addresses[5];  // A, B, bias or scales, C, and the kernel's own workspace

    template <class T>
    __aicore__ GlobalTensor<T> get(int place) const {
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer((__gm__ T*)addresses[place]);
        return tensor;
    }
};

__aicore__ TCubeTiling tiling_for(int rows) {
    TCubeTiling tiling;
    tiling.M = M, tiling.N = N, tiling.Ka = tiling.Kb = K;
    tiling.singleCoreM = rows, tiling.singleCoreN = N, tiling.singleCoreK = K;
    tiling.baseM = tiling.baseN = tiling.baseK = 32;
    tiling.stepM = tiling.stepN = tiling.stepKa = tiling.stepKb = tiling.dbL0C = tiling.isBias = 1;
    tiling.depthA1 = tiling.depthB1 = tiling.dbL0A = tiling.dbL0B = 2;
    return tiling;
}

template <class A, class Object>
__aicore__ void set_inputs(Object& mm, const Tensors& gm, int row = 0) {
    mm.SetTensorA(gm.get<A>(0)[row * K]);
    mm.SetTensorB(gm.get<A>(1));
}

template <const auto& CONFIG, class... Rest>
struct Inherited : Impl::Detail::MatmulPolicy<CONFIG, Rest...> {};

// Each vector core takes half the rows, and only its first product has the bias.
__aicore__ void served(TPipe& pipe, const Tensors& gm) {
    const TCubeTiling tiling = tiling_for(M / 2);
    Matmul<Nd<half>, Nd<half>, Nd<float>> first;
    Matmul<Nd<half>, Nd<half>, Nd<float>, Nd<float>, CFG_MDL, MatmulCallBackFunc<>, Inherited> second;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), first, &tiling, second);
    const int row = GetBlockIdx() * M / 2;
    second.Init(&tiling);
    second.SetLocalWorkspace(LocalTensor<uint8_t>(TPosition::VECCALC, 0, 32));  // of no use on this chip
    second.SetOrgShape(M, N, K);
    set_inputs<half>(first, gm, row);
    first.SetBias(gm.get<float>(2));
    first.IterateAll<false>(gm.get<float>(3)[row * N], 0, false, true);
    first.WaitIterateAll();
    set_inputs<half>(first, gm, row);
    first.IterateAll(gm.get<float>(3)[row * N], 1);
    set_inputs<half>(second, gm, row);
    while (second.Iterate()) second.GetTensorC(gm.get<float>(3)[row * N], 1);
    second.End();
}

// Tiles wait in the workspace, and the kernel stores them one after another.
__aicore__ void ahead(TPipe& pipe, const Tensors& gm) {
    const TCubeTiling tiling = tiling_for(32);
    Matmul<Nd<half>, Nd<half>, Nd<float, TPosition::VECIN>> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
    if (GetBlockIdx()) return;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, 4096);
    mm.SetWorkspace(gm.get<float>(4));
    set_inputs<half>(mm, gm);
    for (int tile = 0; mm.Iterate<false>(); ++tile) {
        LocalTensor<float> c = queue.AllocTensor<float>();
        tile ? DataCopy(c, mm.GetTensorC<false>(), 1024) : mm.GetTensorC<false>(c);
        queue.EnQue(c);
        DataCopy(gm.get<float>(3)[tile * 1024], queue.DeQue<float>(), 1024);
        queue.FreeTensor(c);
    }
    mm.End();
}

// Two matrices of A, each 24 x 80, by one of B. The second round goes to the workspace, which is C.
__aicore__ void batched(TPipe& pipe, const Tensors& gm) {
    const TCubeTiling tiling = tiling_for(M / 2);
    using Half = Nd<half, TPosition::GM, LayoutMode::NORMAL>;
    static constexpr MatmulConfig CONFIG = GetNormalConfig(false, true);
    Matmul<Half, Half, Nd<float, TPosition::GM, LayoutMode::NORMAL>, Nd<float>, CONFIG> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
    if (GetBlockIdx()) return;
    mm.SetWorkspace(gm.get<float>(3));
    set_inputs<half>(mm, gm);
    mm.IterateNBatch(1, 2, 1, false);
    set_inputs<half>(mm, gm);
    mm.IterateBatch(gm.get<float>(3), 2, 1, false, 0, 0, 0, false, 1);
}

// int8, with a scale for each column. The tiling is a constant, for more rows than there are.
__aicore__ void quantised(TPipe& pipe, const Tensors& gm) {
    using In = Nd<int8_t>;
    static constexpr auto CONFIG = GetMatmulApiTiling<In, In, Nd<half>, Nd<int32_t>>(
        GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{64, N, K, 32, 32, 32}));
    MatmulImpl<In, In, Nd<half>, Nd<int32_t>, CONFIG> mm;
    mm.Init(static_cast<const TCubeTiling*>(nullptr), &pipe);
    mm.SetHF32(false);
    mm.SetTail(M);
    set_inputs<int8_t>(mm, gm);
    mm.SetBias(gm.get<int32_t>(2));
    mm.DisableBias();
    mm.SetQuantVector(gm.get<uint64_t>(2));
    mm.IterateAll(gm.get<half>(3));
    mm.End();
}

// Each vector core has the server copy its rows of A to L1, the second by way of its UB.
__aicore__ void through_tscm(TPipe& pipe, const Tensors& gm) {
    const TCubeTiling tiling = tiling_for(M / 2);
    Matmul<MatmulType<TPosition::TSCM, CubeFormat::NZ, half>, Nd<half>, Nd<float>> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
    TSCM<TPosition::GM> queue;
    pipe.InitBuffer(queue, 1, 32 * K * sizeof(half));
    const LocalTensor<half> a = queue.AllocTensor<half>(), staged(TPosition::VECOUT, 0, M / 2 * K);
    const Nd2NzParams rows = {1, M / 2, K, 0, K, 32, 1, 0};
    if (GetBlockIdx() == 0) {
        DataCopy(a, gm.get<half>(0), rows);
    } else {
        DataCopy(staged, gm.get<half>(0)[M / 2 * K], M / 2 * K);
        PipeBarrier<PIPE_ALL>();
        DataCopy(a, staged, rows);
    }
    queue.EnQue(a);
    mm.SetTensorA(queue.DeQue<half>());
    mm.SetTensorB(gm.get<half>(1));
    mm.IterateAll(gm.get<float>(3)[GetBlockIdx() * M / 2 * N]);
    queue.FreeTensor(a);
}

__aicore__ void unregistered(TPipe&, const Tensors& gm) {
    Matmul<Nd<half>, Nd<half>, Nd<float>> mm;
    set_inputs<half>(mm, gm);
    mm.IterateAll(gm.get<float>(3));
}

// The kernel's own copies. The word that it has set is the pitch of A, and B is always the matrix that its data names.
__aicore__ void copy_block(const LocalTensor<int8_t>& dst, const half* gm, int pitch, int row, int column, int height,
                           int width) {
    GlobalTensor<half> src;
    src.SetGlobalBuffer(const_cast<half*>(gm) + 32 * (row * pitch + column));
    DataCopy(dst.ReinterpretCast<half>(), src, Nd2NzParams(1, height, width, 0, pitch, AlignUp(height, 16), 1, 0));
}

__aicore__ void copy_a(const LocalTensor<int8_t>& dst, const void* gm, int row, int column, int m, int k,
                       uint64_t pitch, uint64_t) {
    copy_block(dst, static_cast<const half*>(gm), pitch, row, column, m, k);
}

__aicore__ void copy_b(const LocalTensor<int8_t>& dst, const void*, int row, int column, int k, int n, uint64_t,
                       uint64_t gm) {
    copy_block(dst, reinterpret_cast<const half*>(gm), N, row, column, k, n);
}

__aicore__ void called_back(TPipe&, const Tensors& gm) {
    const TCubeTiling tiling = tiling_for(M);
    MatmulImpl<Nd<half>, Nd<half>, Nd<float>, Nd<float>, CFG_MDL, MatmulCallBackFunc<nullptr, copy_a, copy_b>> mm;
    mm.Init(&tiling);
    mm.SetUserDefInfo(K);
    mm.SetSelfDefineData(reinterpret_cast<uint64_t>(gm.addresses[1]));
    mm.SetTensorA(gm.get<half>(0));
    mm.SetTensorB(gm.get<half>(0));
    while (mm.Iterate()) mm.GetTensorC(gm.get<float>(3));
}

__aicore__ void sparse(TPipe&, const Tensors& gm) {
    using Sparse = SparseMatmulType<TPosition::GM, TPosition::GM, CubeFormat::ND, int8_t, true>;
    MatmulImpl<Nd<int8_t>, Sparse, Nd<int32_t>> mm;
    set_inputs<int8_t>(mm, gm);
}

template <class IMPL>
class OwnCopy {
    MATMUL_USE_MODULE(Context);
    __aicore__ void Init() { MATMUL_MODULE(Context)->Init(); }
};

template <const auto& CONFIG, class IMPL, class... Rest>
struct Replacing : Impl::Detail::MatmulPolicy<CONFIG, IMPL, Rest...> {
    using CopyCubeInB = OwnCopy<IMPL>;
};

__aicore__ void own_module(TPipe&, const Tensors& gm) {
    MatmulImpl<Nd<half>, Nd<half>, Nd<float>, Nd<float>, CFG_NORM, MatmulCallBackFunc<>, Replacing> mm;
    set_inputs<half>(mm, gm);
}

// Of 512 columns in fp16, by 128 x 256 x 64. L1 holds both operands, then only A, and then neither.
template <uint32_t ROWS, uint32_t DEPTH>
constexpr auto CONSTANT = GetMatmulApiTiling<Nd<half>, Nd<half>, Nd<half>, Nd<half>>(
    GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{ROWS, 512, DEPTH, 128, 256, 64}));
static_assert(CONSTANT<1024, 128>.depthA1 == 16 && CONSTANT<1024, 128>.depthB1 == 4);
static_assert(CONSTANT<128, 1024>.stepKa == 16 && CONSTANT<128, 1024>.stepKb == 2);
static_assert(CONSTANT<128, 1024>.iterateOrder == 1 && CONSTANT<1024, 8192>.iterateOrder == 0);
static_assert(CONSTANT<1024, 8192>.depthA1 == 16 && CONSTANT<1024, 8192>.depthB1 == 2);

extern "C" __global__ __aicore__ void run(GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c,
                                          __kfc_workspace__ GM_ADDR workspace, uint32_t which) {
    void (*const cases[])(TPipe&, const Tensors&) = {served,       ahead,       batched, quantised, through_tscm,
                                                     unregistered, called_back, sparse,  own_module};
    TPipe pipe;
    cases[which](pipe, {{a, b, bias, c, workspace}});
}
