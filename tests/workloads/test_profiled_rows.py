import pytest

import ascsim
from ascsim.workloads import profiled_operators
from ascsim.workloads.profiled import Skip, Tensor
from tests.support import scenario

TYPES = {"h": "FLOAT16", "f": "FLOAT", "i": "INT32", "l": "INT64", "b": "INT8"}


def read(operator, inputs, output):
    """A tensor is written as the letter of its type and its shape, or as - if it is absent."""

    def tensor(text):
        return Tensor(tuple(map(int, filter(None, text[1:].split(",")))), TYPES.get(text[0], "UNDEFINED"), "ND")

    return profiled_operators()[operator.lower()](list(map(tensor, inputs.split())), tensor(output))


@pytest.mark.parametrize(
    ("operator", "inputs", "output", "workload", "keys"),
    [
        ("AddRmsNormBias", "h2,6,64 h2,6,64 h64 -", "h2,6,64", "add_rms_norm", {"rows": 12, "cols": 64}),
        ("GemmaRmsNorm", "h12,64 h64", "h12,64", "rms_norm", {"rows": 12}),
        ("DynamicQuant", "h12,64 - -", "b12,64", "dynamic_quant", {"dtype": "fp16", "smooth": False}),
        ("RmsNormDynamicQuant", "h12,64 h64 h64", "b12,64", "rms_norm_dynamic_quant", {"smooth": True}),
        ("AddRmsNormDynamicQuant", "h12,64 h12,64 h64", "b12,64", "add_rms_norm_dynamic_quant", {"smooth": False}),
        ("DequantSwigluQuant", "i32,64 f4,64 f32 - - - l4", "b32,32", "dequant_swiglu_quant", {"smooth": False}),
        ("DequantSwigluQuant", "i12,64 f64 f12 f1,32", "b12,32", "dequant_swiglu_quant", {"cols": 32, "smooth": True}),
        ("SwiGluQuant", "h12,64 f1,32 - i1", "b12,32", "dequant_swiglu_quant", {"dtype": "fp16", "smooth": True}),
        ("InterleaveRope", "h5,16,1,64 h5,1,1,64 h5,1,1,64", "h5,16,1,64", "rope", {"rows": 80, "heads": 16}),
        ("ApplyRotaryPosEmb", "h2,16,64 h2,2,64 h2,1,64 h2,1,64", "h2,16,64", "rope", {"rows": 36, "heads": 18}),
        ("RopeWithSinCosCache", "l3 h3,512 h3,128 h4096,128", "h3,512", "rope", {"rows": 15, "cols": 128, "heads": 5}),
        ("CausalConv1d", "h2,64 h4,64 - h9,4,64 i2 i1,2 - i1", "h2,64", "causal_conv1d", {"seq_lens": [2], "width": 4}),
        ("CausalConv1d", "h3,64 h4,64 h64 h9,3,64 - i3", "h3,64", "causal_conv1d", {"seq_lens": [1] * 3, "bias": True}),
        ("CausalConv1dFn", "h7,64 h3,64 h9,2,64 i3", "h7,64", "causal_conv1d", {"seq_lens": [4, 3]}),
        ("CausalConv1dUpdate", "h3,2,64 h4,64 h9,3,64 i3", "h3,2,64", "causal_conv1d", {"seq_lens": [2] * 3}),
    ],
)  # fmt: skip
def test_an_operator_becomes_a_problem_that_runs(operator, inputs, output, workload, keys):
    found = read(operator, inputs, output)
    assert (found.workload, {key: found.problem[key] for key in keys}) == (workload, keys)
    assert ascsim.plan(scenario(workload, "910B1", found.mapping, **found.problem)).program.counts.sum()


@pytest.mark.parametrize(
    ("operator", "inputs", "output", "words"),
    [
        ("DynamicQuant", "h12,64", "i12,8", "quantisation to INT32"),
        ("AddRmsNormDynamicQuant", "h2,64 h2,64 h64 h64 h64", "b2,64", "a second smoothing scale"),
        ("SwiGluQuant", "h12,64", "b6,64", "only the halves of the last axis"),
        ("RotaryMul", "h4,256 h4,64 h4,64", "h4,256", "only a part of each head"),
        ("CausalConv1d", "h64,7 h64,4", "h64,7", "only tokens by channels"),
        ("CausalConv1d", "h9,64 h4,64 - h9,3,64 i7 i2", "h9,64", "how many sequences"),
    ],
)
def test_what_is_not_modelled_is_skipped(operator, inputs, output, words):
    with pytest.raises(Skip, match=words):
        read(operator, inputs, output)


def test_what_is_left_out_is_said():
    assert "bias" in read("AddRmsNormBias", "h2,64 h2,64 h64 h64", "h2,64").assumes
    assert not read("AddRmsNormBias", "h2,64 h2,64 h64 -", "h2,64").assumes


def test_interleave_rope_takes_a_token_at_a_time():
    by_token = read("InterleaveRope", "h5,16,1,64 h5,1,1,64 h5,1,1,64", "h5,16,1,64")
    by_sequence = read("InterleaveRope", "h1,16,5,64 h1,1,5,64 h1,1,5,64", "h1,16,5,64")
    assert (by_token.mapping, by_sequence.mapping) == ({"buffers": 1, "rows_per_tile": 16}, None)
