"""One core's moves between two memories."""

from ascsim import lang as asc
from ascsim.base.arith import align_up
from tests.support import P
from tests.support.microbench.harness import cycles_each

_POSITIONS = {"UB": P.VECCALC, "L1": P.A1, "L0A": P.A2, "L0B": P.B2, "L0C": P.CO1, "BT": P.C2, "FB": P.C2PIPE2GM}
_ND2NZ_ROWS = 128  # the table has only bytes, but its saw-tooth is that of so many rows
_ND2NZ_PITCH = 1024


def transfer(row, chip):
    """msKPP's tables. Those of A2 include the latency wherever the source or the target is GM, Fixpipe aside."""
    params = row["params"]
    path = params["src"], params["dst"]
    isolated = "GM" in path and "L0C" not in path
    simulated = _cycles(path, params["bytes"], chip, isolated=isolated, convert=params.get("convert"))
    return simulated, _measured(row, params["bytes"], chip)


def ceiling(row, chip):
    """The profiler's best rate, against a stream of 32 KiB moves."""
    path = row["params"]["src"], row["params"]["dst"]
    return _cycles(path, 32 << 10, chip, isolated=False), _measured(row, 32 << 10, chip)


def tile_load(row, chip):
    params = row["params"]
    size = {"fp32": 4, "int16": 2, "uint8": 1}[params["dtype"]]
    bursts = asc.DataCopyExtParams(params["rows"], params["cols"] * size, (128 - params["cols"]) * size, 0)

    def load(gm):
        asc.data_copy_pad(_tensor("UB", asc.uint8), gm.reinterpret_cast(asc.uint8), bursts, asc.DataCopyPadExtParams())

    return cycles_each(load, "MTE2", chip, isolated=True), row["measured"]["cycles"]


def _measured(row, nbytes, chip):
    return nbytes / (row["measured"]["gib_per_s"] * 2**30) * chip.clock_mhz * 1e6


def _tensor(memory, dtype=asc.half, address=0):
    return asc.LocalTensor(dtype, _POSITIONS[memory], address, 0)


def _cycles(path, nbytes, chip, *, isolated, convert=None):
    pipe = {"GM": "MTE2", "L0C": "FIX", "L1": "MTE1", "UB": "MTE3"}[path[0]]
    pipe = {("UB", "UB"): "V", ("L1", "GM"): "MTE3", ("L1", "FB"): "FIX"}.get(path, pipe)
    on = {("L0C", "UB"): "cube", ("L1", "UB"): "cube", ("UB", "L1"): "vector"}.get(path, "any")
    return cycles_each(lambda gm: _move(gm, path, nbytes // 2, convert, chip), pipe, chip, isolated=isolated, on=on)


def _move(gm, path, count, convert, chip):
    """`count` is in halves."""
    src, dst = path
    source, target = (gm if memory == "GM" else _tensor(memory) for memory in (src, dst))
    if src == "L0C":
        _write_out(target, count, convert == "nz2nd" or dst == "UB", chip)
    elif convert == "nd2nz":
        columns = count // _ND2NZ_ROWS
        asc.data_copy(target, source, asc.Nd2NzParams(1, _ND2NZ_ROWS, columns, 0, _ND2NZ_PITCH, _ND2NZ_ROWS, 1, 0))
    elif dst in ("L0A", "L0B"):
        asc.load_data(target, source, asc.LoadData2DParams(0, count // 256, 1))
    elif dst == "BT":
        asc.data_copy(_tensor(dst, asc.float32), _tensor(src, asc.float32), count // 2)
    elif dst == "FB":
        asc.load_fixpipe_buffer(_tensor(dst, asc.uint64), _tensor(src, asc.uint64), count // 4)
    else:
        asc.data_copy(target, source, count)


def _write_out(target, count, in_rows, chip):
    """At most 64 KiB of halves come from one L0C, so a larger table entry is of fp32."""
    mode = asc.QuantModes.F322F16
    if count > 32 << 10:
        target, count, mode = target.reinterpret_cast(asc.float32), count // 2, asc.QuantModes.NoQuant
    columns = 256 if in_rows else 32
    rows = count // columns
    stride = columns if in_rows else rows * (16 if chip.architecture == "950" else 2)  # the 950 counts elements
    params = asc.FixpipeParamsV220(columns, rows, align_up(rows, 16), stride, mode)
    asc.fixpipe(target, _tensor("L0C", asc.float32), params, config=asc.CFG_ROW_MAJOR if in_rows else asc.CFG_NZ)
