"""The range in every report, and the fits with a source left out."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

import ascsim
from ascsim.hardware.accuracy import combined_trust, shipped_timings
from ascsim.hardware.ranges import SIZES, Subject, Timing, basis_for, size_of
from ascsim.studies.folds import Folds
from ascsim.studies.measurements import read_measurements
from ascsim.studies.slopes import Axes, Constant, Loss, Slopes
from ascsim.studies.targets import targets_of
from tests.studies.test_evidence import row, save
from tests.support import PAPER, cli, matmul, rgdr

MATMUL = Subject("vendor operators", "matmuls", "matmul", "A2", "Ascend910B2")


def timings(ratios, subject=MATMUL, us=5, sources="ab"):
    return [Timing(subject, sources[n % len(sources)], us, ratio, ratio) for n, ratio in enumerate(ratios)]


def accuracy(table):
    return ascsim.run(table).to_dict()["accuracy"]


def test_a_range_from_few_rows_holds_four_in_five_new_ones():
    draws = np.random.default_rng(0).uniform(0.5, 1.5, (400, 20))
    bases = [basis_for(MATMUL, SIZES[0], timings(draw)) for draw in draws]
    assert np.mean([basis.high - basis.low for basis in bases]) == pytest.approx(0.8, abs=0.015)


def test_a_range_widens_to_kin_until_it_has_enough_rows_and_sources():
    def scope(*found):
        return str(basis_for(MATMUL, SIZES[0], [tiling, *(each for own in found for each in own)]).scope)

    [tiling], twenty = timings([1], MATMUL._replace(kind="known tilings")), [1.2] * 20
    other_chip = timings(twenty, MATMUL._replace(chip="Ascend910B4"))
    assert scope(timings(twenty), other_chip) == "vendor operators, matmul, under 10 µs, Ascend910B2"
    assert scope(timings(twenty[1:]), other_chip) == "vendor operators, matmul, under 10 µs, A2"
    assert scope(timings(twenty, sources="a"), other_chip) == "vendor operators, matmul, under 10 µs, A2"
    assert (
        scope(timings(twenty, MATMUL._replace(family="grouped_matmul"))) == "vendor operators, matmuls, under 10 µs, A2"
    )
    assert scope(timings(twenty, us=500)) == "vendor operators, any size, any chip"
    assert basis_for(MATMUL, SIZES[0], timings(twenty))[2:] == pytest.approx((0.99, 1.2, 1 / 6))


def test_the_shipped_ranges_hold_sources_that_they_leave_out():
    inside = []
    for source in {each.source for each in shipped_timings()}:
        others, bases = [each for each in shipped_timings() if each.source != source], {}
        for each in (each for each in shipped_timings() if each.source == source):
            key = each.subject, size_of(each.predicted_us)
            basis = bases[key] = bases.get(key) or basis_for(*key, others)
            inside.append(basis.low <= each.left_out <= basis.high)
    assert 0.7 <= np.mean(inside) <= 0.9


def test_reports_say_how_far_to_trust_them():
    result, lite = ascsim.run(rgdr("910B3", {"kernel": "a2"})), accuracy(rgdr("310P3", {"kernel": "lite"}))
    found = result.to_dict()["accuracy"]
    low, high = found["range_us"]
    assert found["validated"]
    assert low < result.duration_us < high
    assert f"likely {low:.3g} to {high:.3g} µs" in " ".join(str(result).split())
    assert all(words in found["note"] for words in (f"{found['median_error']:.1%}", f"{found['rows']} published"))
    assert (lite["validated"], lite["median_error"]) == (False, None)
    assert all(words in lite["note"] for words in ("no published timing", "(all kernels, "))


def test_a_kernel_whose_tiling_is_known_takes_that_range():
    def own():
        ascsim.lang.pipe_barrier(ascsim.lang.PipeID.PIPE_ALL)

    found = ascsim.launch(own, chip="910B1").to_dict()["accuracy"]
    assert (found["validated"], len(found["range_us"])) == (False, 2)
    assert "known tilings" in found["note"]
    assert "known tilings" in accuracy(matmul(mapping={"library": False}))["note"]
    assert accuracy(matmul(mapping=ascsim.plan(matmul()).mapping)) == accuracy(matmul())
    assert "vendor" in accuracy(matmul(mapping={"cores": 4}))["note"]


def test_the_range_of_a_sequence_on_paper():
    def total(*notes, span=(8, 14)):
        part = {"validated": True, "median_error": 0.1, "rows": 20, "range_us": span}
        return combined_trust(PAPER, [(10, part | {"note": note}) for note in notes])["range_us"]

    assert total("a") == pytest.approx([8, 14])
    assert total("a", "a") == pytest.approx([16, 28])
    assert total("a", "b") == pytest.approx([22 - 27**0.5, 22 + 27**0.5])
    assert total("a", span=None) is None


def test_many_rows_of_one_source_count_for_less():
    rows = [*(row(str(n), source="big") for n in range(51)), row("alone", source="small")]
    weights = [target.weight for target in targets_of(read_measurements(save(*rows)))]
    assert (weights[0], weights[-1]) == pytest.approx((1 / 4, 1))


def test_a_constant_earns_its_place_on_other_sources():
    """Each constant moves ten targets of each source that it bears on, which would have it at these values."""
    wanted = {"shared": {"a": 1.2, "b": 1.2}, "local": {"a": 1.2}, "disputed": {"a": 1.1, "b": 0.9}}
    targets = [(key, source, value) for key, own in wanted.items() for source, value in own.items()] * 10
    constants = [Constant("chip", key, 1, 0.5, 1.5) for key in wanted]
    rates = np.array([[(key == own) / value for key in wanted] for own, _, value in targets])
    slopes = Slopes(Axes(constants), np.full(3, 0.5), rates.sum(axis=1), rates)
    loss = Loss(np.full(len(targets), 0.2), np.ones(len(targets)))
    folds = Folds(slopes, loss, constants, [source for _, source, _ in targets])
    assert [worth.verdict for worth in folds.judge(50).values()] == ["earned", "needed", "held"]
    assert [worth.verdict for worth in folds.judge(4).values()] == ["earned", "held", "held"]
    assert folds.solve("a", np.zeros(3, bool)) == pytest.approx([0.7, 0.5, 0.4], abs=0.01)


def test_the_shipped_fit_stores_each_fold():
    def timed(source, table, launch_cube_us):
        chip = ascsim.load_chip("910B1", fitted=False).override({"launch_cube_us": launch_cube_us})
        us = ascsim.run(table | {"chip": chip}).duration_us
        return [row(f"{source}{n}", table, us, source=source, suite="known_tiling") for n in range(12)]

    rows = save(*timed("slow", matmul(m=16, n=16, k=16), 2), *timed("slower", matmul(m=16, n=16, k=32), 2.2))
    assert cli("calibrate", rows, "--shipped", "--rounds", 1, "--out", "fit.toml", "--jobs", 1).exit_code == 0
    folds = json.loads(Path("fit_folds.json").read_text())
    fits = folds["slow"], tomllib.loads(Path("fit.toml").read_text()), folds["slower"]
    first, both, second = (fit["a2"]["launch_cube_us"] for fit in fits)
    assert first > both > second > 1.5
