// Prints a line of numbers for each use of Matmul's host classes. test_matmul_tilers.py has the same uses in Python.
#include "tiling/tiling_api.h"

using namespace matmul_tiling;

template <class... Numbers>
void print(const char* name, const TCubeTiling& tiling, Numbers... more) {
    int32_t fields[sizeof tiling / sizeof(int32_t)];
    memcpy(fields, &tiling, sizeof tiling);
    printf("%s", name);
    for (int32_t field : fields) printf(" %d", field);
    (printf(" %d", int(more)), ...);
    printf("\n");
}

void set_types(MatmulApiTilingBase& tiler, DataType in, DataType out) {
    tiler.SetAType(TPosition::GM, CubeFormat::ND, in);
    tiler.SetBType(TPosition::GM, CubeFormat::NZ, in, true);
    tiler.SetCType(TPosition::VECIN, CubeFormat::ND, out);
    tiler.SetBiasType(TPosition::GM, CubeFormat::ND, out);
}

void over_cores(const platform_ascendc::PlatformAscendC& platform) {
    MultiCoreMatmulTiling tiler(platform);
    set_types(tiler, DataType::DT_INT8, DataType::DT_INT32);
    tiler.SetDim(20);
    tiler.SetOrgShape(600, 2100, 9000, 8500);
    tiler.SetShape(500, 2000, 8192);
    tiler.EnableBias(true);
    tiler.EnableMultiCoreSplitK(true);
    tiler.SetDequantType(DequantType::TENSOR);
    tiler.SetTraverse(MatrixTraverse::FIRSTN);
    const int grown = tiler.SetBufferSpace(1 << 20), shrunk = tiler.SetBufferSpace(200001, 65536);
    TCubeTiling tiling;
    int32_t cores, along_m, along_n, m, n, k;
    tiler.GetTiling(tiling);
    tiler.GetCoreNum(cores, along_m, along_n);
    tiler.GetSingleShape(m, n, k);
    print("over_cores", tiling, grown, shrunk, cores, along_m, along_n, m, n, k, tiler.GetBaseK());
}

void fixed() {
    MultiCoreMatmulTiling tiler(
        PlatformInfo{platform_ascendc::SocVersion::ASCEND310P, 1 << 20, 1 << 18, 1 << 18, 1 << 16, 1 << 16});
    set_types(tiler, DataType::DT_FLOAT16, DataType::DT_FLOAT);
    tiler.SetDim(8);
    tiler.SetShape(1024, 1024, 1000);
    tiler.SetSingleShape(512, 256);
    tiler.SetMatmulConfigParams(0);
    const int ragged = tiler.SetFixSplit(100), whole = tiler.SetFixSplit(64, 128);
    optiling::TCubeTiling record;
    tiler.GetTiling(record);
    TCubeTiling tiling;
    record.SaveToBuffer(&tiling, record.GetDataSize());
    SysTilingTempBufSize sizes = {0, 0, 1 << 17};
    MultiCoreMatmulGetTmpBufSize(record, sizes);
    print("fixed", tiling, ragged, whole, sizes.ubSize, sizes.l1Size, sizes.l0cSize);
}

void batched() {
    BatchMatmulTiling tiler;
    set_types(tiler, DataType::DT_BF16, DataType::DT_FLOAT);
    tiler.SetShape(32, 48, 64);
    tiler.SetBatchInfoForNormal(3, 1, 32, 48, 64);
    tiler.SetBatchNum(3);
    TCubeTiling tiling;
    int32_t counts[5];
    tiler.GetTiling(tiling);
    tiler.GetCoreNum(counts[0], counts[1], counts[2], counts[3], counts[4]);
    print("batched", tiling, counts[0], counts[1], counts[2], counts[3], counts[4]);
}

int main() {
    over_cores(*platform_ascendc::PlatformAscendCManager::GetInstance());
    fixed();
    batched();
    MatmulApiTiling tiler;
    TCubeTiling tiling;
    tiler.SetShape(64, 64, 64);
    tiler.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_STRING);
    print("refused", tiling, tiler.GetTiling(tiling));
}
