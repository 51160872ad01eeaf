"""The words that an option takes. They lie here so that a command can list them without importing NumPy."""

from typing import Literal

L2State = Literal["cold", "warm", "dirty", "model"]
EngineChoice = Literal["auto", "simpy", "compiled"]
Checks = Literal["cheap", "all"]
