"""A smallest kernel for each kind of fault."""

import pytest

import ascsim
from ascsim import lang as asc
from tests.support import E, P, codes, floats, message, sync, ub


def queue(buffers=1):
    made = asc.TQue(P.VECIN, 1)
    asc.TPipe().init_buffer(made, buffers, 256)
    return made


def free_twice(x):
    tile = (q := queue()).alloc_tensor(asc.float32)
    q.free_tensor(tile)
    q.free_tensor(tile)


def over_allocate(x):
    (q := queue()).alloc_tensor(asc.float32)
    q.alloc_tensor(asc.float32)


def multiply_half_loaded(x):
    staged = asc.LocalTensor(asc.float32, P.A1, 0, 128)
    right = asc.LocalTensor(asc.float32, P.B2, 0, 128); left = asc.LocalTensor(asc.float32, P.A2, 0, 256)  # noqa: E702  # fmt: skip
    asc.data_copy(staged, asc.GlobalTensor(x), asc.Nd2NzParams(1, 16, 8, 0, 0, 16, 1, 0))
    sync(E.MTE2_MTE1)
    for tile in (left, right):
        asc.load_data(tile, staged, asc.LoadData2DParams(repeat_times=1))
    sync(E.MTE1_M)
    asc.mmad(asc.LocalTensor(asc.float32, P.CO1, 0, 512), left, right, asc.MmadParams(32, 16, 8))


def wait_in_a_circle(x):
    asc.wait_flag(E.V_MTE2)
    asc.set_flag(E.MTE2_V)
    asc.wait_flag(E.MTE2_V)
    asc.set_flag(E.V_MTE2)


@pytest.mark.parametrize(
    ("code", "kernel", "words"),
    [
        ("l1-overflow", lambda x: asc.LocalTensor(asc.half, P.A1, 0, 300_000), "75,712 bytes"),
        ("l0-overflow", lambda x: asc.LocalTensor(asc.half, P.B2, 0, 40_000), "L0B overflows by 14,464"),
        ("out-of-bounds", lambda x: asc.duplicate(ub(0, 64), 0, 72), "32 bytes past the end"),
        (
            "out-of-bounds",
            lambda x: asc.data_copy(ub(0, 64), asc.GlobalTensor(x)[8], 64),
            "32 bytes past the end of 'x'",
        ),
        ("misaligned", lambda x: asc.duplicate(ub(0, 64)[3], 0, 8), "12 bytes past a multiple of 32"),
        ("field-range", lambda x: asc.duplicate(ub(0, 20_000), 0, 64, 256), "0 to 255"),
        ("unsupported", lambda x: asc.exp(*[ub(0, 128, asc.bfloat16)] * 2, 128), "no exp on bf16"),
        ("unsupported", lambda x: asc.data_copy(ub(0, 64, asc.int32), asc.GlobalTensor(x), 64), "'x' is fp32"),
        ("uninitialised-read", multiply_half_loaded, "mmad reads 512 bytes of 'left'"),
        ("race", lambda x: asc.adds(ub(0, 256)[64], ub(0, 256), 1, 192), "reads 512 bytes"),
        ("queue-misuse", free_twice, "already freed"),
        ("queue-misuse", over_allocate, "all 1 of its buffers"),
        ("queue-misuse", lambda x: queue().deque(asc.float32), "empty"),
        ("deadlock", wait_in_a_circle, "V waits for MTE2_V"),
        ("uninitialised-read", lambda x: asc.exp(ub(0, 64), ub(256, 64, name="never"), 64), "256 bytes of 'never'"),
    ],
)
def test_the_finding_says_what_and_where(code, kernel, words):
    result = ascsim.launch(kernel, floats(64))
    assert words in message(result, code)
    assert any(place.startswith((__file__, sync.__code__.co_filename)) for place in result.errors[0].locations)
    with pytest.raises(ascsim.KernelError, match=code):
        result.raise_for_errors()


@pytest.mark.parametrize(
    ("depth", "frees", "severity"), [(1, False, "warning"), (1, True, "error"), (2, False, "error")]
)
def test_a_second_deque_is_harmless_only_if_it_must_give_the_held_buffer(depth, frees, severity):
    def kernel():
        asc.TPipe().init_buffer(made := asc.TQue(P.VECIN, depth), 2, 256)
        made.enque(made.alloc_tensor(asc.float32))
        tile = made.deque(asc.float32)
        if frees:
            made.free_tensor(tile)
        made.deque(asc.float32)

    assert [(each.code, each.severity) for each in ascsim.launch(kernel).findings] == [("queue-misuse", severity)]


def test_a_flag_between_pipes_that_have_none_is_a_warning():
    result = ascsim.launch(lambda: sync(E.M_MTE3), kernel_type=asc.KernelType.AIC_ONLY)
    assert codes(result, "warning") == ["unsupported"]
    assert "between M and MTE3" in message(result, "unsupported")


def test_a_race_is_found_by_order_and_not_by_timing():
    def kernel(x, ordered):
        for _ in range(50):
            asc.data_copy(ub(0, 64, name="tile"), asc.GlobalTensor(x), 64)
            asc.scalar_ops(100_000)  # the load is long over, but nothing says so
            if ordered:
                sync(E.MTE2_V)
            asc.exp(ub(256, 64), ub(0, 64, name="tile"), 64)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    (race,) = ascsim.launch(kernel, floats(64), False, block_dim=3).findings
    assert all(part in race.message for part in ("256 bytes of 'tile'", "MTE2_V"))
    assert len(race.locations) == 2
    assert codes(ascsim.launch(kernel, floats(64), True)) == []
    assert "races" not in ascsim.launch(kernel, floats(64), False, checks="cheap").checks


def test_auto_sync_orders_dependent_vector_instructions():
    def kernel():
        asc.duplicate(ub(0, 64), 1, 64)
        asc.exp(ub(256, 64), ub(0, 64), 64)

    assert codes(ascsim.launch(kernel, auto_sync=True)) == []
    assert "pipe_barrier" in message(ascsim.launch(kernel, auto_sync=False), "race")


def test_interleaved_strides_do_not_race():
    def kernel(x):
        for half in range(2):
            asc.data_copy(ub(0, 64)[8 * half], asc.GlobalTensor(x), asc.DataCopyParams(4, 1, 0, 1))

    assert codes(ascsim.launch(kernel, floats(64))) == []


def test_cores_race_through_gm_unless_they_synchronise():
    def kernel(z, synchronised):
        core = asc.get_block_idx()
        asc.duplicate(ub(0, 64), 1, 64)
        sync(E.V_MTE3)
        asc.data_copy(asc.GlobalTensor(z)[64 * core], ub(0, 64), 64)
        if synchronised:
            asc.sync_all()
        asc.data_copy(ub(256, 64), asc.GlobalTensor(z)[64 * (1 - core)], 64)

    assert "AIV1" in message(ascsim.launch(kernel, floats(128), False, block_dim=2), "race")
    assert codes(ascsim.launch(kernel, floats(128), True, block_dim=2)) == []


def test_sync_all_hangs_with_more_blocks_than_cores():
    assert "no more blocks than there are cores" in message(ascsim.launch(asc.sync_all, block_dim=49), "deadlock")


@pytest.mark.parametrize("reader", range(3))
def test_any_core_that_reads_atomic_sums_must_wait_for_all(reader):
    def kernel(z, synchronised):
        asc.duplicate(ub(0, 8), 1, 8)
        sync(E.V_MTE3)
        asc.set_atomic_add(asc.float32)
        asc.data_copy(asc.GlobalTensor(z), ub(0, 8), 8)
        asc.set_atomic_none()
        asc.sync_all() if synchronised else asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        if asc.get_block_idx() == reader:
            asc.data_copy(ub(256, 8), asc.GlobalTensor(z), 8)

    assert [codes(ascsim.launch(kernel, floats(8), s, block_dim=3)) for s in (False, True)] == [["race"], []]


def test_comparing_spare_lanes_is_harmless():
    def kernel():
        asc.duplicate(ub(0, 64), 0, 8)
        asc.compare_scalar(ub(512, 16, asc.uint16), ub(0, 64), 0, asc.CMPMODE.LT, 64)

    assert codes(ascsim.launch(kernel)) == []


@pytest.mark.parametrize(
    ("must_fit", "uses_last", "past_the_end"),
    [(False, False, []), (True, False, ["long", "last"]), (False, True, ["long", "last"])],
)
def test_a_long_view_counts_if_it_must_fit_or_pushes_another_out(must_fit, uses_last, past_the_end):
    capacity = 192 * 1024

    def kernel():
        pool = asc.TBuf()
        asc.TPipe().init_buffer(pool, 1024)
        long = pool.get_with_offset(capacity // 4 + 8, 0, asc.float32, must_fit=must_fit)
        last = pool.get_with_offset(8, capacity + 32, asc.float32, must_fit=must_fit)
        asc.duplicate(last if uses_last else long, 0, 8)

    ub_map = ascsim.launch(kernel, chip="910B1").to_dict()["memory"]["UB"]
    assert [each["name"] for each in ub_map["buffers"] if each["address"] + each["bytes"] > capacity] == past_the_end
    assert ub_map["overflow_bytes"] == (64 if past_the_end else 0)
