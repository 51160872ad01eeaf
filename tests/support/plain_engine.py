"""The engine without its tricks: a SimPy process per pipe, and events for every instruction. None runs ahead."""

from collections import defaultdict
from math import inf

import numpy as np
import simpy

from ascsim.engine.memory import Cache, MemorySystem, Port
from ascsim.engine.steps import scalar_misses
from ascsim.engine.transfers import map_transfers
from ascsim.hardware.costs import instruction_cost, scalar_miss_cycles
from ascsim.program.crosscore import Switchboard
from ascsim.program.instruction import CrossFlag, Kind, Pipe
from ascsim.program.program import PIPES


class PlainEngine:
    def __init__(self, program, chip):
        self.program, self.chip, self.env = program, chip, simpy.Environment(0.0)
        transfers = map_transfers(program, chip)
        self.memory = MemorySystem(self.env, chip, transfers, transfers.costs(program, chip), Cache(chip))
        self.costs = [instruction_cost(instruction, chip) for instruction in program.instructions]
        self.flags, self.board = defaultdict(lambda: simpy.Store(self.env)), Switchboard(program.cores)
        self.start = [np.full(len(core.ids), inf) for core in program.cores]
        self.end = [np.full(len(core.ids), inf) for core in program.cores]
        self.runs = []
        for index in range(len(program.cores)):
            self.runs.append(self.env.process(self.core(index)))
        self.env.run()

    def core(self, index):
        env, core = self.env, self.program.cores[index]
        if core.follows is not None:
            yield self.runs[core.follows]
        queues = {pipe: simpy.Store(env) for pipe in PIPES[core.kind][1:]}
        places = {pipe: simpy.Container(env, init=self.chip.queue_depth) for pipe in queues}
        pipes = [env.process(self.pipe(index, pipe, queues[pipe], places[pipe])) for pipe in queues]
        misses = set(scalar_misses(self.program, index).tolist())
        for row, number in enumerate(core.ids.tolist()):
            instruction, cost, began = self.program.instructions[number], self.costs[number], env.now
            yield env.timeout(cost.issue + (row in misses) * scalar_miss_cycles(self.program, self.chip))
            if instruction.pipe != Pipe.S:
                yield places[instruction.pipe].get(1)
                queues[instruction.pipe].put((row, instruction, cost))
                continue
            if instruction.kind == Kind.WAIT:
                yield self.flags[index, instruction.flag].get()
            elif instruction.kind == Kind.SET:
                env.process(self.raise_flag(index, instruction.flag, cost.latency))
            self.start[index][row] = began if instruction.kind == Kind.SCALAR else env.now
            self.end[index][row] = env.now + cost.latency
        for queue in queues.values():
            queue.put(None)
        yield env.all_of(pipes)

    def pipe(self, index, pipe, queue, places):
        env, visible, arrived = self.env, 0.0, simpy.Store(self.env)
        port = Port(self.memory, index, pipe, lambda: arrived.put(None))
        while item := (yield queue.get()):
            row, instruction, (_, occupancy, latency) = item
            if instruction.kind == Kind.WAIT:
                yield self.flags[index, instruction.flag].get()
            elif instruction.kind == Kind.BARRIER:
                yield env.timeout(max(0, visible - env.now))
            places.put(1)
            self.start[index][row] = end = env.now
            if instruction.kind == Kind.TRANSFER:
                port.start(env.now)
                yield arrived.get()
                occupancy, latency = port.release - env.now, port.latency
            if instruction.is_work:
                end = env.now + occupancy + latency
                visible = max(visible, end)
            elif instruction.kind == Kind.SET:
                end = (env.now if instruction.fires_early else max(env.now, visible)) + latency
                env.process(self.raise_flag(index, instruction.flag, end - env.now))
            self.end[index][row] = end
            yield env.timeout(occupancy)
        yield env.timeout(max(0, visible - env.now))

    def raise_flag(self, index, flag, delay):
        yield self.env.timeout(delay)
        if isinstance(flag, CrossFlag):
            for (target, counter), _ in self.board.set(index, flag, None):
                self.flags[target, CrossFlag(counter)].put(None)
        else:
            self.flags[index, flag].put(None)
