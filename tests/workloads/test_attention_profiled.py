"""Attention operators, as a profile shows them."""

import pytest

from ascsim.workloads import profiled_operators
from ascsim.workloads.profiled import Skip, Tensor

FAS, FIA = "flashattentionscore", "fusedinferattentionscore"


def read(operator, shapes, output="1", types=("BF16",), layout="ND"):
    def tensor(i, shape):
        return Tensor(tuple(map(int, filter(None, shape.split(",")))), types[min(i, len(types) - 1)], layout)

    return profiled_operators()[operator]([tensor(*each) for each in enumerate(shapes.split(";"))], tensor(0, output))


def summary(translation):
    problem = dict(translation.problem)
    del problem["dtype"]
    return tuple(problem.values())


@pytest.mark.parametrize(
    ("q", "k"),
    [("96,2,512", "160,2,128"), ("2,96,512", "2,160,128"), ("2,8,96,64", "2,2,160,64"), ("2,96,8,64", "2,160,2,64")],
)
def test_the_training_operator_in_each_layout(q, k):
    found = read(FAS, f"{q};{k};{k};;;;2048,2048", "2,8,96,8")
    assert summary(found) == ([96, 96], [160, 160], 8, 2, 64, True)
    assert "causal" in found.assumes


PAGED = ";;2048,2048;3;3;;;;;;;;3,10"
LATENT = "2,128,1,512;50,1,128,512;50,1,128,512" + ";" * 12 + "2,4" + ";" * 10 + "2,128,1,64;50,1,128,64"


@pytest.mark.parametrize(
    ("operator", "shapes", "wanted", "words"),
    [
        (FAS, "9,4,192;9,2,192;9,2,128;;5;;9,9;;2;2", ([5, 4], [5, 4], 4, 2, 192, False, 128), "dropout"),
        (FIA, "3,8,64;99,16,128;99,16,128" + PAGED, ([1] * 3, [160] * 3, 8, 2, 64, True, 16), "upper bound"),
        (FIA, "3,8,64;12,16,128;12,16,128" + PAGED, ([1] * 3, [64] * 3, 8, 2, 64, True, 16), "64 keys"),
        (FIA, "3,1,512;99,2,16,64;99,2,16,64" + PAGED, ([1] * 3, [160] * 3, 8, 2, 64, True, 16), "upper bound"),
        (FIA, LATENT, ([1, 1], [512, 512], 128, 1, 576, False, 512, 128, True), "MLA"),
        (FIA, "90,8,64;90,2,64;90,2,64;;2048,2048;3;3", ([30] * 3, [30] * 3, 8, 2, 64, True), "3 equal"),
        (FIA, "2,128,32,64;2,128,8,64;2,128,8,64", ([128] * 2, [128] * 2, 32, 8, 64, False), "BSND"),
        ("promptflashattention", "1,4,99,80;1,4,99,80;1,4,99,80;;99,99", ([99], [99], 4, 4, 80, False), "skip no"),
        ("increflashattention", "2,1,1024;2,77,256;2,77,256;;;2", ([1, 1], [77, 77], 8, 2, 128, False), "128 wide"),
        ("pagedattention", "2,8,64;9,128,2,64;9,128,2,64;2,3", ([1, 1], [384] * 2, 8, 2, 64, False, 128), "bound"),
        ("unpadflashattention", "70,512;70,256;70,256;1;128,128", ([70], [70], 4, 2, 128, True), "one sequence"),
        ("ringmla", "7,2,128;7,2,64;7,2,128;7,2,64;7,2,128;512,512", ([7], [7], 2, 2, 192, True, 128), "causal"),
    ],
)
def test_what_is_read_and_assumed(operator, shapes, wanted, words):
    found = read(operator, shapes, "9,4,8")
    assert summary(found) == wanted
    assert words in found.assumes


def test_what_is_skipped():
    with pytest.raises(Skip, match="int8 keys"):
        read(FIA, "1,4,9,64;1,4,9,64;1,4,9,64", types=("FLOAT16", "INT8"))
    with pytest.raises(Skip, match="size of a head"):
        read(FIA, "1,9,320;1,9,320;1,9,320")
    with pytest.raises(Skip, match="NZ"):
        read("paged_attention_decoder_mask", "1,256,16,16;9,32,128,16;9,32,128,16;1,9", layout="FRACTAL_NZ")
    assert not any("grad" in name for name in profiled_operators() if "attention" in name)
