"""Cost classes: which of the chip's rates and mechanisms price an instruction that has its core to itself.

An instruction takes the scalar pipe some time to *issue*. It then holds its own pipe for its *occupancy*, and its
result is visible a *latency* later.
"""

from collections.abc import Callable

from attrs import frozen

from ascsim.base.arith import ceildiv
from ascsim.hardware import transfer_costs
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import Cost, mte1_cost, ub_to_l1_cost
from ascsim.hardware.transfer_costs import TransferCost
from ascsim.hardware.vector_costs import for_lanes, vector_cost
from ascsim.program.instruction import CrossFlag, Instruction, Kind, Pipe


class CostClass:
    __slots__ = ()

    def price(self, instruction: Instruction, chip: Chip) -> Cost:
        """For a transfer this is only the issue: the rest depends on its address and on other cores."""
        raise NotImplementedError

    def price_transfer(self, instruction: Instruction, offset: int, chip: Chip) -> TransferCost:
        """What a move to or from this offset in GM asks of its own path and of the memory system."""
        raise NotImplementedError

    @property
    def rate(self) -> str | None:
        """Its key in the chip's `vector_cycles`, if it can run on V."""
        return None


@frozen
class Vector(CostClass):
    rate: str
    long_latency: bool = False
    folds: bool = False  # the library then reduces the repeats' results, in a dependent second step

    def price(self, instruction: Instruction, chip: Chip) -> Cost:
        assert instruction.lanes is not None
        lanes, rates = instruction.lanes, self.rates(instruction, chip)
        latency = chip.vector_long_latency_cycles if self.long_latency else chip.vector_latency_cycles
        extra_repeats = ceildiv(lanes.repeats, lanes.width) if self.folds else 0
        occupancy, latency = vector_cost(instruction, rates, latency, extra_repeats, chip)
        start = for_lanes(chip.vector_start_cycles.get(self.rate, (0, 0)), lanes)
        return Cost(chip.scalar_call_cycles, start + occupancy, latency)

    def rates(self, instruction: Instruction, chip: Chip) -> tuple[float, float]:
        return chip.vector_cycles[self.rate]


@frozen
class Move(CostClass):
    """A copy, priced by the path between its two memories."""

    load: transfer_costs.Load = transfer_costs.plain_load  # how it reads GM

    @property
    def rate(self) -> str:
        return "data_copy"

    def price(self, instruction: Instruction, chip: Chip) -> Cost:
        assert instruction.dst is not None
        if instruction.kind == Kind.TRANSFER:
            return Cost(chip.scalar_call_cycles, 0, 0)
        if instruction.pipe == Pipe.V:
            return Vector(self.rate).price(instruction, chip)
        if instruction.peers:
            cycles = instruction.dst.pattern.nbytes / chip.peer_bytes_per_cycle
            return Cost(chip.scalar_call_cycles, cycles, chip.mte1_latency_cycles)
        path = ub_to_l1_cost if instruction.pipe == Pipe.MTE3 else mte1_cost
        return Cost(chip.scalar_call_cycles, *path(instruction.dst, chip))

    def price_transfer(self, instruction: Instruction, offset: int, chip: Chip) -> TransferCost:
        if instruction.gm is instruction.dst:
            return transfer_costs.write_cost(instruction, offset, chip, transfer_costs.store)
        return transfer_costs.read_cost(instruction, offset, chip, self.load)


class Ordering(CostClass):
    """A flag or a barrier. A queue's calls take longer to issue, because they keep its books."""

    def price(self, instruction: Instruction, chip: Chip) -> Cost:
        issue = chip.flag_cycles if instruction.slot is None else chip.scalar_queue_cycles
        if instruction.kind == Kind.SET:
            crosses = isinstance(instruction.flag, CrossFlag)
            return Cost(issue, chip.flag_cycles, chip.cross_core_cycles if crosses else chip.flag_latency_cycles)
        return Cost(issue, 0 if instruction.kind == Kind.SCALAR else chip.flag_cycles, 0)


@frozen
class Scalar(CostClass):
    """Work that is all done by the scalar pipe."""

    cycles: Callable[[Instruction, Chip], float]

    def price(self, instruction: Instruction, chip: Chip) -> Cost:
        return Cost(self.cycles(instruction, chip), 0, 0)
