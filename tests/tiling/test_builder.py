import numpy as np
import pytest

import ascsim
from ascsim import ContextBuilder, ContextError


def finish(builder):
    return builder.add_output_td(0, "fp16", [2]).platform("910B1").build_tiling_context()


def one_input(*args, **options):
    return finish(ContextBuilder().node_io_num(1, 1).add_input_td(0, *args, **options)).get_input_tensor(0)


def test_flat_optional_and_dynamic_indices():
    builder = ContextBuilder().node_io_num(4, 1).ir_instance_num([1, 0, 2, 1]).add_attr("scale", 0.5).workspace([64])
    for index in range(4):
        builder.add_input_td(index, "int32", [index + 1])
    context = finish(builder)
    assert context.get_optional_input_tensor(1) is None
    assert context.get_dynamic_input_tensor(2, 1).shape == (3,)
    assert context.get_optional_input_tensor(3) is context.get_input_tensor(3)
    assert (context.get_input_tensor(4), context.get_dynamic_input_tensor(2, 2), context.get_input_tensor(0).data) == (
        None,
    ) * 3
    assert (context.get_attr(0), context.get_attr("scale"), context.workspace_sizes) == (0.5, 0.5, [64])
    assert context.platform.ub_bytes == ascsim.load_chip("910B1").ub_bytes - 256


@pytest.mark.parametrize(
    ("dtype", "bits"),
    [
        ("fp16", [0x3C01, 0x6801, 0x0001, 0x2E66, 0x7BFF, 0x7C00, 0x7FFF]),
        ("bf16", [0x3F80, 0x4500, 0x3300, 0x3DCC, 0x477F, 0x477F, 0x7FC0]),
    ],
)
def test_conversions_are_the_originals_bit_for_bit(dtype, bits):
    values = [1 + 2**-11, 2049, 2**-25, 0.1, 65504, 65520, np.nan]
    assert one_input(dtype, [7], values=values).data.view(np.uint16).tolist() == bits


def test_values_from_a_file_and_both_shapes():
    np.arange(6, dtype=np.int64).tofile("x.bin")
    tensor = one_input("int64", [2, 3], path="x.bin", origin_shape=[5], format="FRACTAL_NZ", origin_format="ND")
    assert tensor.data.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert (tensor.origin_shape, tensor.format, tensor.origin_format) == ((5,), "FRACTAL_NZ", "ND")
    with pytest.raises(ContextError, match="has 48 bytes"):
        one_input("int64", [7], path="x.bin")


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (
            lambda b: b.add_input_td(0, "fp16", [1]).add_input_td(0, "fp16", [1]),
            r"add_input_td\(0\): this index already",
        ),
        (lambda b: b.add_input_td(2, "fp16", [1]), "from 0 to 1"),
        (lambda b: b.add_input_td(0, "fp16", [-2, -2]), "each dimension"),
        (lambda b: b.add_input_td(0, "fp16", [0]), "each dimension"),
        (lambda b: b.add_input_td(0, "fp16", [2], values=[1]), "2 elements, but 1 values"),
        (lambda b: b.add_input_td(0, "int8", [1], values=[300]), "cannot be held"),
        (lambda b: b.add_input_td(0, "bool", [1], values=[True]), "cannot be given from memory"),
        (lambda b: b.add_input_td(0, "fp16", [1], path="absent.bin"), "cannot be read"),
        (lambda b: b.add_attr("table", {}), "not a type"),
        (lambda b: b.platform("910Z"), "unknown chip"),
        (lambda b: finish(b.add_input_td(0, "fp16", [1])), r"no input was added at index \[1\]"),
    ],
)
def test_it_fails_at_the_faulty_call(misuse, words):
    with pytest.raises(ContextError, match=words):
        misuse(ContextBuilder().node_io_num(2, 1))
