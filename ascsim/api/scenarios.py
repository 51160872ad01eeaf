"""Running a scenario."""

from ascsim.api.result import Result, SequenceResult, as_any_result
from ascsim.base.choices import Checks, EngineChoice
from ascsim.recorder.request import MAX_INSTRUCTIONS
from ascsim.runs import running
from ascsim.runs.stages import AnyScenario, Options


def run(
    scenario: AnyScenario,
    verify: bool = False,
    *,
    checks: Checks | None = None,
    seed: int = 0,
    max_instructions: int = MAX_INSTRUCTIONS,
    engine: EngineChoice = "auto",
) -> Result | SequenceResult:
    """Simulate a scenario. `verify` also computes values from `seed`, compares them, and runs all checks."""
    options = Options.of(checks or ("all" if verify else "cheap"), engine, max_instructions)
    return as_any_result(running.run(scenario, options, verify=verify, seed=seed))
