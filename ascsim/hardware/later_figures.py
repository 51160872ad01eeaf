"""Figures that a stored chip may be older than, and what it has in their place."""

from collections.abc import Collection

from ascsim.hardware.chip import Figure

COUNTED_ELSEWHERE = "none, since an older calibration counted it in another figure"

# By the shipped architecture that lends them to a model that extends none.
LENT_FIGURES = {
    "310p": ["l0c_ub_bytes_per_cycle", "l1_ub_bytes_per_cycle", "ub_l1_bytes_per_cycle"],
    "a2": ["launch_cached_kernels", "scalar_held_calls", "fixpipe_buffer_cycles", "vector_compaction_cycles"],
    "950": [
        "peer_bytes_per_cycle",
        "scale_bytes_per_cycle",
        "l0c_l1_bytes_per_cycle",
        "vector_start_cycles",
        "vector_short_mask_cycles",
        "nd2nz_row_cycles",
        "nd2nz_shift_cycles",
        "nd2nz_l2_cost",
        "l2_conflict_pitch_bytes",
        "l2_conflict_cost",
    ],
}

# Each of these once stood for mechanisms that now have figures of their own, which are given with their units.
_SPLIT_OFF = {
    "launch_framework_us": {"scalar_start_cycles": "cycles", "scalar_start_misses": "lines"},
    "scalar_queue_cycles": {"scalar_reload_cycles": "cycles"},
    "mte1_cycles": {"l1_conflict_share": "extra share of a load"},
    "dram_write_cost": {"dram_turnaround_cost": "more for each byte written back among reads"},
    "dram_gb_per_s": {"dram_burst_share": "of the first line of each burst"},
}


def split_off(calibrated: Collection[str], stated: Collection[str] = ()) -> dict[str, Figure]:
    """Zeros for the figures that the `calibrated` ones stood for, so that nothing is charged twice."""
    return {
        key: Figure(0.0, unit, "derived", COUNTED_ELSEWHERE)
        for whole in calibrated
        for key, unit in _SPLIT_OFF.get(whole, {}).items()
        if key not in stated
    }
