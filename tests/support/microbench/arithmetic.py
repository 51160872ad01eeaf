"""Instructions of the vector unit and of the cube."""

from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.dtypes import DataType
from ascsim.files.records import convert
from tests.support import P, ub
from tests.support.microbench.harness import cycles_each

_UNARY = {
    "vabs": asc.abs, "vnot": asc.bitwise_not, "vrelu": asc.relu, "vexp": asc.exp, "vln": asc.ln, "vsqrt": asc.sqrt,
    "vrsqrt": asc.rsqrt, "vrec": asc.reciprocal, "texp": asc.exp, "tsqrt": asc.sqrt,
}  # fmt: skip
_WITH_SCALAR = {"vadds": asc.adds, "vmuls": asc.muls, "vmaxs": asc.maxs, "vshr": asc.shift_right, "vaxpy": asc.axpy}
_BINARY = {
    "vadd": asc.add, "vsub": asc.sub, "vmul": asc.mul, "vmax": asc.max, "vand": asc.bitwise_and, "vdiv": asc.div,
    "vmla": asc.mul_add_dst, "vmadd": asc.fused_mul_add, "tadd": asc.add, "tmul": asc.mul, "vf_add": asc.add,
}  # fmt: skip
_WHOLE = {
    "vcadd": asc.whole_reduce_sum, "vcmax": asc.whole_reduce_max,
    "trowsum": asc.whole_reduce_sum, "trowmax": asc.whole_reduce_max,
}  # fmt: skip
_PARTIAL = {"vcgadd": asc.block_reduce_sum, "vcgmax": asc.block_reduce_max, "vcpadd": asc.pair_reduce_sum}


class Call(NamedTuple):
    dst: asc.LocalTensor
    a: asc.LocalTensor
    b: asc.LocalTensor
    lanes: int
    repeats: int
    params: dict

    @property
    def count(self):
        return self.lanes * self.repeats


def mmad(row, chip):
    m, n, k = (row["params"][key] for key in "mnk")

    def multiply(_):
        tiles = (asc.LocalTensor(t, p, 0, 0) for t, p in ((asc.float32, P.CO1), (asc.half, P.A2), (asc.half, P.B2)))
        asc.mmad(*tiles, asc.MmadParams(m, n, k))

    simulated = cycles_each(multiply, "M", chip, isolated=row["params"]["mode"] == "isolated")
    return simulated, 2 * m * n * k / row["measured"]["ops_per_cycle"]


def vector(row, chip):
    isolated = row["params"].get("mode") != "streaming"
    simulated = cycles_each(lambda _: _issue(row["op"], _call(row["params"])), "V", chip, isolated=isolated)
    return simulated, row.get("derived", {}).get("cycles") or next(iter(row["measured"].values()))


def _call(params):
    """Where a source gives no addresses, operands lie a multiple of 512 bytes apart, as whole buffers do."""
    source, target = (convert(DataType, params.get(key, params["dtype"]), key) for key in ("dtype", "dst_dtype"))
    lanes = 256 // max(source.sizeof(), target.sizeof())
    count = params.get("rows", 0) * params.get("cols", 0) or params.get("bytes", 0) // source.sizeof()
    a, b = ub(params.get("src0", 0), 0, source), ub(params.get("src1", 1 << 16), 0, source)
    return Call(ub(params.get("dst", 1 << 17), 0, target), a, b, lanes, params.get("repeat", count // lanes), params)


def _issue(op, call):
    dst, a, b, lanes, repeats, params = call
    if op in _UNARY:
        _UNARY[op](dst, a, call.count)
    elif op in _WITH_SCALAR:
        _WITH_SCALAR[op](dst, a, 1, call.count)
    elif op in _BINARY:
        strides = asc.BinaryRepeatParams(1, params.get("src0_blk_stride", 1), 1, 8, params.get("src0_rep_stride", 8), 8)
        _BINARY[op](dst, a, b, lanes, repeats, strides)
    elif op in _WHOLE:
        _WHOLE[op](dst, a, lanes, repeats, 1, 1, 8)
    elif op in _PARTIAL:
        _PARTIAL[op](dst, a, repeats, lanes, 1, 1, 8)
    else:
        _OTHERS[op](call)


def _bits(call):
    return ub(3 << 15, 0, asc.uint8)


def _cast(call):
    rounds = call.dst.dtype is asc.bfloat16
    asc.cast(call.dst, call.a, asc.RoundMode.CAST_RINT if rounds else asc.RoundMode.CAST_NONE, call.count)


def _sieve(call, pattern):
    asc.gather_mask(call.dst, call.a, pattern, False, 0, asc.GatherMaskParams(1, call.repeats, 8, 0))


def _merge(call):
    """The table does not give the lengths. Four lists of eight records would take its 16 cycles."""
    lists = asc.MrgSortSrcList(*(call.a[16 * place] for place in range(4)))
    asc.mrg_sort(call.dst, lists, asc.MrgSort4Info([8] * 4, False, 15, call.repeats))


def _transpose(call):
    """A repeat turns 16 rows of one block."""
    side = call.params["rows"]
    for band in range(0, side, 16):
        sources = [call.a[(band + row) * side] for row in range(16)]
        targets = [call.dst[row // 2 * side + band + row % 2 * 8] for row in range(16)]
        asc.trans_data_to_5hd(targets, sources, asc.TransDataTo5HDParams(False, False, side // 8, side, 1))


def _strided_copy(call):
    stride = call.params["block_stride_bytes"] // 32
    asc.adds(call.dst, call.a, 0, call.lanes, call.repeats, asc.UnaryRepeatParams(stride, stride, *[8 // stride] * 2))


_OTHERS = {
    "vconv": _cast,
    "vbrcb": lambda c: asc.brcb(c.dst, c.a, c.repeats),
    "vectordup": lambda c: asc.duplicate(c.dst, 0, c.count),
    "vcopy": lambda c: asc.copy(c.dst, c.a, c.lanes, c.repeats, asc.CopyRepeatParams()),
    "vsel": lambda c: asc.select(c.dst, _bits(c), c.a, c.b, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, c.count),
    "vcmpv": lambda c: asc.compare(c.dst.reinterpret_cast(asc.uint8), c.a, c.b, asc.CMPMODE.LT, c.count),
    "vcmpvs": lambda c: asc.compare_scalar(c.dst.reinterpret_cast(asc.uint8), c.a, 0, asc.CMPMODE.LT, c.count),
    "vgather": lambda c: asc.gather(c.dst, c.a[: c.count], c.b.reinterpret_cast(asc.uint32), 0, c.count),
    "vreduce": lambda c: _sieve(c, 1),
    "vreducev2": lambda c: _sieve(c, c.b),
    "vmrgsort": _merge,
    "ttrans": _transpose,
    "vf_copy": _strided_copy,
}
