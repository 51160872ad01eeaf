"""A user's own kernel in Ascend C."""

from ascsim.workloads.ascendc.host import expected, launch
from ascsim.workloads.ascendc.problem import KernelMapping, KernelProblem, with_folder
from ascsim.workloads.ascendc.references import check_verifiable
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
