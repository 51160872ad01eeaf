"""The host's calls for the scratch of the lane-by-lane routines, in a program that has kernels too."""

from tests.support import cli
from tests.support.cpp import source

PROGRAM = r"""
#include <cstdio>

#include "lib/math/kernel_operator_erf_intf.h"
#include "tiling/math/power_tiling.h"

int main() {
    uint32_t a, b;
    const auto show = [&] { printf("[%u %u]", a, b); };
    const ge::Shape shape({10, 100}), one({1}), row({1, 100});
    GetSinMaxMinTmpSize(shape, 4, true, a, b), show();
    GetErfTmpBufferFactorSize(2, a, b), show();
    GetSwiGLUMaxMinTmpSize(shape, 2, a, b, false), show();
    GetGeluMaxMinTmpSize(shape, 2, a, b), show();
    GetRoundMaxMinTmpSize(*platform_ascendc::PlatformAscendCManager::GetInstance(), shape, 2, false, a, b), show();
    GetPowerMaxMinTmpSize(one, shape, false, 4, false, a, b), show();
    GetCosMaxMinTmpSize({CosAlgo::RADIAN_REDUCTION}, shape, 4, false, a, b), show();
    GetAscendQuantMaxMinTmpSize(shape, 4, a, b), show();
    GetAscendDequantMaxMinTmpSize(shape, 4, a, b), show();
    GetAscendAntiQuantMaxMinTmpSize(shape, row, false, ge::DT_INT8, ge::DT_BF16, a, b), show();
}
"""


def test_each_form_of_call():
    """The figures are worked out from the reference's formulas."""
    wanted = "[8000 512][8 0][12000 1536][12000 768][2000 256][20256 1536][8224 8224][2016 512][4688 1088][3360 3360]"
    assert wanted in cli("exec", source(PROGRAM), "--chip", "910B1").stdout
