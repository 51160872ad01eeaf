"""A user's own registry operator."""

from ascsim.workloads.ascendc.problem import with_folder
from ascsim.workloads.ascendc.references import check_verifiable
from ascsim.workloads.contract import Workload
from ascsim.workloads.operator.host import expected, launch
from ascsim.workloads.operator.problem import OperatorMapping, OperatorProblem

WORKLOADS = {
    "operator": Workload(
        "operator",
        OperatorProblem,
        launch,
        mapping=OperatorMapping,
        reference=expected,
        inputs=check_verifiable,
        read=with_folder,
    )
}
