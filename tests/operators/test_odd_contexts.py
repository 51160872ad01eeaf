"""A tiling alone sees its context as it was made, however unlike a launch."""

import pytest
from attrs import evolve

import ascsim


@pytest.fixture(scope="module")
def summing(repository):
    return ascsim.load_operator(repository / "lists")


def context(output_type="fp32", **figures):
    builder = ascsim.ContextBuilder().node_io_num(2, 1).ir_instance_num([1, 0]).platform("910B4")
    builder.add_input_td(0, "fp32", [80, 128]).add_output_td(0, output_type, [80, 128])
    made = builder.add_attr("weights", [1.0]).build_tiling_context()
    return evolve(made, platform=evolve(made.platform, **figures))


def test_a_type_that_the_opdef_does_not_list(summing):
    assert summing.tiling(context("int64")).data == summing.tiling(context()).data


def test_a_platform_with_no_cube_cores(summing):
    assert summing.tiling(context(cube_cores=0, vector_cores=5)).block_dim == 5
