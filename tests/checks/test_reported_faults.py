"""Faults that kernel authors reported in public, each beside its repaired twin."""

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from tests.support import E, P, codes, floats, matmul, message, rgdr, sync, ub


def test_double_buffering_doubles_the_footprint():  # triton-lang/triton-ascend, 302
    def kernel(buffers):
        block = asc.TQue(P.VECIN, 1)
        asc.TPipe().init_buffer(block, buffers, 4 * 48_000)

    text = message(ascsim.launch(kernel, 2, chip="910B3"), "ub-overflow")
    assert all(part in text for part in ("187,392", "'block' takes 2 x 192,000", "98,304 bytes each", "4,608"))
    assert codes(ascsim.launch(kernel, 1, chip="910B3")) == []


def test_a_view_that_the_budget_left_out():  # vllm-project/vllm-ascend, 11236
    def kernel(budget):
        pipe, scratch, neighbour = asc.TPipe(), asc.TBuf(), asc.TBuf()
        pipe.init_buffer(scratch, budget)
        pipe.init_buffer(neighbour, 4096)
        gama = scratch.get_with_offset(16 * 32, 8192, asc.float32)
        asc.duplicate(gama, 0, 16 * 32)

    text = message(ascsim.launch(kernel, 8192 + 1024), "out-of-bounds")
    assert all(part in text for part in ("'gama'", "1,024 bytes outside 'scratch'", "'neighbour'"))
    assert codes(ascsim.launch(kernel, 8192 + 2048)) == []


def test_invalid_sequence_metadata():  # flashserve/flash-linear-attention-npu, 641
    def kernel(slots, state, out, tokens):
        for token in range(tokens):
            asc.data_copy(ub(0, 64), asc.GlobalTensor(state)[64 * asc.GlobalTensor(slots).get_value(token)], 64)
            sync(E.MTE2_MTE3)
            asc.data_copy(asc.GlobalTensor(out)[64 * token], ub(0, 64), 64)
            sync(E.MTE3_MTE2)

    def run(slots, tokens):
        return ascsim.launch(kernel, np.array(slots, np.int32), floats(4 * 64), floats(2 * 64), tokens)

    assert codes(run([10, 0], 1)) == ["out-of-bounds", "unwritten-output"]
    assert "256 of the 512 bytes of 'out'" in message(run([1, 0], 1), "unwritten-output")
    assert codes(run([3, 0], 2)) == []
    with pytest.raises(ascsim.ScenarioError, match="8 tokens a sequence, not 10"):
        ascsim.plan(rgdr(mapping={"kernel": "fla"}, seq_lens=[10]))


def use_queues(x, count, buffers):
    pipe, queues = asc.TPipe(), [asc.TQue(P.VECIN, 1, name=f"in{i}") for i in range(count)]
    for queue in queues:
        pipe.init_buffer(queue, buffers, 256)
    for queue in queues * buffers:
        tile = queue.alloc_tensor(asc.float32)
        asc.data_copy(tile, asc.GlobalTensor(x), 64)
        queue.enque(tile)
        queue.free_tensor(queue.deque(asc.float32))


def test_too_many_queue_buffers_at_one_position():  # Huawei's troubleshooting FAQ
    result = ascsim.launch(use_queues, floats(64), 6, 1, hardware={"event_ids": 4})
    assert all(part in message(result, "event-ids-exhausted") for part in ("'in4' needs a V_MTE2", "'in0'", "'in3'"))
    assert codes(ascsim.launch(use_queues, floats(64), 6, 1)) == []
    assert codes(ascsim.launch(use_queues, floats(64), 4, 2)) == []
    assert codes(ascsim.launch(use_queues, floats(64), 5, 2)) == ["event-ids-exhausted"]


def test_a_loop_waits_on_a_flag_that_nobody_primed():  # hw-native-sys/PTOAS, 428
    def kernel(primed, drained):
        for flag in primed:
            asc.set_flag(E.M_MTE1, flag)
        for flag in (2, 3, 2, 3):
            asc.wait_flag(E.M_MTE1, flag)
            sync(E.MTE1_M, flag)
            asc.set_flag(E.M_MTE1, flag)
        for flag in drained:
            asc.wait_flag(E.M_MTE1, flag)

    hung = ascsim.launch(kernel, [2], [2, 3])
    assert codes(hung) == ["deadlock"]
    assert all(part in message(hung, "deadlock") for part in ("MTE1 waits for M_MTE1 id 3", "0 sets", "M waits for"))
    assert hung.errors[0].locations[0] == f"{__file__}:{kernel.__code__.co_firstlineno + 4}"
    assert hung.to_dict()["hung"]
    assert codes(ascsim.launch(kernel, [2, 3], [2]), "warning") == ["flag-leak"]
    assert codes(ascsim.launch(kernel, [2, 3], [2, 3])) == []


def test_more_than_15_unconsumed_signals():  # vllm-project/vllm-ascend, 6416
    def kernel(per_id, producer_ops, consumer_ops):
        for expert in range(32):
            if asc.ascend_is_aiv():
                asc.scalar_ops(producer_ops)
                asc.cross_core_set_flag(expert // per_id, 2, asc.PipeID.PIPE_MTE3)
            else:
                asc.cross_core_wait_flag(expert // per_id)
                asc.scalar_ops(consumer_ops)

    assert codes(ascsim.launch(kernel, 32, 1, 1000), "error") == ["flag-overflow"]
    lucky = ascsim.launch(kernel, 32, 1000, 1)
    assert (codes(lucky, "error"), codes(lucky, "warning")) == ([], ["flag-overflow"])
    assert codes(ascsim.launch(kernel, 15, 1, 1000)) == []


@pytest.mark.parametrize(("rank", "words"), [(4, "moves 0 of 16"), (12, "moves 32 of 48"), (8, None), (16, None)])
def test_data_copy_drops_the_tail(rank, words):  # vllm-project/vllm-ascend, 11940
    def kernel(z, padded):
        asc.duplicate(ub(0, 16), 1, 16)
        sync(E.V_MTE3)
        if padded:
            asc.data_copy_pad(asc.GlobalTensor(z), ub(0, 16), asc.DataCopyExtParams(1, 4 * rank))
        else:
            asc.data_copy(asc.GlobalTensor(z), ub(0, 16), rank)

    assert codes(ascsim.launch(kernel, floats(rank), True)) == []
    if words is None:
        assert codes(ascsim.launch(kernel, floats(rank), False)) == []
        return
    for chip, advice in (("910B1", "Use data_copy_pad"), ("310P3", "no padded copy")):
        text = message(ascsim.launch(kernel, floats(rank), False, chip=chip), "truncated-copy")
        assert words in text
        assert advice in text


def test_narrow_rows_are_not_packed_in_ub():  # tile-ai/tilelang-ascend, 1641
    def kernel(x, z, room, bursts):
        column = ub(0, room)
        asc.data_copy_pad(
            column, asc.GlobalTensor(x), asc.DataCopyExtParams(bursts, 32 // bursts), asc.DataCopyPadParams()
        )
        sync(E.MTE2_MTE3)
        asc.data_copy(asc.GlobalTensor(z), column, 8)

    tight, roomy, single = (ascsim.launch(kernel, floats(8), floats(8), *case) for case in ((8, 8), (64, 8), (8, 1)))
    assert "spans 256 bytes" in message(tight, "out-of-bounds")
    assert "filler" in message(roomy, "uninitialised-read")
    assert "race" not in codes(tight) + codes(roomy)
    assert codes(single) == []


def test_too_few_work_items_for_the_cores():  # huawei-csl/megagdn-pto, 31
    def kernel(heads, spread):
        for head in range(heads):
            for chunk in range(400):
                if (head * 400 + chunk if spread else head) % 20 == asc.get_block_idx():
                    asc.duplicate(ub(0, 32768), 0, 32768)

    one, sixteen, spread = (
        ascsim.launch(kernel, *case, chip="910B4", block_dim=20, hardware={"vector_cores": 20}, checks="cheap")
        for case in ((1, False), (16, False), (1, True))
    )
    assert one.to_dict()["balance"]["idle_cores"] == 19
    assert "19 of 20 cores get no work" in one.to_dict()["explanation"]["advice"]
    assert sixteen.duration_us == pytest.approx(one.duration_us)
    assert spread.duration_us < one.duration_us / 10


def test_perfect_balance_and_the_wrong_tile_order():  # flashrt-project/FlashRT, 196
    apart, together = (
        ascsim.run(matmul("910B4", {"scheduler": s}, m=640, n=8192, k=8192)).to_dict()
        for s in ("row_major", "column_major")
    )
    assert [len(tiles) for tiles in apart["schedule"]] == [5 * 32 // 20] * 20
    assert apart["pipes"]["mte2_us"] > 1.5 * apart["pipes"]["mac_us"]
    assert together["duration_us"] < 0.8 * apart["duration_us"]
