"""The base of the stages in which the cube multiplies and the vector cores apply the gates."""

from collections.abc import Mapping

from .config import Config
from .cube import Cube
from .stage import Stage
from .tasks import Strides
from .vector import Vector


class MixedStage(Stage):
    def __init__(self, config: Config, strides: Mapping[str, Strides]) -> None:
        super().__init__(config, strides)
        if self.on_cube:
            self.cube = Cube(config)
        if self.on_vector:
            self.vector = Vector(config)
