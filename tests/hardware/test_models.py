from pathlib import Path

import pytest

import ascsim
from ascsim import lang as asc
from ascsim.hardware.models import chip_names
from ascsim.studies.calibrate import free_constants
from tests.support import ROOT, cli, codes, rgdr, ub, written

INI = """[version]
SoC_version=Ascend910B9
NpuArch=2201

[SoCInfo]
cube_core_cnt=12
vector_core_cnt=24
l2_size=1048576

[AICoreSpec]
cube_freq=1234
ub_size=196608
l1_size=524288
l0_a_size=65536
l0_b_size=65536
l0_c_size=131072

[AICoreMemoryRates]
ddr_rate=1
"""


@pytest.mark.parametrize("name", chip_names())
def test_every_figure_has_an_origin_and_stays_within_its_bounds(name):
    for key, figure in ascsim.load_chip(name).figures.items():
        assert all([figure.unit, figure.source, figure.kind != "override"]), key
        assert figure.fit is None or figure.fit[0] <= figure.value <= figure.fit[1], key


@pytest.mark.parametrize("name", chip_names())
def test_a_known_figure_has_tight_bounds_unless_its_sources_conflict(name):
    for key, figure in ascsim.load_chip(name, fitted=False).figures.items():
        if figure.kind in ("measured", "specified") and figure.fit and "conflict" not in figure.source:
            assert 0.85 * figure.value <= figure.fit[0] <= figure.fit[1] <= 1.15 * figure.value, key


@pytest.mark.parametrize("architecture", ["A2", "950"])
def test_few_constants_are_fitted(architecture):
    chips = [chip for chip in map(ascsim.load_chip, chip_names()) if chip.architecture == architecture]
    assert len(free_constants(chips)) <= 40


def test_names_are_forgiving():
    assert ascsim.load_chip(" ascend910b3") is ascsim.load_chip("910B3")
    names = [ascsim.load_chip(name).name for name in ("910B4", "910B4-1", "910b4_1", "310P1")]
    assert names == ["Ascend910B4", "Ascend910B4-1", "Ascend910B4-1", "Ascend310P1"]
    with pytest.raises(ascsim.ScenarioError, match="Choose from: Ascend310P1, Ascend310P3"):
        ascsim.load_chip("310P")


@pytest.mark.parametrize(("name", "twin"), [("910B4-1", "910_9362"), ("310P1", "310P3")])
def test_a_chip_shares_what_is_fitted_with_the_one_that_timings_name_in_its_place(name, twin):
    chips = [ascsim.load_chip(name)], [ascsim.load_chip(twin)]
    assert free_constants(chips[0]) == free_constants(chips[1])


def test_a_platform_file_finds_the_variant_that_it_names():
    chip = platform("Ascend910B4-1", 20, 32)
    assert (chip.name, chip.dram_gb_per_s) == ("Ascend910B4-1", ascsim.load_chip("910B4-1").dram_gb_per_s)
    assert chip.dram_gb_per_s > 1.5 * ascsim.load_chip("910B4").dram_gb_per_s


def test_overrides_apply_and_are_declared():
    report = ascsim.run(rgdr() | {"hardware": {"vector_cores": 2, "ub_bytes": 131072}}).to_dict()
    assert (len(report["cores"]), report["memory"]["UB"]["capacity_bytes"]) == (2, 131072)
    assert "your changes to" in report["accuracy"]["note"]
    with pytest.raises(ascsim.ScenarioError, match="Did you mean 'ub_bytes'"):
        ascsim.run(rgdr() | {"hardware": {"ub_byte": 1}})


def test_a_model_file_extends_a_shipped_chip():
    Path("mine.toml").write_text('format = 1\nextends = "910B3"\n[figures]\nclock_mhz = 1000\n')
    chip = ascsim.load_chip("mine.toml")
    assert (chip.name, chip.clock_mhz, chip.cube_cores) == ("mine", 1000, 20)
    Path("loop.toml").write_text('extends = "loop.toml"')
    with pytest.raises(ascsim.ScenarioError, match="does it loop"):
        ascsim.load_chip("loop.toml")


def test_a_platform_file_gives_sizes_but_not_rates():
    Path("chip.ini").write_text(INI)
    chip = ascsim.load_chip("chip.ini")
    assert (chip.name, chip.cube_cores, chip.vector_cores, chip.clock_mhz, chip.l2_bytes) == (
        "Ascend910B9",
        12,
        24,
        1234,
        1 << 20,
    )
    assert chip.dram_gb_per_s > 500
    assert chip.figures["dram_gb_per_s"].kind == "guessed"


def platform(name, cores, ddr_rate):
    """Its counts and sizes may be those of a shipped chip of any family."""
    text = INI.replace("Ascend910B9", name).replace("ddr_rate=1", f"ddr_rate={ddr_rate}")
    text = text.replace("cnt=12", f"cnt={cores}").replace("cnt=24\nl2", f"cnt={2 * cores}\nl2")
    Path("chip.ini").write_text(text if "910" in name else text.replace("2201", "3510"))
    return ascsim.load_chip("chip.ini")


@pytest.mark.parametrize(
    ("name", "cores", "ddr_rate", "kin", "ratio"),
    [
        ("Ascend950DT_9571", 28, 80, "Ascend950DT", 1),
        ("Ascend950DT_950x", 8, 19, "Ascend950DT", 19 / 80),
        ("Ascend950PR_958b", 32, 27, "Ascend950PR", 27 / 31),
        ("Ascend950PR_957b", 28, 27, "Ascend950PR_9579", 27 / 31),
        ("Ascend350_355e", 32, 31, "Ascend950PR", 1),
        ("Ascend910B2C", 20, 32, "Ascend910B2", 1),
        ("Ascend910_9372", 20, 32, "Ascend910_9362", 1),
    ],
)
def test_a_platform_file_borrows_bandwidth_from_its_own_family(name, cores, ddr_rate, kin, ratio):
    dram = platform(name, cores, ddr_rate).figures["dram_gb_per_s"]
    assert dram.value == pytest.approx(ascsim.load_chip(kin).dram_gb_per_s * ratio, abs=0.1)
    assert (dram.kind, dram.source.split(",")[0]) == ("guessed", f"borrowed from {kin}")


def test_a_memory_rate_of_zero_is_refused():
    with pytest.raises(ascsim.ScenarioError, match="ddr_rate"):
        platform("Ascend950PR_958b", 32, 0)


@pytest.mark.parametrize("name", ["Ascend310P3", "Ascend910B1", "Ascend910B3", "Ascend910B4", "Ascend950PR_9579"])
def test_real_platform_files_agree_with_the_shipped_models(name):
    path = ROOT.parent / f"shared/samples/platform_config/{name}.ini"
    if not path.exists():
        pytest.skip("the vendor's files are not distributed with ascsim")
    assert ascsim.run(rgdr(str(path))).cycles == ascsim.run(rgdr(name)).cycles


def test_each_behaviour_has_a_flag_of_its_own():
    def divide_integers():
        asc.div(ub(0, 64, asc.int32), ub(0, 64, asc.int32), ub(0, 64, asc.int32), 64)

    def findings(**hardware):
        return codes(ascsim.launch(divide_integers, hardware=hardware, checks="cheap"))

    assert [findings(), findings(integer_math=True)] == [["unsupported"], []]
    assert [findings(register_vector=True), findings(register_vector=True, integer_math=False)] == [[], ["unsupported"]]


def test_a_whole_model_that_predates_those_flags_and_lists_few_rates_means_what_it_did():
    shipped = ascsim.load_chip("950PR")
    newer = "integer_math", "direct_casts", "negative_copy_gaps", "gm_to_l0", "vendor_tilings"
    figures = {key: figure.value for key, figure in shipped.figures.items() if key not in newer}
    figures["vector_cycles"] = {name: rates for name, rates in shipped.vector_cycles.items() if rates != (1, 1)}
    chip = ascsim.load_chip(written("whole.json", {"architecture": "950", "figures": figures}))
    assert {key: getattr(chip, key) for key in chip.figures} == {key: getattr(shipped, key) for key in chip.figures}


def test_calibration_keeps_what_a_model_sets_apart_from_a_linked_figure():
    figures = {"register_vector": True, "integer_math": False, "vector_cycles": {"mul_add_dst": [4, 4]}}
    written("mine.json", {"extends": "910B1", "figures": figures})
    row = {"id": "1", "scenario": rgdr("mine.json"), "measured": {"duration_us": 50}}
    assert cli("calibrate", written("rows.json", [row]), "--out", "fit.toml", "--rounds", 1, "--jobs", 1).exit_code == 0
    chip = ascsim.load_chip("fit.toml")
    assert (chip.register_vector, chip.integer_math, chip.vector_cycles["mul_add_dst"]) == (True, False, (4, 4))
