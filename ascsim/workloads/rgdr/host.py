"""From a scenario to a launch: describe the tensors, run the original's tiling on them, and deal out the tasks."""

from collections.abc import Iterator
from typing import Any, cast

from attrs import asdict, evolve

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv
from ascsim.scheduling.heads import POLICIES
from ascsim.workloads.kit import (
    Chip,
    ContextBuilder,
    Finding,
    Launch,
    Placeholder,
    Platform,
    Port,
    ScenarioError,
    TilingContext,
    declare,
)

from .a2 import A2
from .kernel import Tensors, Work
from .lite import Lite
from .problem import KernelName, Mapping, Problem
from .tiling import LITE_CORES, Tiling, Wishes, a2_tiling, lite_tiling, max_tokens
from .v310 import FOLDED_WIDTHS, V310

_KERNELS: dict[str, Any] = {"lite": Lite, "v310": V310, "a2": A2, "fla": A2}
_FP16_KERNELS = ("lite", "v310")
_PER_LITE_ROW, _PER_SLICE, _PER_SUMMED_ROW = 16, 40, 10  # instructions for each token and head
_BROADCAST_BYTES = 256  # the A2 kernel counts on the UB that the A2 platform keeps back


def rgdr_kernel(variant: str, tiling: Tiling, work: Work, *addresses: asc.GlobalAddress | None) -> None:
    _KERNELS[variant](Tensors(*map(asc.GlobalTensor, addresses)), tiling, work).process()


def prepare(problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
    kernel: KernelName = mapping.kernel or ("a2" if chip.split_cores else "lite")
    _check(problem, kernel, chip)
    cores = (
        min(mapping.cores or chip.vector_cores, LITE_CORES) if kernel == "lite" else mapping.cores or chip.vector_cores
    )
    tensors = _tensors(problem, kernel)
    if (state_bytes := tensors["state"].nbytes) > chip.memory_bytes and (problem.state_indices or problem.state_slots):
        key = "state_slots" if problem.state_slots else "state_indices"
        raise ScenarioError(
            f"problem.{key}: {problem.slots:,} state slots take {state_bytes:,} bytes, more than {chip.name} has"
        )
    platform = evolve(Platform.of(chip), vector_cores=cores)
    if kernel not in _FP16_KERNELS:
        platform = evolve(platform, ub_bytes=min(platform.ub_bytes, chip.ub_bytes - _BROADCAST_BYTES))
    context = _context(problem, tensors, platform)
    wishes = Wishes(mapping.budget == "corrected", mapping.v_step, mapping.state_out_buffers, mapping.attn_out_buffers)
    tiling = lite_tiling(context, wishes) if kernel == "lite" else a2_tiling(context, wishes, kernel)
    declare(_instructions(problem, kernel, tiling.v_step, context.block_dim), tensors.values())

    scheduler = mapping.scheduler or ("round_robin" if kernel == "lite" else "quota")
    schedule = POLICIES[scheduler](problem.seq_lens, problem.nv, context.block_dim)
    work = Work(schedule, max_tokens(kernel), scheduler == "quota")
    launch_keys = {
        "block_dim": context.block_dim,
        "tiling_key": context.tiling_key,
        "workspace_bytes": context.workspace_sizes[0],
    }
    buffers = tiling.state_out_buffer_num, tiling.attn_out_buffer_num
    return Launch(
        rgdr_kernel,
        context.block_dim,
        [kernel, tiling, work, *map(tensors.get, Tensors._fields)],
        mapping=Mapping(kernel, scheduler, mapping.budget, tiling.v_step, *buffers, cores),
        tiling=asdict(tiling) | launch_keys,
        schedule=schedule,
        cores=cores,
        kernel_type=asc.KernelType.AIV_ONLY,
        auto_sync=True,
        findings=[*_misalignments(problem, kernel, tiling.v_step), *_wrong_formulas(problem, kernel)],
    )


def _check(problem: Problem, kernel: str, chip: Chip) -> None:
    for i, length in enumerate(problem.seq_lens):
        if length > max_tokens(kernel):
            raise ScenarioError(
                f"problem.seq_lens[{i}]: the {kernel} kernel has room for {max_tokens(kernel)} tokens a sequence, "
                f"not {length}. For a prefill, use the workload gdn_chunk, which takes the same sizes."
            )
    if kernel not in _FP16_KERNELS and not (chip.padded_copy and "bf16" in chip.cast_types):
        raise ScenarioError(
            f"mapping.kernel: {kernel} needs bf16 and padded copies, which {chip.name} lacks. Use lite or v310."
        )
    if kernel == "lite" and problem.state_dtype not in (None, "fp16"):
        raise ScenarioError(f"problem.state_dtype: the lite kernel takes fp16, not {problem.state_dtype}")
    if kernel != "lite" and problem.gk == "per_head":
        raise ScenarioError(
            f"problem.gk: only the lite kernel has a per_head mode. With {kernel}, use g or per_channel."
        )


def _tensors(problem: Problem, kernel: str) -> dict[str, Placeholder]:
    t, nk, nv, dk, dv = problem.tokens, problem.nk, problem.nv, problem.dk, problem.dv
    data = "fp16" if kernel in _FP16_KERNELS else "bf16"
    lengths = problem.seq_lens if kernel in _FP16_KERNELS else (0, *problem.seq_lens)
    indices = {
        "seq_lengths": lengths,
        "state_indices": problem.state_indices or tuple(range(t)),
        "accepted_tokens": problem.accepted_tokens,
    }
    bulk = {
        "query": ((t, nk, dk), data),
        "key": ((t, nk, dk), data),
        "value": ((t, nv, dv), data),
        "beta": ((t, nv), data),
    }
    if problem.g:
        bulk["g"] = (t, nv), "fp32"
    if problem.gk != "none":
        bulk["gk"] = (t, nv, dk) if problem.gk == "per_channel" else (t, nv), "fp32"
    # Without a padded copy a load rounds up to 32 bytes, which the framework's allocator allows for.
    spare = 32 if kernel in _FP16_KERNELS else 0
    return {
        **{name: Placeholder(*spec, name=name, role="input", spare_bytes=spare) for name, spec in bulk.items()},
        **{name: Placeholder(len(v), "int32", name=name, role="input", values=v) for name, v in indices.items() if v},
        "state": Placeholder((problem.slots, nv, dv, dk), problem.state_dtype or data, name="state", role="inout"),
        "out": Placeholder((t, nv, dv), data, name="out", role="output"),
    }


def _context(problem: Problem, tensors: dict[str, Placeholder], platform: Platform) -> TilingContext:
    declared = Tensors._fields[:-1]
    builder = (
        ContextBuilder().node_io_num(len(declared), 1).ir_instance_num([int(name in tensors) for name in declared])
    )
    for index, tensor in enumerate(tensors[name] for name in declared if name in tensors):
        builder.add_input_td(index, tensor.dtype, tensor.shape, values=tensor.values)
    builder.add_output_td(0, tensors["out"].dtype, tensors["out"].shape).add_attr("scale_value", problem.scale)
    return builder.platform(platform).build_tiling_context()


def _misalignments(problem: Problem, kernel: str, v_step: int) -> Iterator[Finding]:
    """Sizes that the original accepts and gets wrong."""
    if kernel in _FP16_KERNELS and problem.dk % 16:
        yield Finding(
            "misaligned",
            f"dk = {problem.dk} is not a multiple of 16, and the {kernel} kernel copies whole 32-byte blocks: "
            "its padding lanes take in neighbouring data and its row stores overrun, so results are wrong. "
            f"Pad dk to {align_up(problem.dk, 16)}.",
        )
    if kernel in _FP16_KERNELS and problem.dv % 16:
        yield Finding(
            "misaligned",
            f"dv = {problem.dv} is not a multiple of 16, "
            f"so the {kernel} kernel's last output store of each head overruns "
            f"by {2 * (-problem.dv % 16)} bytes into the next head. Pad dv to {align_up(problem.dv, 16)}.",
        )
    elif kernel in _FP16_KERNELS and v_step % 16:
        yield Finding(
            "misaligned",
            f"v_step = {v_step} is not a multiple of 16, so the {kernel} kernel's output stores overrun their slices "
            'by 16 bytes. Set mapping.budget = "corrected", or choose mapping.v_step.',
        )
    if problem.state_dtype == "fp32" and 0 < problem.dk % 16 <= 8:
        yield Finding(
            "misaligned",
            f"with fp32 state and dk = {problem.dk}, the {kernel} kernel pads rows to 16 elements and stores them as "
            f"if it had padded them to 8, so the state is wrong. Pad dk to {align_up(problem.dk, 16)}.",
        )


def _wrong_formulas(problem: Problem, kernel: str) -> Iterator[Finding]:
    if kernel == "v310" and align_up(problem.dk, 16) not in FOLDED_WIDTHS:
        message = (
            f"the original v310 kernel sums rows wrongly at dk = {problem.dk}, so the a2 kernel's sums are simulated "
            "in their place. On a board, use dk = 64 or 128."
        )
        yield Finding("unsupported", message, severity="warning")
    if problem.g and problem.gk == "per_head" and problem.dk > 1:
        message = (
            "the lite kernel silently drops a per-head gk when g is given, so the result ignores gk. Fold gk into g."
        )
        yield Finding("unsupported", message, severity="warning")


def _instructions(problem: Problem, kernel: str, v_step: int, cores: int) -> int:
    """A floor. Every core walks all the sequences, and the lite kernel starts afresh for each."""
    sequences, steps = len(problem.seq_lens), problem.tokens * problem.nv
    if kernel == "lite":
        terms = problem.dk // 64 + problem.dk % 64
        return cores * sequences * (sequences + 1) // 2 + steps * problem.dv * (_PER_LITE_ROW + 2 * terms)
    per_slice = _PER_SLICE + 3 * ceildiv(problem.dk, 64)
    per_row = _PER_SUMMED_ROW * (problem.dk > 128 and problem.dk.bit_count() == 1)
    return cores * 2 * sequences + steps * (ceildiv(problem.dv, v_step) * per_slice + problem.dv * per_row)


def space(problem: Problem, chip: Chip) -> dict[str, list[Any]]:
    """Steps that cut dv into 1 to 4 slices, or 8."""
    steps = sorted({align_up(ceildiv(problem.dv, slices), 16) for slices in (1, 2, 3, 4, 8)})
    return {"scheduler": list(POLICIES), "v_step": steps, "state_out_buffers": [1, 2], "attn_out_buffers": [1, 2]}


def ports(launch: Launch) -> list[Port]:
    tiling = cast(Tiling, launch.args[1])
    settings = {
        "vStep": tiling.v_step,
        "stateOutBufferNum": tiling.state_out_buffer_num,
        "attnOutBufferNum": tiling.attn_out_buffer_num,
        "ubRestBytes": tiling.ub_rest_bytes,
        "vectorCoreNum": tiling.vector_core_num,
        "blockDim": launch.block_dim,
    }
    rewrites = {"scheduler": "the loop that deals sequences and heads to cores", "kernel": "all of it"}
    return [Port("RGDR tiling", settings, rewrites)]
