"""The names are among those that asc-devkit installs (impl/adv_api/cmake/tiling_headers.cmake)."""

import pytest

from ascsim.operators.vendor_headers import whole_of


@pytest.mark.parametrize("name", ["broadcast/broadcast_tiling", "gelu/gelu_tiling_intf", "topk/topk_tilingdata"])
def test_the_tiling_header_of_a_routine_leads_to_the_whole(name):
    assert whole_of(f"tiling/{name}.h") == "tiling/tiling_api.h"


@pytest.mark.parametrize("name", ["hccl/hccl_tiling", "conv/conv3d/conv3d_tiling", "own_tiling", "own/tiling_data"])
def test_other_headers_under_tiling_lead_nowhere(name):
    assert whole_of(f"tiling/{name}.h") is None
