"""A user's own kernel in Ascend C."""

from ascsim.workloads.ascendc.host import check_verifiable, expected, launch
from ascsim.workloads.ascendc.problem import KernelMapping, KernelProblem, with_folder
from ascsim.workloads.contract import Workload

WORKLOADS = {
    "ascendc": Workload(
        "ascendc",
        KernelProblem,
        launch,
        mapping=KernelMapping,
        reference=expected,
        inputs=check_verifiable,
        read=with_folder,
    )
}
