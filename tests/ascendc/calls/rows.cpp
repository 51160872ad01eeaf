// The library's routines along rows and axes. Each is called with its scratch, and without.
#include "cases.h"

#define PIPE_AND_TENSORS                                                                                  \
    TPipe pipe;                                                                                           \
    TBuf<> whole;                                                                                         \
    pipe.InitBuffer(whole, 8 * 8192);                                                                     \
    const auto d = whole.Get<float>();                                                                    \
    [[maybe_unused]] const auto a = d[2048], b = d[4096], c = d[6144], e = d[8192], f = d[10240];         \
    [[maybe_unused]] const auto hd = d.ReinterpretCast<half>(), ha = a.ReinterpretCast<half>();           \
    [[maybe_unused]] const auto ints = b.ReinterpretCast<int32_t>(), more = c.ReinterpretCast<int32_t>(); \
    [[maybe_unused]] const auto bytes = f.ReinterpretCast<uint8_t>(), scratch = d[12288].ReinterpretCast<uint8_t>()

constexpr SoftmaxConfig PACKED = {true, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};
constexpr SoftMaxShapeInfo RAGGED = {3, 80, 3, 70}, BASIC = {8, 128, 8, 128};

CASE(softmaxes) {
    PIPE_AND_TENSORS;
    const SoftMaxTiling none;
    SoftMax<float>(d, b, c, a, scratch, none, RAGGED);
    SoftMax<half, false, true>(hd, b, c, ha, none, BASIC);
    SoftMax<half, false, false, true>(hd, b, c, ha, none, {16, 32, 9, 20});
    auto shaped = a;
    const uint32_t sizes[] = {2, 2, 24}, unpadded[] = {2, 2, 20};
    shaped.SetShapeInfo(ShapeInfo(3, sizes, 3, unpadded, DataFormat::ND));
    SoftMax<float, true>(d, shaped, none);
    SimpleSoftMax<half>(hd, b, c, ha, scratch, none, RAGGED);
    LogSoftMax(d, b, c, a, scratch, LogSoftMaxTiling(), RAGGED);
    SoftmaxGrad(d, b, a, none, false, RAGGED);
    SoftmaxGradFront<float, true>(d, b, a, scratch, none, BASIC);
    AdjustSoftMaxRes<float, float>(d, c, 7, -2.0f, RAGGED);
}

CASE(online_softmaxes) {
    PIPE_AND_TENSORS;
    constexpr SoftMaxTiling tiling = SoftMaxFlashV2TilingFunc({16, 128, 16, 128}, 4, 4, 4096, true, true);
    const LocalTensor<float> unset;
    SoftmaxFlashV2<float, false, false, true>(d, b, c, a, unset, unset, unset, scratch, tiling, {16, 128, 16, 128});
    SoftmaxFlashV2<half, true>(hd, b, c, ha, e.ReinterpretCast<half>(), f, c, tiling, RAGGED);
    SoftmaxFlashV2<float, true, false, false, false, PACKED>(d, f[512], b, c, a, e, f, c, tiling, RAGGED);
    SoftmaxFlash<float>(d, b, c, a, e, f, c, scratch, tiling, true, RAGGED);
    SoftmaxFlashV3<half, float, true>(hd, b[512], b, c, ha, e.ReinterpretCast<half>(), f[512], f, c, tiling,
                                      {2, 512, 2, 512, 3, 8, 0.5});
}

constexpr LayerNormConfig NO_BETA = {true};

CASE(norms) {
    PIPE_AND_TENSORS;
    RmsNorm<float>(d, a, b, scratch, 0.25f, {1, 5, 72, 70, 0.5f, 144, 2, 8, 2, 288, 72, 1});
    LayerNormTiling layer;
    DeepNormTiling deep;
    LayerNormSeparateTiling separate;
    layer.meanVarSize = deep.meanVarSize = separate.meanVarRoundSize = 3, layer.meanVarRoundSize = 2;
    layer.hLength = deep.hLength = 72, layer.originalHLength = deep.originalHLength = 70;
    LayerNorm<float, true>(d, b, c, a, e, f, 0.25f, layer);
    DeepNorm<float>(d, b, c, a, b[512], f, e, scratch, 1.5f, 0.25f, deep);
    LayerNormGrad(d, b, a, c, e, f, d[12288], 0.25f, {0, 1, 3, 72, 70});
    LayerNormGradBeta(d, c, b, a, scratch, {0, 1, 3, 72, 72, 216, 3, 144, 1, 1, 72, 144, 1, 144, 2});
    LayerNorm<float, float, false, NO_BETA>(d, b, c, a, e, {}, 0.25f, scratch, {3, 70, 72}, separate);
    Normalize<float, float, false, NLCFG_NOGAMMA>(d, b, c, e, a, {}, f, 0.25f, {3, 70, 72});
    WelfordUpdate<half, float>(b, c, e, f, ha, scratch, {1, 96, 80, 0.5f});
    WelfordFinalize(d, a, e, f, ints, {4, 96, 4, 64, 3, 32, 0.25f, 0.125f});
}

constexpr CumSumConfig DOWN = {false};

CASE(along_axes) {
    PIPE_AND_TENSORS;
    const uint32_t shape[] = {5, 24};
    ReduceProd<float, Pattern::Reduce::AR>(d, a, scratch, shape, true);
    ReduceMean<float, Pattern::Reduce::RA, true>(d, a, shape, true);
    ReduceAny<float, Pattern::Reduce::RA>(d, a, shape, true);
    ReduceAll<uint8_t, Pattern::Reduce::AR>(bytes, bytes[512], scratch, shape, true);
    Sum(d, a, scratch, {3, 72, 70});
    Mean<half, float>(hd, ha, {3, 80, 70});
    ReduceXorSum(d.ReinterpretCast<int16_t>(), a.ReinterpretCast<int16_t>(), b.ReinterpretCast<int16_t>(), scratch, 90);
    CumSum(d, b, a, scratch, {5, 24});
    CumSum<float, DOWN>(d, {}, a, {5, 24});
    auto out = gm<float>(z);
    InitGlobalMemory(out, 100, 1.5f);
    Fill(out[200], 50, 1.5f);
    ArithProgression(ints, 3, 2, 70);
    Arange<half>(hd, 1, 0.5, 9);
    TopkTiling tiling;
    tiling.sortRepeat = 3;
    TopK<float>(d, ints, a, {}, {}, scratch, 7, tiling, {2, 96, 90});
    TopK<float, true, false, false, TopKMode::TOPK_NSMALL>(d, ints, a, more, {}, 7, tiling, {4, 32, 32}, false);
}

CASE(masks_and_layouts) {
    PIPE_AND_TENSORS;
    SelectWithBytesMaskShapeInfo selected;
    selected.firstAxis = 2, selected.srcLastAxis = 48, selected.maskLastAxis = 64;
    auto src = a;
    src.SetSize(96);
    SelectWithBytesMask(d, src, -2.0f, bytes, scratch, selected);
    Select<float, uint8_t, false>(d, 3.0f, src, bytes, scratch, selected);
    DropOutShapeInfo dropped;
    dropped.firstAxis = 2, dropped.srcLastAxis = 64, dropped.maskLastAxis = 8;
    DropOut(d, a, bytes, 0.5f, dropped);
    DropOutBitModeInit(scratch);
    Pad(d, a, PadParams(2, 1, 9), PadTiling{3, 13, 13});
    UnPad(d, a, UnPadParams(0, 3), scratch, UnPadTiling{3, 16});
    Transpose(d, a, TransposeType::TRANSPOSE_ND2ND_ONLY, {8, 16, 32});
    ConfusionTranspose(d, a, scratch, TransposeType::TRANSPOSE_NZ2ND_0213, {8, 1, 2, 32, 16});
}

constexpr SortConfig DESCENDING = {SortType::RADIX_SORT, true};

CASE(routines_of_the_950) {
    PIPE_AND_TENSORS;
    Sort<float>(d, a, 50);
    Sort<float, false, DESCENDING>(d, b.ReinterpretCast<uint32_t>(), a, scratch, 60);
    Sort<float, int32_t>(d, ints, a, more, 70);
    const uint32_t wide[] = {2, 3, 5}, narrow[] = {2, 1, 5};
    BroadcastTiling tiling;
    GetBroadcastTilingInfo<float>(3, wide, narrow, false, tiling);
    Broadcast(d, a, wide, narrow, &tiling);
}

CASES(softmaxes, online_softmaxes, norms, along_axes, masks_and_layouts, routines_of_the_950)
