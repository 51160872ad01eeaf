"""Rows that take every core."""

import ascsim
from ascsim import lang as asc
from tests.support import E, scenario, sync, ub

_SHRINK = 64  # of the rows of a matrix that is read 128 bytes at a time. Its time is scaled back up.
_TILE = 32 << 10


def empty_kernel(row, chip):
    run = ascsim.launch(lambda: None, chip=chip, block_dim=row["params"]["blocks"], checks="cheap")
    return run.duration_us, row["measured"]["task_us"]


def streaming(row, chip):
    """The data_copy example, which the `copy` workload follows. The launch is left out."""
    params, measured = row["params"], row["measured"]
    if "traffic" in params:
        return _three_reads_and_a_write(row, chip)
    (rows, columns), shrink = params["matrix"], _SHRINK if params["bursts"] == 1 else 1
    mapping = {
        "cores": params["cores"],
        "tile": [params["bursts"], params["burst_bytes"] // 2],
        "pattern": _pattern(params),
        "l2_bypass": "order" in params,
    }
    problem = {"shape": [rows // shrink, columns], "dtype": params["dtype"], "destination": params["dst"].lower()}
    pipes = ascsim.run(scenario("copy", chip.name, mapping, **problem), checks="cheap").summary.pipes()
    return pipes["mte2_us"] * shrink, measured.get("mte2_us") or measured["core_us"]


def _pattern(params):
    if "order" in params:
        return {"same": "all_read_all_same_order", "staggered": "all_read_all_staggered"}[params["order"]]
    if "passes" in params:
        rows, columns = params["matrix"]
        return "repeat_whole" if params["working_set_bytes"] == 2 * rows * columns else "repeat_quarters"
    return "once"


def _three_reads_and_a_write(row, chip):
    """The source gives neither tiles nor the state of L2. Its size is taken as the elements of one tensor."""
    cores, count = row["params"]["cores"], int(row["params"]["size_label"].removesuffix("M")) << 20
    share = count // cores // 256 * 256
    tile = min(_TILE, share)

    def kernel(*tensors):
        *inputs, output = (asc.GlobalTensor(tensor)[asc.get_block_idx() * share] for tensor in tensors)
        for start in range(0, share - tile + 1, tile):
            for place, source in enumerate(inputs):
                asc.data_copy(ub(2 * tile * place, tile, asc.half), source[start], tile)
            sync(E.MTE2_MTE3)
            asc.data_copy(output[start], ub(0, tile, asc.half), tile)

    tensors = [ascsim.Placeholder(count, "fp16") for _ in range(4)]
    run = ascsim.launch(kernel, *tensors, chip=chip, block_dim=cores, checks="cheap", auto_sync=False)
    read_bytes = 3 * 2 * (share // tile * tile)
    return run.summary.pipes()["mte2_us"], read_bytes / row["measured"]["gb_per_s_per_core"] / 1000
