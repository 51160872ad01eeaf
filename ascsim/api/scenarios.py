"""Running a scenario."""

from ascsim.api.result import Result, as_result
from ascsim.engine.simulate import EngineChoice
from ascsim.recorder.request import MAX_INSTRUCTIONS
from ascsim.runs import stages
from ascsim.runs.stages import AnyScenario, Checks, Options


def run(
    scenario: AnyScenario,
    verify: bool = False,
    *,
    checks: Checks | None = None,
    seed: int = 0,
    max_instructions: int = MAX_INSTRUCTIONS,
    engine: EngineChoice = "auto",
) -> Result:
    """Simulate a scenario. `verify` also computes values from `seed`, compares them, and runs all checks."""
    options = Options.of(checks or ("all" if verify else "cheap"), engine, max_instructions)
    return as_result(stages.run(scenario, options, verify=verify, seed=seed))
