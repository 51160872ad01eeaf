"""The flags of queues, against GetQueEvt in Ascend C's library (asc-devkit), and the rules of flags between cores."""

from functools import partial

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.program.instruction import Kind
from tests.support import P, codes, floats, message, ub
from tests.support.benches import A2, V310, V950, assert_among, assert_clean, assert_only, drain, filled

PIPE, TYPE = asc.PipeID, asc.KernelType
EVENTS = """
GM VECIN MTE2_V, GM VECOUT MTE2_V, GM VECCALC MTE2_V, VECIN GM V_MTE3, VECOUT GM V_MTE3, VECCALC GM V_MTE3,
VECIN VECOUT MTE2_MTE3, VECOUT VECIN MTE2_MTE3, VECIN VECIN MTE2_MTE3, VECCALC VECCALC MTE2_MTE3,
GM A1 MTE2_MTE1, GM B1 MTE2_MTE1, GM C1 MTE2_MTE1, GM A2 MTE2_M, GM B2 MTE2_M, A1 A2 MTE1_M, B1 B2 MTE1_M,
C1 C2 MTE1_M, CO1 CO2 M_FIX, CO1 GM M_FIX
"""


@pytest.mark.parametrize(("src", "dst", "event"), [entry.split() for entry in EVENTS.split(",")])
def test_the_flags_of_a_queue_follow_from_its_memories(src, dst, event):
    def kernel():
        pipe, queue = asc.TPipe(), asc.TQueBind(P[src], P[dst])
        pipe.init_buffer(queue, 1, 1024)
        queue.enque(queue.alloc_tensor(asc.half))
        queue.free_tensor(queue.deque(asc.half))

    result = ascsim.launch(kernel)
    flags = [i.flag[:2] for i in result.plan.program.instructions if i.kind == Kind.SET]
    assert (flags, result.findings) == ([asc.HardEvent[event], asc.HardEvent[event][::-1]], ())


def test_a_queue_orders_its_own_pipes_whichever_use_the_buffer():
    def kernel(x, z, produce):
        pipe, queue = asc.TPipe(), asc.TQueBind(P.VECIN, P.GM)
        pipe.init_buffer(queue, 1, 32)
        produce(tile := queue.alloc_tensor(asc.float32), asc.GlobalTensor(x))
        queue.enque(tile)
        asc.data_copy(asc.GlobalTensor(z), queue.deque(asc.float32), 8)

    assert_only(ascsim.launch(kernel, floats(8), floats(8), lambda t, x: asc.data_copy(t, x, 8)), "race", "MTE2_MTE3")
    assert_clean(ascsim.launch(kernel, floats(8), floats(8), lambda t, x: asc.duplicate(t, 0, 8)))


def pass_through(x, z, declare, enqueued=(), dequeued=()):
    pipe, queue = asc.TPipe(), declare()
    pipe.init_buffer(queue, 1, 32)
    for start in (0, 8):
        asc.data_copy(tile := queue.alloc_tensor(asc.float32), asc.GlobalTensor(x)[start], 8)
        queue.enque(tile, *enqueued)
        asc.data_copy(asc.GlobalTensor(z)[start], queue.deque(asc.float32, *dequeued), 8)
        queue.free_tensor(tile)


def test_a_freed_buffer_gets_the_flag_of_its_queue_and_not_of_its_last_use():
    launch, ends = partial(ascsim.launch, pass_through, floats(16), floats(16)), (P.VECIN, P.VECOUT)
    assert_only(launch(partial(asc.TQue, P.VECIN), ends, ends), "race", "MTE3_MTE2")
    assert_among(launch(partial(asc.TQue, P.VECIN), ends), "queue-misuse", "same positions")
    for declare in (partial(asc.TQueBind, *ends), asc.TQueBind, partial(asc.TQue, P.VECCALC)):
        assert_clean(launch(declare))


def test_positions_with_no_flag_between_them_are_refused():
    with pytest.raises(ascsim.KernelError, match="cannot lead from A2 to VECIN"):
        ascsim.launch(lambda: asc.TQueBind(P.A2, P.VECIN))


def cube_tells_vector(set_as, wait_as, chip=V950, listeners=(0, 1)):
    def kernel():
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(*set_as)
        elif asc.get_sub_block_idx() in listeners:
            asc.cross_core_wait_flag(*wait_as, PIPE.PIPE_V)

    return ascsim.launch(kernel, chip=chip, kernel_type=TYPE.MIX_AIC_1_2)


def test_mode_4_has_its_own_counters_ids_and_pipes():
    assert_clean(cube_tells_vector((3, 4, PIPE.PIPE_S), (3, 4), listeners=[0]))
    assert_clean(cube_tells_vector((19, 4, PIPE.PIPE_FIX), (3, 4), listeners=[1]))
    assert_only(cube_tells_vector((3, 2, PIPE.PIPE_FIX), (3, 4)), "deadlock", "counters of its own", "one mode")
    assert_only(cube_tells_vector((3, 2, PIPE.PIPE_S), (3, 2)), "unsupported", "PIPE_S")
    assert_among(cube_tells_vector((3, 4, PIPE.PIPE_FIX), (3, 4), A2), "unsupported", "modes 0, 1, 2")
    assert_clean(cube_tells_vector((3, 2, PIPE.PIPE_FIX), (3, 2)))


def test_a_wait_for_the_wrong_id_is_told_which_is_raised():
    result = cube_tells_vector((3, 2, PIPE.PIPE_FIX), (4, 2), A2)
    assert_only(result, "deadlock", "only cross-core flag 3", "Match the set's id")


def test_the_mixed_barrier_needs_both_kinds_of_core():
    launch = partial(ascsim.launch, asc.sync_all, block_dim=2)
    assert_only(launch(False, kernel_type=TYPE.MIX_AIV_1_0), "deadlock", "only AIVs", "is_aiv_only")
    assert_clean(launch(True, kernel_type=TYPE.MIX_AIV_1_0))
    assert_clean(launch(False, kernel_type=TYPE.MIX_AIC_1_2))


def test_a_barrier_over_too_many_blocks_is_not_told_to_reorder():
    result = ascsim.launch(asc.sync_all, block_dim=50)
    assert_only(result, "deadlock", "no more blocks than there are cores, 48")
    assert "reorder" not in message(result, "deadlock")
    assert_clean(ascsim.launch(asc.sync_all, block_dim=48))


def test_a_core_that_skips_a_barrier_is_named():
    result = ascsim.launch(lambda: asc.get_block_idx() == 2 or asc.sync_all(), block_dim=4)
    assert_only(result, "deadlock", "AIV2 never set it", "even one that has no work")


def test_one_id_may_not_be_pending_in_two_modes():
    def kernel(second_id):
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(0, 2, PIPE.PIPE_FIX)
            return
        asc.cross_core_set_flag(second_id, 1)
        asc.scalar_ops(10_000)
        asc.cross_core_wait_flag(second_id)
        asc.cross_core_wait_flag(0)

    assert_only(ascsim.launch(kernel, 0), "race", "its own id")
    assert_clean(ascsim.launch(kernel, 1))


def test_the_310p_has_a_barrier_only_through_gm():
    def kernel(z, counts, in_software):
        own, count = asc.get_block_idx(), asc.get_block_num()
        asc.duplicate(ub(0, 8), own, 8)
        drain()
        asc.data_copy(asc.GlobalTensor(z)[8 * own], ub(0, 8), 8)
        asc.sync_all(*[asc.GlobalTensor(counts), ub(64, 8 * count, asc.int32)] * in_software)
        asc.data_copy(ub(0, 8), asc.GlobalTensor(z)[8 * ((own + 1) % count)], 8)
        drain()
        asc.data_copy(asc.GlobalTensor(z)[8 * (count + own)], ub(0, 8), 8)

    launch, z = partial(ascsim.launch, kernel, chip=V310, block_dim=3), filled((6, 8))
    assert "unsupported" in codes(launch(z, filled(24, 0, "i4"), False))
    assert codes(launch(z, ascsim.Placeholder(24, "int32", role="workspace"), True)) == ["uninitialised-read"]
    assert_clean(launch(z, np.zeros(24, "i4"), True))
    assert z[:, 0].tolist() == [0, 1, 2, 1, 2, 0]


def test_the_core_that_skips_a_mixed_barrier_is_named_first():
    def kernel():
        if asc.ascend_is_aic() or asc.get_block_idx() != 3:
            asc.sync_all(False)

    assert "AIV3 never set it again. Have every core" in ascsim.launch(kernel, block_dim=2).findings[0].message


def test_a_set_on_a_pipe_that_its_core_lacks_is_named():
    assert_among(cube_tells_vector((3, 2, PIPE.PIPE_V), (3, 2), A2), "unsupported", "AIC has no PIPE_V")

    def unguarded():
        asc.cross_core_set_flag(3, 2, PIPE.PIPE_FIX)
        asc.ascend_is_aiv() and asc.cross_core_wait_flag(3)

    assert_clean(ascsim.launch(unguarded))


def test_every_core_may_clear_the_counts_of_a_software_barrier():
    def kernel(workspace, also_at):
        counts, zeros = asc.GlobalTensor(workspace), ub(0, 24, asc.int32)
        asc.duplicate(zeros, 0, 24)
        drain()
        asc.data_copy(counts, zeros, 24)
        also_at and asc.data_copy(counts[also_at], zeros, 8)
        asc.sync_all(counts, zeros)

    launch = partial(ascsim.launch, kernel, ascsim.Placeholder(32, "int32", role="workspace"), chip=V310, block_dim=3)
    assert_clean(launch(0))
    assert_only(launch(24), "race", "32 bytes")


@pytest.mark.parametrize(
    ("chip", "has_pipe", "event_id", "hangs"),
    [(A2, True, 2, False), (A2, True, 3, True), (A2, False, 0, True), (V950, True, 0, True)],
)
def test_a_kernel_may_borrow_the_flags_that_the_tpipe_sets(chip, has_pipe, event_id, hangs):
    def kernel():
        if has_pipe:
            asc.TPipe()
        asc.wait_flag(asc.HardEvent.M_MTE1, event_id)
        drain()
        asc.set_flag(asc.HardEvent.M_MTE1, event_id)

    assert codes(ascsim.launch(kernel, chip=chip, block_dim=2, kernel_type=TYPE.AIC_ONLY)) == ["deadlock"] * hangs
