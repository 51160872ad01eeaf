"""That the less common vector instructions are issued as their records say, take time, and survive a save."""

import pytest

import ascsim
from ascsim import lang as asc
from ascsim.isa import OPS, compound, op_of
from ascsim.lang import adv, comparisons, shuffles, sorting, vector
from ascsim.lang.tracer import here
from ascsim.lang.vector_params import MrgSort4Info, MrgSortSrcList, TransposeParamsExt
from ascsim.library import layouts
from ascsim.library.transpose import TransposeType
from tests.support import ub
from tests.support.benches import BINARY, CHIPS, V950

MODULES = ["block_gather", "compound", "dequantise", "proposals", "selections", "sorting", "stand_ins"]


def every_rarer_vector_call():
    """On A2 it issues no create_vec_index, broadcast, reduce_matrix, move_elements or sort_by_key."""
    a, b, c, words = ub(0, 1024), ub(4096, 1024), ub(8192, 1024), ub(12288, 1024, asc.uint32)
    for op in vars(compound).values():
        if isinstance(op, type(compound.MUL_CAST)):
            vector.call_for(op)(a, b, c, 64)
    vector.create_vec_index(a, 0, 64)
    asc.expand_rows(a, b, 2, 16)
    vector.cast_deq(a.reinterpret_cast(asc.int8), b.reinterpret_cast(asc.int16), 64)
    comparisons.set_cmp_mask(a)
    comparisons.get_cmp_mask(a)
    asc.select(a, words, b, 1, BINARY)
    asc.select(a, b, c, 1, BINARY, asc.SelMode.VSEL_TENSOR_TENSOR_MODE)
    shuffles.gatherb(a, b, words, 1)
    asc.transpose(a, b, c, TransposeParamsExt(1, 2, 2, 4, TransposeType.TRANSPOSE_NCHW2NHWC))
    sorting.sort32(a, b, words, 1)
    for merge in (sorting.mrg_sort, sorting.mrg_sort4):
        merge(a, MrgSortSrcList(b, c), MrgSort4Info([4, 4, 0, 0], False, 3))
    sorting.proposal_concat(a, b, 1, 4)
    sorting.rp_sort16(a, a, 1)
    sorting.proposal_extract(b, a, 1, 4)
    adv.broadcast(a, b, (8, 8), (8, 1), c)
    adv.reduce_max(a, b, (3, 5), False, c, pattern=adv.ReducePattern.AR)
    adv.pad(a, b, (2, 7), 0, 1)
    adv.sort(a, None, b, None, 9)
    layouts.transpose(here(), a.ref, b.ref, layouts.Confusion.TRANSPOSE_ND2ND_210, (2, 3, 4))


@pytest.mark.parametrize("chip", CHIPS)
def test_each_takes_time_and_survives_a_save(chip):
    result = ascsim.launch(every_rarer_vector_call, chip=chip)
    program, (times,) = result.plan.program, result.timeline.cores
    assert (times.end > times.start)[program.is_work[program.cores[0].ids]].all()
    assert all(type(i.params) is op_of(i).params and i.pipe in op_of(i).pipes for i in program.instructions)
    if chip == V950:
        defined = [value for name in MODULES for value in vars(getattr(ascsim.isa, name)).values()]
        missing = {op.name for op in OPS.values() if any(op is each for each in defined)}
        assert missing - {i.op.name for i in program.instructions} == {"select"}  # which one of them imports
    result.save("r.ascsim")
    opened = ascsim.Result.load("r.ascsim").plan.program
    assert [(i.op, i.params, i.lanes) for i in opened.instructions] == [
        (i.op, i.params, i.lanes) for i in program.instructions
    ]
