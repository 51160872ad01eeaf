"""The host's calls for the routines along rows."""

from tests.support import cli
from tests.support.cpp import source

PROGRAM = r"""
#include <cstdio>

#include "tiling/tiling_api.h"

int main() {
    using namespace AscendC;
    const ge::Shape matrix({37, 208}), batch({1, 37, 208});
    optiling::SoftMaxTiling softmax;
    optiling::RmsNormTiling rms;
    uint32_t most = 0, least = 0;
    SoftMaxTilingFunc(matrix, 2, 40000, softmax);
    const bool fits = GetRmsNormTilingInfo(batch, batch, 20000, 2, rms);
    GetLayerNormGradBetaMaxMinTmpSize(ge::Shape({1, 37, 208, 208}), 2, false, most, least);
    printf("[%u %u]", GetSoftMaxMaxTmpSize(matrix, 2, false), GetSoftMaxMinTmpSize(matrix, 2, false));
    printf("[%u]", GetSoftMaxFlashV2MaxTmpSize(matrix, 2, 4, true, false));
    printf("[%u %u][%u][%u %u]", softmax.get_splitM(), softmax.get_tailM(), rms.get_mainBsLength(), most, least);
    printf("[%d %d]", fits, GetRmsNormTilingInfo(batch, batch, 32, 2, rms));
}
"""


def test_sizes_and_tilings():
    """All but the last pair are what asc-devkit's own host functions gave."""
    wanted = "[42624 1152][42624][32 5][11][123136 3328][1 0]"
    assert wanted in cli("exec", source(PROGRAM), "--chip", "910B1").stdout
