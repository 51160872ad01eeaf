"""A matmul's mapping, as CATLASS and as the Ascend C Matmul library's TCubeTiling write it."""

from collections.abc import Iterator, Mapping
from typing import Any, cast

from ascsim.base.arith import ceildiv
from ascsim.workloads.kit import Launch, Port

from .config import Config
from .policies import SCHEDULER_KEYS

_Choices = Mapping[str, Any]

_ORDER = dict.fromkeys(["scheduler", *sorted(SCHEDULER_KEYS)], "the loop that deals tiles to cores")
_ROUND_THE_TILE = {
    "aiv_per_aic": "the kernel's task type, and how its epilogue shares rows",
    "workspace_slots": "the ring between cube and vector cores, and the workspace's size",
    "broadcast_scales": "how the epilogue multiplies by each token's scale",
    "epilogue": "whether vector cores take tiles from a ring, or whole rows after a barrier",
    "round_rows": "the rounds in which whole rows are requantised, and the workspace's size",
    "to_nz": "a first pass on the vector cores, and the workspace's size",
    "l2_bypass": "the calls to SetL2CacheHint",
    "scale_k_l1": "the loads of the MX scales",
}


def ports(launch: Launch) -> list[Port]:
    config, choices = cast(Config, launch.args[0]), cast(_Choices, launch.mapping)
    tiling = _cube_tiling(config, choices)
    return [tiling] if config.is_unified else [_catlass(config, choices), tiling]  # CATLASS needs Fixpipe


def _catlass(config: Config, choices: _Choices) -> Port:
    tile, swizzle = f"{config.base_m}, {config.base_n}", choices.get("swizzle")
    settings = {
        "L1TileShape": f"GemmShape<{tile}, {min(config.k_l1_a, config.k_l1_b)}>",
        "L0TileShape": f"GemmShape<{tile}, {config.base_k}>",
        "DispatchPolicy": None if config.register_vector else _dispatch_policy(config),
        "BlockScheduler": swizzle and f"GemmIdentityBlockSwizzle<{swizzle[0]}, {swizzle[1]}>",
        "blockDim": choices["cores"],
    }
    own = {key: what for key, what in _ORDER.items() if not swizzle or key == "carry_over"}
    given = {name: value for name, value in settings.items() if value}
    return Port("CATLASS", given, own | _ROUND_THE_TILE, list(_catlass_caveats(config, choices)))


def _ping_pongs(config: Config) -> bool:
    return (config.l1_buffers, config.l0_buffers, config.l0c_buffers) == (2, 2, 1)


def _dispatch_policy(config: Config) -> str:
    unit_flag, shuffle_k = str(config.unit_flag).lower(), str(config.shuffle_k).lower()
    if _ping_pongs(config) and config.pipeline == "pingpong" and not config.shuffle_k:
        return f"MmadAtlasA2Pingpong<{unit_flag}>"
    if _ping_pongs(config) and config.pipeline != "preload_async":
        return f"MmadAtlasA2Preload<{unit_flag}, {shuffle_k}>"
    stages = config.l1_buffers - 1, config.l1_buffers, config.l0_buffers, config.l0_buffers, config.l0c_buffers
    return f"MmadAtlasA2PreloadAsync<{', '.join(map(str, stages))}, {unit_flag}, {shuffle_k}>"


def _catlass_caveats(config: Config, choices: _Choices) -> Iterator[str]:
    """Each names the mapping that the settings really come to, so that it can be simulated."""
    if config.k_l1_a != config.k_l1_b:
        yield f"A and B have one strip length, so this is k_l1_a = k_l1_b = {min(config.k_l1_a, config.k_l1_b)}."
    if choices["scheduler"] != "swizzle":
        yield 'GemmIdentityBlockSwizzle deals tiles as scheduler = "swizzle" does, and not as this mapping does.'
    if config.register_vector:
        yield "ascsim knows only A2's dispatch policies, so it names none for this chip."
    elif not _ping_pongs(config) and config.pipeline != "preload_async":
        yield 'Other counts of buffers need pipeline = "preload_async".'
    elif config.shuffle_k and config.pipeline == "pingpong":
        yield 'Shuffling k needs pipeline = "preload".'


def _cube_tiling(config: Config, choices: _Choices) -> Port:
    step_a, step_b = ceildiv(config.k_l1_a, config.base_k), ceildiv(config.k_l1_b, config.base_k)
    task_m, task_n = choices.get("block") or (config.base_m, config.task_n or config.base_n)
    settings = {
        "usedCoreNum": choices["cores"],
        "singleCoreM": task_m,
        "singleCoreN": task_n,
        "baseM": config.base_m,
        "baseN": config.base_n,
        "baseK": config.base_k,
        "stepKa": step_a,
        "stepKb": step_b,
        "depthA1": step_a * config.a_slots,
        "depthB1": step_b * config.l1_buffers,
        "stepM": 1,
        "stepN": 1,
        "dbL0A": min(config.l0_buffers, 2),
        "dbL0B": min(config.l0_buffers, 2),
        "dbL0C": min(config.l0c_buffers, 2),
    }
    order = {key: what for key, what in _ORDER.items() if key not in ("task_n", "block")}
    library = dict.fromkeys(["unit_flag", "pipeline", "shuffle_k"], "the Matmul object's template, or its loop over k")
    deep = max(config.l0_buffers, config.l0c_buffers) > 2
    return Port("TCubeTiling", settings, order | library | _ROUND_THE_TILE, ["L0 has at most two buffers."] * deep)
