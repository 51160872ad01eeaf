"""A marked and an unmarked kernel are the same program. Bodies print when they run, which replay takes no notice of."""

import itertools
import random
from collections import deque
from dataclasses import asdict, dataclass
from enum import Enum
from functools import cached_property, lru_cache, partial
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.lang import replay
from ascsim.workloads.rgdr.a2 import A2
from tests.support import P, floats, grouped, matmul, rgdr, scenario, ub

COUNT = 8


def listing(program):
    """Each core's instructions, by what they touch, and its offsets."""

    def entry(instruction):
        operands = [(o.buffer.name, o.address, o.pattern) for o, _ in instruction.accesses]
        return instruction.op.name, instruction.flag, instruction.bypass, instruction.site.line, operands

    return [([entry(program.instructions[i]) for i in core.ids], core.offsets.tolist()) for core in program.cores]


def recorded(kernel, *more, blocks=2):
    return listing(ascsim.launch(kernel, floats(1 << 16), *more, block_dim=blocks, checks="cheap").plan.program)


def assert_mark_changes_nothing(build, *more):
    assert recorded(build(asc.replayable), *more) == recorded(build(lambda body: body), *more)


def load(source, count):
    asc.data_copy(ub(0, 1024), source, count)


def test_a_replayed_body_follows_its_tensor(capsys):
    @asc.replayable
    def body(source):
        print("ran")
        load(source[8], 64)

    def kernel(x):
        for tile in range(5):
            body(asc.GlobalTensor(x)[100 * tile])

    assert recorded(kernel, blocks=1)[0][1] == [32, 432, 832, 1232, 1632]
    assert capsys.readouterr().out.split() == ["ran"]


@pytest.mark.parametrize("base", [object, asc.SameOnAllCores])
def test_one_cores_recording_serves_the_others_unless_it_asks_who_it_is(base, capsys):
    class Body(base):
        @asc.replayable
        def common(self):
            print("common")
            asc.duplicate(ub(0, 64), 0, 64)

        @asc.replayable
        def own(self):
            asc.duplicate(ub(256, 640), 0, 64 * (1 + asc.get_block_idx()))

        @asc.replayable
        def both(self):
            self.common()
            self.own()

    def kernel(timing_only):
        Body().own()
        Body().both()

    program = ascsim.launch(kernel, floats(8), block_dim=3, auto_sync=False).plan.program
    repeats = [[program.instructions[i].lanes.repeats for i in core.ids] for core in program.cores]
    assert repeats == [[1, 1, 1], [2, 1, 2], [3, 1, 3]]
    assert capsys.readouterr().out.split() == ["common"]
    assert [len(core.buffers) for core in program.cores] == [2, 2, 2]


@pytest.mark.parametrize("by_keyword", [False, True])
def test_replay_changes_nothing_for_a_tail_tile_or_a_cores_own_tensor(by_keyword):
    class Body:
        @asc.replayable
        def tile(self, source):
            load(source, min(256, source.get_size()))

        @asc.replayable
        def head(self):
            load(self.own, 8)

    def kernel(x):
        body = Body()
        body.own = asc.GlobalTensor()
        body.own.set_global_buffer(x + 600 * asc.get_block_idx(), 600)
        body.head()
        for start in range(0, 600, 256):
            body.tile(source=body.own[start:]) if by_keyword else body.tile(body.own[start:])

    program = ascsim.launch(kernel, floats(1200), block_dim=2, checks="cheap").plan.program
    sizes = [program.instructions[i].gm.pattern.nbytes for core in program.cores for i in core.ids]
    assert (sizes, program.cores[1].offsets.tolist()) == ([32, 1024, 1024, 352] * 2, [2400, 2400, 3424, 4448])


class Holder:
    count = 8

    @property
    def through_property(self):
        return self.count

    def __call__(self):
        return self.count

    def __getitem__(self, _):
        return self.count


class Heir(Holder):
    def __call__(self):
        return super().__call__()


@dataclass(slots=True)
class Slotted:
    count: int = 8


class Scaled(NamedTuple):
    factor: int

    def count(self):
        return self.factor * COUNT


class Size(Enum):
    ONE = 1

    def count(self):
        return COUNT


@lru_cache
def cached_reader():
    return COUNT


def in_closure():
    count = 8

    def put(_, value):
        nonlocal count
        count = value

    return None, put, lambda _: count


def set_global(_, value):
    global COUNT
    COUNT = value
    cached_reader.cache_clear()


def set_field(holder, value):
    holder.count = value


def set_item(holder, value):
    holder[0] = value


def refill(holder, value):
    holder.clear()
    holder.add(value)


# Each gives a place for a number, how to put it there, and how a body reads it.
PLACES = {
    "field": lambda: (Holder(), set_field, lambda held: held.count),
    "property": lambda: (Holder(), set_field, lambda held: held.through_property),
    "special method": lambda: (Holder(), set_field, lambda held: held[0]),
    "inherited method": lambda: (Heir(), set_field, lambda held: held()),
    "computed name": lambda: (Holder(), set_field, lambda held: getattr(held, "".join(["cou", "nt"]))),
    "asdict": lambda: (Slotted(), set_field, lambda held: max(asdict(held).values())),
    "slot": lambda: (Slotted(), set_field, lambda held: held.count),
    "class": lambda: (type("Made", (), {})(), lambda held, n: set_field(type(held), n), lambda held: held.count),
    "namespace": lambda: (SimpleNamespace(), set_field, lambda held: held.count),
    "function": lambda: (lambda: None, set_field, lambda held: held.count),
    "list": lambda: ([0], set_item, lambda held: held[0]),
    "grown list": lambda: ([], list.append, lambda held: held[-1]),
    "deque": lambda: (deque(maxlen=1), deque.append, lambda held: held[0]),
    "dict": lambda: ({}, set_item, lambda held: held[0]),
    "set": lambda: (set(), refill, max),
    "array": lambda: (np.zeros(3, int), set_item, lambda held: held[0]),
    "large array": lambda: (np.zeros(1 << 16, int), set_item, lambda held: held[0]),
    "long list": lambda: ([0] * 3000, set_item, lambda held: held[0]),
    "list in a tuple": lambda: (([0],), lambda held, n: set_item(held[0], n), lambda held: held[0][0]),
    "parameters": lambda: (asc.MmadParams(), lambda held, n: setattr(held, "k", n), lambda held: held.values()[2]),
    "partial": lambda: (partial(int), lambda held, n: held.keywords.update(n=n), lambda held: held.keywords["n"]),
    "class of an object": lambda: (
        Holder(),
        lambda held, n: setattr(held, "__class__", type("Made", (Holder,), {"count": n})),
        lambda held: held.count,
    ),
    "enum": lambda: (Enum("Made", "ONE").ONE, set_field, lambda held: held.count),
    "closure": in_closure,
    "global": lambda: (None, set_global, lambda _: COUNT),
    "global behind a cache": lambda: (None, set_global, lambda _: cached_reader()),
    "global of a tuple's method": lambda: (Scaled(1), set_global, lambda held: held.count()),
    "global of an enum's method": lambda: (Size.ONE, set_global, lambda held: held.count()),
}

steps = st.lists(st.tuples(st.sampled_from([8, 16, 64]), st.booleans()), min_size=2, max_size=8)


@pytest.mark.parametrize("place", PLACES)
@settings(max_examples=12)
@given(
    by_core=st.tuples(steps, steps), given_as=st.sampled_from(["argument", "keyword", "field"]), nested=st.booleans()
)
def test_a_marked_and_an_unmarked_kernel_agree(place, by_core, given_as, nested):
    """The number changes from core to core and from call to call, in the loop or in the body."""

    def build(mark):
        class Mover:
            @mark
            def move(self, source, then, held=None):
                held = self.held if given_as == "field" else held
                load(source, self.get(held))
                if then:
                    self.put(held, then)

            @mark
            def twice(self, source, then, *held, **named):
                for half in (0, 64):
                    self.move(source[half], then, *held, **named)

        def kernel(x):
            mover = Mover()
            held, mover.put, mover.get = PLACES[place]()
            mover.held = held if given_as == "field" else None
            mover.put(held, 8)
            args, named = [held] * (given_as == "argument"), {"held": held} if given_as == "keyword" else {}
            for tile, (count, in_body) in enumerate(by_core[asc.get_block_idx()] * 2):
                if not in_body:
                    mover.put(held, count)
                source = asc.GlobalTensor(x)[128 * tile]
                (mover.twice if nested else mover.move)(source, count * in_body, *args, **named)

        return kernel

    assert_mark_changes_nothing(build)


@pytest.mark.parametrize(
    ("start", "draw"),
    [
        (lambda: itertools.count(1), next),
        (lambda: (n for n in range(1, 9)), next),
        (lambda: random.Random(1), lambda rng: rng.randint(1, 9)),
        (lambda: random.seed(1), lambda _: random.randint(1, 9)),
        (lambda: np.random.seed(1), lambda _: np.random.randint(1, 9)),
        (lambda: np.random.default_rng(1), lambda rng: rng.integers(1, 9)),
        (lambda: list(range(1, 9)), list.pop),
    ],
)
def test_a_body_that_draws_from_something_is_run_each_time(start, draw):
    def build(mark):
        body = mark(lambda source, state: load(source, 8 * draw(state)))

        def kernel(x):
            state = start()
            for _ in range(6):
                body(asc.GlobalTensor(x), state)

        return kernel

    assert_mark_changes_nothing(build)


def moved_field(mark, x):
    held = asc.GlobalTensor()
    body = mark(lambda: load(held, 8))
    for tile in range(4):
        held.set_global_buffer(x + 64 * tile)
        body()


def hinted_argument(mark, x):
    body = mark(lambda source: source.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE))
    for _ in range(3):
        body(source := asc.GlobalTensor(x))
        load(source, 8)


def kept_argument(mark, x):
    held = Holder()
    body = mark(lambda source: setattr(held, "source", source))
    for tile in range(4):
        body(asc.GlobalTensor(x)[64 * tile])
        load(held.source, 8)


def returned_containers(mark, x):
    body = mark(lambda source: ({"next": source[8]}, [8]))
    for tile in range(4):
        found, counts = body(asc.GlobalTensor(x)[64 * tile])
        counts.append(8)
        load(found["next"], sum(counts))


def captured_by_an_inner_body(mark, x):
    @mark
    def outer(source):
        mark(lambda: load(source, 8))()

    for tile in (0, 0, 1, 2):
        outer(asc.GlobalTensor(x)[64 * tile])


def same_tensor_twice(mark, x):
    body = mark(lambda one, other: load(other, 8 if other is one else 16))
    for tile in range(6):
        one = asc.GlobalTensor(x)[64 * tile]
        body(one, one if tile % 3 else one[0])


def argument_that_is_also_a_field(mark, x):
    held = asc.GlobalTensor(x)
    body = mark(lambda source: load(source, 8 if source is held else 16))
    for source in (held, held[0], held[64], held):
        body(source)


def path_by_offset(mark, x):
    body = mark(lambda source: load(source, 16 if source.offset % 512 else 8))
    for tile in range(4):
        body(asc.GlobalTensor(x)[64 * tile])


def method_swapped(mark, x):
    class Sizes:
        def size(self):
            return 8

        def large(self):
            return 64

    body = mark(lambda sizes: load(asc.GlobalTensor(x), sizes.size()))
    sizes = Sizes()
    for _ in range(3):
        body(sizes)
        Sizes.size = Sizes.large


def queue_set_up_again(mark, x):
    pipe, scratch = asc.TPipe(), asc.TBuf()
    body = mark(lambda: asc.duplicate(scratch.get(asc.float32), 0, scratch.get(asc.float32).get_size()))
    for size in (256, 512, 256):
        pipe.init_buffer(scratch, size)
        body()


def spare_ub_that_shrinks(mark, x):
    pipe = asc.TPipe()
    body = mark(lambda: asc.duplicate(asc.get_tpipe_ptr().pop_stack_buffer(asc.float32), 0, 64))
    for _ in range(3):
        pipe.init_buffer(asc.TBuf(), 256)
        body()


def queues_in_another_order(mark, x):
    pipe, queues = asc.TPipe(), [asc.TQue(P.VECIN, 1) for _ in range(2)]
    for queue in queues:
        pipe.init_buffer(queue, 1, 256)

    @mark
    def body(queue):
        queue.free_tensor(queue.alloc_tensor(asc.float32))

    body(queues[asc.get_block_idx()])


def equal_arguments_of_other_types(mark, x):
    body = mark(lambda count: load(asc.GlobalTensor(x), 8 * len(str(count))))
    for count in (1, 1.0, True, (1,), Scaled(1)):
        body(count)


@pytest.mark.parametrize(
    "case",
    [
        moved_field,
        hinted_argument,
        kept_argument,
        returned_containers,
        captured_by_an_inner_body,
        same_tensor_twice,
        argument_that_is_also_a_field,
        path_by_offset,
        method_swapped,
        queue_set_up_again,
        spare_ub_that_shrinks,
        queues_in_another_order,
        equal_arguments_of_other_types,
    ],
)
def test_the_languages_own_objects_are_watched_too(case):
    assert_mark_changes_nothing(lambda mark: lambda x: case(mark, x))


def test_an_index_that_the_kernel_has_overwritten_is_not_read_from_a_recording():
    body = asc.replayable(lambda indices: indices.get_value(0))

    def kernel(x, indices):
        indices = asc.GlobalTensor(indices)
        for _ in range(2):
            load(asc.GlobalTensor(x), body(indices))
            indices.set_value(0, 16)

    with pytest.raises(ascsim.KernelError, match="never computed it"):
        recorded(kernel, np.array([8], np.int32), blocks=1)


def test_state_that_a_body_does_not_name_or_that_comes_round_again_costs_no_replay(capsys):
    class Mover:
        @cached_property
        def count(self):
            return 64

        @asc.replayable
        def move(self, source):
            print(self.turn)
            load(source, self.count + 8 * self.turn)

    def kernel(x):
        mover = Mover()
        for mover.tiles in range(50):
            mover.turn = mover.tiles % 2
            mover.move(asc.GlobalTensor(x)[64 * mover.tiles])

    recorded(kernel, blocks=1)
    assert capsys.readouterr().out.split() == ["0", "1", "0"]  # the first call fills the cache


def test_an_edit_that_reads_a_field_in_an_inherited_body_is_timed_as_it_is_verified(monkeypatch):
    load_gates, update = A2.load_gates, A2.update

    def remember_length(self, first, length):
        self.first = first
        load_gates(self, first, length)

    def work_more(self, *args):
        asc.scalar_ops(100 * self.first)
        update(self, *args)

    monkeypatch.setattr(A2, "load_gates", remember_length)
    monkeypatch.setattr(A2, "update", work_more)
    table = rgdr(mapping={"cores": 2}, seq_lens=[2] * 6)
    assert ascsim.run(table).duration_us == ascsim.run(table, verify=True).duration_us


@pytest.mark.parametrize(
    "table",
    [
        rgdr(seq_lens=[2] * 64, nv=8),
        rgdr("310P3", seq_lens=[2] * 64, nv=8),
        matmul(m=2048, n=2048, k=2048),
        grouped(group_list=[900] * 8, n=2048, dtype="int8", dequant="per_token"),
        grouped(group_list=[400] * 8, n=2048, k=64, dtype="int8", activation="swiglu", out_dtype="int8"),
        scenario("rms_norm", "910B1", rows=8192, cols=4096, dtype="fp16"),
        scenario("elementwise", "910B1", op="add", shape=[1 << 26], dtype="fp16"),
        scenario("copy", "910B1", shape=[16384, 8192], dtype="fp16"),
    ],
)
def test_the_built_in_kernels_are_mostly_replayed(table, monkeypatch):
    rows, original = [], replay._replay
    monkeypatch.setattr(replay, "_replay", lambda *args: (rows.append(len(args[1].ids)), original(*args))[1])
    total = ascsim.plan(table).program.counts.sum()
    assert sum(rows) > 0.6 * total
