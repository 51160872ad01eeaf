"""Operators of our own, from Python: what the host is given, what it decides, and the kernel that is built for that."""

import struct

import numpy as np
import pytest

import ascsim
from tests.support.cpp import COMPILERS, marked

SYSTEM = 16 << 20


@pytest.fixture(scope="module")
def summing(repository):
    return ascsim.load_operator(repository / "lists")


@pytest.fixture(scope="module")
def probe(repository):
    return ascsim.load_operator(repository, "probe")


def summed(operator, weights, dtype="f4", count=512, bias=False, attrs=None, **options):
    rng = np.random.default_rng(0)
    terms, y = [rng.integers(-9, 9, count).astype(dtype) for _ in weights], np.zeros(count, dtype)
    inputs = {"terms": terms, "bias": np.full(count, 3, dtype) if bias else None}
    result = operator.launch(inputs, {"y": y}, {"weights": weights, **(attrs or {})}, chip="910B3", **options)
    return result, y, 3 * bias + np.dot(weights, terms)


def probed(operator, chip="910B3", x=None, step=None, **attrs):
    x, total = np.full((2, 8), 4, "i4") if x is None else x, np.zeros(1, "i4")
    step = np.array([5], "i4") if step is None else step
    return operator.launch({"x": x, "step": step}, {"total": total}, attrs, chip=chip), x, total


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_list_an_optional_input_a_template_key_and_the_workspace(repository, compiler, monkeypatch):
    monkeypatch.setenv("ASCSIM_CXX", compiler)
    result, y, expected = summed(ascsim.load_operator(repository / "lists"), [2, -0.5, 1], "f2", bias=True)
    report = result.to_dict()
    assert (y == expected).all()
    assert not result.findings
    assert report["operator"]["instance"] == "weighted_sum<half, 3, 1>"
    assert report["operator"]["include"] == [
        str(repository / "common/inc"),
        str(repository / "lists/list_base/op_kernel"),
    ]
    grid = {"grid": [[0, 0], [64, 0]]}
    assert report["tiling"] == {"count": 512, "share": 64, "unused": False, "weights": [2, -0.5, 1], "more": grid}


def test_a_tiling_alone(summing):
    builder = ascsim.ContextBuilder().node_io_num(2, 1).ir_instance_num([2, 0]).platform("910B4")
    for index in range(2):
        builder.add_input_td(index, "fp32", [80, 128])
    context = builder.add_output_td(0, "fp32", [80, 128]).add_attr("any name", [1, 0.1]).build_tiling_context()
    tiling = summing.tiling(context)
    # fp32 is type 0, in 8 bits; two terms are the second of the range, in the next 2.
    assert (tiling.block_dim, tiling.key, tiling.workspace_bytes) == (40, 1 << 8, SYSTEM + 40_960)
    assert tiling.data[:10] == struct.pack("<qH", 10_240, 256)
    assert tiling.fields["weights"] == [1, 0.1, 0]


def test_cores_are_what_the_platform_reports_and_fields_can_be_changed(summing):
    result, y, expected = summed(summing, [1, 1], cores=2, tiling={"weights.1": 0})
    assert (result.to_dict()["operator"]["block_dim"], result.to_dict()["tiling"]["share"]) == (2, 256)
    assert (y == summed(summing, [1, 0])[2]).all()
    assert (y != expected).any()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"shares": 1}, "tiling.shares: the tiling record has no such field. Did you mean 'share'"),
        ({"share": 65_536}, "share: is uint16, which cannot hold 65536"),
        ({"share": 1.5}, "cannot hold 1.5"),
        ({"weights": 1}, "is an array"),
        ({"more": 1}, "Name one of its fields: grid"),
    ],
)
def test_a_change_that_does_not_fit(summing, changes, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        summed(summing, [1, 1], tiling=changes)


def test_a_host_that_forgets_the_systems_workspace(summing, repository):
    result, y, expected = summed(summing, [1, 1], attrs={"forgets_system": True})
    (first,) = result.errors
    assert (y == expected).all()
    assert "asks for only 2,048 in all. Add GetLibApiWorkSpaceSize" in first.message
    assert first.locations == (marked(repository / "lists/weighted_sum/op_kernel/weighted_sum.cpp", "workspace"),)


def test_what_allocators_round_up_is_no_error(summing):
    # One core copies a whole block more than 57 elements, which is 28 bytes.
    result, y, expected = summed(summing, [1, 1], count=57, tiling={"share": 64})
    assert (y == expected).all()
    assert [(each.severity, each.message.split(" bytes")[0]) for each in result.findings] == [
        ("warning", "the kernel uses 256"),
        ("warning", "data_copy on AIV0 writes up to 28"),
    ]
    assert (
        "reads up to 60 bytes past the end of 'terms_0'"
        in summed(summing, [1, 1], count=57, tiling={"share": 72})[0].errors[0].message
    )


def test_placeholders_give_the_same_time(summing):
    terms, y = [ascsim.Placeholder(512, "fp32") for _ in range(2)], ascsim.Placeholder(512, "fp32")
    result = summing.launch({"terms": terms}, {"y": y}, {"weights": [1, 1]}, chip="910B3")
    assert (result.to_dict()["values"], result.findings) == (False, ())
    assert result.duration_us == summed(summing, [1, 1])[0].duration_us


def test_template_keys_with_no_kernel(summing):
    with pytest.raises(ascsim.ScenarioError, match="key 0: it means T = 0, TERMS = 1, HAS_BIAS = 0, which no ASC"):
        summed(summing, [1])
    x = np.zeros(64, "f4")
    with pytest.raises(ascsim.ScenarioError, match="TERMS is 4, which its ASCENDC_TPL_UINT_DECL does not list"):
        summing.launch({"terms": [x] * 4}, {"y": x.copy()}, {"weights": []})


def test_a_function_that_nothing_defines_matters_only_if_it_is_called(summing):
    x = np.zeros(64, "f4")
    with pytest.raises(ascsim.BuildError, match="uses ForOtherChips, which no source nearby defines"):
        summing.launch({"terms": [x]}, {"y": x.copy()}, {"weights": []}, chip="310P3")


X = np.zeros(64, "f4")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"outputs": {}}, "outputs.y: WeightedSum requires it"),
        ({"attrs": {}}, "attrs.weights: WeightedSum requires it. Give a list, each item a number"),
        ({"attrs": {"weight": [1]}}, "Did you mean 'weights'"),
        ({"attrs": {"weights": ["1"]}}, "must be a list, each item a number"),
        ({"inputs": {"term": [X]}}, "no such input. Did you mean 'terms'"),
        ({"inputs": {"terms": [X.astype("i4")]}}, "terms: is int32, and WeightedSum takes only fp32, fp16"),
        ({"inputs": {"terms": [X, X.astype("f2")]}}, "must all have one type"),
        (
            {"inputs": {"terms": [X], "bias": X.astype("f2")}},
            "bias: is fp16, which WeightedSum does not list where terms is fp32",
        ),
        ({"outputs": {"y": X.astype("f2")}}, "outputs.y: is fp16, which"),
        ({"inputs": {"terms": [X], "bias": [X, X]}}, "is one tensor in WeightedSum"),
        ({"inputs": {"terms": [X], "bias": 3}}, "must be an array or a Placeholder"),
        ({"inputs": [X]}, "must be a dictionary"),
        ({"formats": {"terms": "NZ"}}, "is in format FRACTAL_NZ, and WeightedSum takes only ND"),
    ],
)
def test_a_call_that_does_not_fit_the_opdef(summing, changes, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        summing.launch(**{"inputs": {"terms": [X]}, "outputs": {"y": X}, "attrs": {"weights": [1]}} | changes)


def test_a_generated_struct_values_in_place_outputs_and_first_values(probe, repository):
    result, x, total = probed(probe, table=[[], [7, 8, 9]])
    report = result.to_dict()
    assert (x[0, :2].tolist(), total[0]) == ([4 + 5, 4], 100 + 8 + 8)
    assert report["tiling"] == {"step": 5, "inner": {"small": 3, "row": [7, 8, 9]}, "isFractal": False, "originCols": 8}
    assert report["operator"]["auto_sync"] is False
    assert report["operator"]["auto_sync_from"] == str(repository / "probes/probe/op_host/CMakeLists.txt")


def test_the_record_has_the_vendors_layout(probe):
    builder = ascsim.ContextBuilder().node_io_num(2, 2).platform("910B1")
    builder.add_input_td(0, "int32", [3, 2, 16, 8], format="FRACTAL_NZ", origin_shape=[32, 20])
    builder.add_input_td(1, "int32", [1], values=[-2]).add_output_td(0, "int32", [3, 2, 16, 8], format="FRACTAL_NZ")
    tiling = probe.tiling(builder.add_output_td(1, "int32", [1]).build_tiling_context())
    assert tiling.data == struct.pack("<i4x Bx3h ?7x q", -2, 2, 20, 30, 0, True, 20)


def test_a_matrix_in_fractals_is_taken_to_fill_them(probe):
    tensors = {"x": np.zeros((3, 2, 16, 8), "i4"), "step": np.ones(1, "i4")}
    result = probe.launch(tensors, {"total": np.zeros(1, "i4")}, formats={"x": "FRACTAL_NZ"})
    assert (result.to_dict()["tiling"]["isFractal"], result.to_dict()["tiling"]["originCols"]) == (True, 24)


def test_a_constant_of_the_hosts(repository):
    assert probed(ascsim.load_operator(repository / "probes", constants={"STEP": 3}))[1][0, 0] == 4 + 15
    with pytest.raises(ascsim.ScenarioError, match=r"constants\.STEPS: the source defines no"):
        probed(ascsim.load_operator(repository / "probes", constants={"STEPS": 3}))


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        ("refuses", ascsim.ScenarioError, "the tiling of Probe fails:\n  {log}: it is 100% wrong"),
        ("prints", ascsim.ScenarioError, "the tiling of Probe fails:\n  no luck"),
        ("crashes", ascsim.KernelError, "crashes: {crash}: on the host, segmentation fault: it uses a null pointer"),
        ("throws", ascsim.KernelError, "exception: too long"),
        ("exits", ascsim.KernelError, "ends its process"),
        (
            "key",
            ascsim.ScenarioError,
            "key 7, which the host chose. For these types, its TILING_KEY_IS tests are for 1, 2, 3.",
        ),
        ("idle", ascsim.ScenarioError, "sets no blocks"),
        pytest.param("loops", ascsim.KernelError, "an endless loop", marks=pytest.mark.slow),
    ],
)
def test_a_tiling_that_goes_wrong(probe, repository, fault, error, words):
    host = repository / "probes/probe/op_host/probe.cpp"
    with pytest.raises(error) as caught:
        probed(probe, fault=fault)
    assert words.format(log=marked(host, "log"), crash=marked(host, "crash")) in str(caught.value)


def test_values_that_the_tiling_needs_or_should_not_have(probe):
    with pytest.raises(ascsim.ScenarioError, match=r"inputs\.step: the tiling of Probe reads its values"):
        probed(probe, step=ascsim.Placeholder(1, "int32"))
    assert any("reads the values of 'x'" in each.message for each in probed(probe, fault="peeks")[0].findings)
    assert not any("reads the values" in each.message for each in probed(probe)[0].findings)


def test_a_record_that_is_cut_short(probe):
    assert any(
        "has 32 bytes, and the host sets only 4" in each.message for each in probed(probe, fault="short")[0].errors
    )


def test_a_chip_that_the_opdef_does_not_list(probe):
    assert any(
        "so CANN would not build it for Ascend950PR" in each.message for each in probed(probe, "950PR")[0].findings
    )
