"""Matmul's host classes give in C++ what they give in Python."""

import json

import pytest

from ascsim.base.dtypes import bfloat16, float16, float32, int8, int32
from ascsim.hardware.models import load_chip
from ascsim.library.matmul.config import CubeFormat
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.tiler.classes import BatchMatmulTiling, MultiCoreMatmulTiling
from ascsim.library.matmul.tiler.request import DequantType, MatmulConfigParams, MatrixTraverse, Platform
from ascsim.recorder.positions import TPosition
from tests.support import cli
from tests.support.cpp import COMPILERS, KERNELS

A2 = Platform.of(load_chip("910B3"))


def with_types(tiler, operands, result):
    tiler.set_a_type(TPosition.GM, CubeFormat.ND, operands)
    tiler.set_b_type(TPosition.GM, CubeFormat.NZ, operands, is_trans=True)
    tiler.set_c_type(TPosition.VECIN, CubeFormat.ND, result)
    tiler.set_bias_type(TPosition.GM, CubeFormat.ND, result)
    return tiler


def over_cores():
    tiler = with_types(MultiCoreMatmulTiling(A2), int8, int32)
    tiler.set_dim(20)
    tiler.set_org_shape(600, 2100, 9000, 8500)
    tiler.set_shape(500, 2000, 8192)
    tiler.enable_bias(True)
    tiler.enable_multi_core_split_k(True)
    tiler.set_dequant_type(DequantType.TENSOR)
    tiler.set_traverse(MatrixTraverse.FIRSTN)
    assert (tiler.set_buffer_space(1 << 20), tiler.set_buffer_space(200001, 65536)) == (-1, 0)
    return [*tiler.get_tiling(), -1, 0, *tiler.get_core_num(), *tiler.get_single_shape(), tiler.get_base_k()]


def fixed():
    platform = Platform("310P", l1=1 << 20, l0a=1 << 16, l0b=1 << 16, l0c=1 << 18, ub=1 << 18, bias_table=0)
    tiler = with_types(MultiCoreMatmulTiling(platform), float16, float32)
    tiler.set_dim(8)
    tiler.set_shape(1024, 1024, 1000)
    tiler.set_single_shape(512, 256)
    tiler.set_matmul_config_params(MatmulConfigParams(0))
    assert (tiler.set_fix_split(100), tiler.set_fix_split(64, 128)) == (-1, 0)
    tiling = tiler.get_tiling()
    return [*tiling, -1, 0, 2 * tiling.trans_length, tiling.share_l1_size, 1 << 17]


def batched():
    tiler = with_types(BatchMatmulTiling(A2), bfloat16, float32)
    tiler.set_shape(32, 48, 64)
    tiler.set_batch_info_for_normal(3, 1, 32, 48, 64)
    tiler.set_batch_num(3)
    return [*tiler.get_tiling(), *tiler.get_core_num()]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_both_languages_agree_and_a_failure_gives_its_reason(compiler, monkeypatch):
    monkeypatch.setenv("ASCSIM_CXX", compiler)
    result = cli("exec", KERNELS / "matmul_tilers.cpp", "--chip", "910B3", "--json")
    lines = map(str.split, json.loads(result.stdout)["stdout"].splitlines())
    assert {name: list(map(int, numbers)) for name, *numbers in lines} == {
        **{case.__name__: case() for case in (over_cores, fixed, batched)},
        "refused": [*TCubeTiling(), -1],
    }
    assert "GetTiling fails: A cannot have TPosition 0, CubeFormat 0 and DataType 13" in result.stderr
