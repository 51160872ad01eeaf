"""The public ways to run something, and the Result that they return."""

from ascsim.api.device import Device, launch, set_default_chip
from ascsim.api.result import Result
from ascsim.api.scenarios import run
from ascsim.runs.running import plan

__all__ = ["Device", "Result", "launch", "plan", "run", "set_default_chip"]
