"""Memory that library routines use unasked, and the causes that are given for unwritten bytes."""

import pytest

import ascsim
from ascsim import lang as asc
from tests.support import codes, floats, ub
from tests.support.benches import A2, V310, V950, assert_among, assert_clean, assert_only, drain, filled, on_vector


# 4,096 fp32 are 64 repeats. A maximum keeps a value and an index for each, and a sum one value.
@pytest.mark.parametrize(
    ("chip", "call", "extent", "nbytes"),
    [
        (A2, asc.reduce_max, (4096,), 512),
        (V310, asc.reduce_min, (4096,), 512),
        (A2, asc.reduce_sum, (64, 64, 8), 256),
        (V310, asc.reduce_sum, (4096,), 256),
        (A2, asc.reduce_sum, (4096,), 0),
        (V950, asc.reduce_max, (4096,), 0),
    ],
)
def test_the_scratch_of_a_reduction_must_hold_each_repeat(chip, call, extent, nbytes):
    def reduce(room):
        return on_vector(
            lambda z, x, tmp: call(z, x, tmp, *extent), filled(8), filled(4096), filled(room // 4), chip=chip
        )

    assert_clean(reduce(max(nbytes, 32)))
    without = on_vector(lambda z, x: call(z, x, None, *extent), filled(8), filled(4096), chip=chip)
    assert codes(without) == ["out-of-bounds"] * bool(nbytes)
    if nbytes:
        assert_only(reduce(nbytes - 32), "out-of-bounds", f"shared_tmp_buffer {nbytes} bytes")


@pytest.mark.parametrize("scratch", ["source", "other", "spare"])
def test_what_served_as_scratch_is_lost(scratch):
    def body(peak, source, other, spare):
        asc.reduce_max(peak, source, {"source": source, "other": other, "spare": spare}[scratch], 256)
        asc.add(source, source, other, 256)

    result = on_vector(body, filled(8), *filled((3, 256)))
    if scratch == "spare":
        assert_clean(result)
    else:
        assert_only(result, "uninitialised-read", "used that as scratch", "of its own")


def select(address, mode, chip=A2):
    def kernel(x):
        row, bits, kept = ub(0, 64), ub(256, 32, asc.uint8), ub(address, 64)
        for tile in (row, kept):
            asc.data_copy(tile, asc.GlobalTensor(x), 64)
        drain()
        asc.compare_scalar(bits, row, 0, asc.CMPMODE.GT, 64)
        asc.select(row, bits, row, 0 if mode == 1 else row, asc.SelMode(mode), 64)
        drain()
        asc.data_copy(asc.GlobalTensor(x), kept, 64)

    return ascsim.launch(kernel, floats(64), chip=chip)


@pytest.mark.parametrize("mode", [1, 2])
def test_select_takes_the_top_of_ub(mode):
    assert_among(select(184 << 10, mode), "ub-overflow", "overwrites", "below 188,416", severity="error")
    assert_only(select(190 << 10, mode), "ub-overflow", "may overwrite", severity="warning")
    assert_clean(select((184 << 10) - 256, mode))
    assert_clean(select(184 << 10, 0))
    assert_clean(select(247 << 10, mode, V950))


def choose(tile):
    asc.duplicate(tile, 0, 64)
    asc.select(tile, tile.reinterpret_cast(asc.uint8)[224:], tile, 0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 8)


@pytest.mark.parametrize("apart", ["in cores", "in stages", None])
def test_the_top_of_ub_is_free_where_and_when_no_select_runs(apart):
    def kernel():
        pipe, whole, small = asc.TPipe(), asc.TBuf(), asc.TBuf()
        if apart != "in cores" or asc.get_block_idx() == 0:
            pipe.init_buffer(whole, 191 << 10)
            asc.duplicate(whole.get(asc.float32), 0, 191 << 8)
        apart == "in stages" and pipe.reset()
        if apart != "in cores" or asc.get_block_idx() == 1:
            pipe.init_buffer(small, 256)
            choose(small.get(asc.float32))

    assert codes(ascsim.launch(kernel, block_dim=2)) == ([] if apart else ["ub-overflow"])


def test_two_selects_do_not_race_through_their_scratch():
    def kernel():
        for tile in (ub(0, 64), ub(256, 64)):
            asc.duplicate(tile, 0, 64)
        drain()
        for tile in (ub(0, 64), ub(256, 64)):
            asc.select(tile, tile.reinterpret_cast(asc.uint8)[224:], tile, 0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 8)

    assert_clean(ascsim.launch(kernel, auto_sync=False))


def fill(tile, count=64):
    asc.duplicate(tile, 1, count)


# A faulty body, the words of its cure, and its twin. Each leaves its result in the first tile.
CAUSES = {
    "nothing": (lambda z, x: None, "Fill the buffer first", lambda z, x: fill(z)),
    "a short writer": (lambda z, x: fill(z, 40), "leaves out offset 160", lambda z, x: fill(z)),
    "a late writer": (
        lambda z, x: (asc.abs(z, x, 64), fill(x)),
        "only later",
        lambda z, x: (fill(x), asc.abs(z, x, 64)),
    ),
    "a target that is read": (
        lambda z, x: (fill(x), asc.axpy(z, x, 2, 64)),
        "also reads its target",
        lambda z, x: (fill(x), fill(z), asc.axpy(z, x, 2, 64)),
    ),
    "a short source": (
        lambda z, x: (fill(x, 8), asc.abs(z, x, 64)),
        "leaves out offset 32",
        lambda z, x: (fill(x), asc.abs(z, x, 64)),
    ),
}


@pytest.mark.parametrize("name", CAUSES)
def test_unwritten_bytes_get_the_cure_of_their_cause(name):
    def kernel(z, body):
        body(ub(0, 64), ub(256, 64))
        drain()
        asc.data_copy(asc.GlobalTensor(z), ub(0, 64), 64)

    faulty, words, twin = CAUSES[name]
    assert_only(ascsim.launch(kernel, floats(64), faulty), "uninitialised-read", words)
    assert_clean(ascsim.launch(kernel, floats(64), twin))
