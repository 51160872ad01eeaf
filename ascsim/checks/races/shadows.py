"""The detector's loop: each access is held against the last ones to the same atoms."""

from ascsim.checks.races.ordering import catch_up, knows, synchronise
from ascsim.checks.races.state import ISSUE, LANES, NOBODY, Access, Action, Detector, Order, Row, Shadow, Shadows, Touch


def detect(detector: Detector, first: int, last: int) -> int:
    """Go through some of the rows, and return where it stopped. That is early if the clashes need reading out."""
    rows, actions, order, wiring, shadows = detector
    for position in range(first, last):
        if 2 * shadows.clashes[0].next >= len(shadows.clashes):
            return position
        at = rows[position]
        action = actions[at.number]
        catch_up(order, at.core * LANES + action.pipe, at.row)
        if action.lane == NOBODY:
            synchronise(order, wiring, at, action)
        else:
            _take_seat(shadows, at.core)
            for touch in range(action.first_touch, action.last_touch):
                _touch(shadows, order, at, action, shadows.touches[touch])
    return last


def _take_seat(shadows: Shadows, core: int) -> None:
    """A core of a later wave has nothing to do with what the one before left on the chip."""
    seat = shadows.seats[core]
    if shadows.sitting[seat] != core:
        shadows.sitting[seat], first = core, len(shadows.atom_bytes) + (seat - 1) * shadows.chip_atoms
        for place in range(first, first + shadows.chip_atoms):
            shadow, accesses = shadows.shadows[place], shadows.accesses
            shadow.write, shadow.reads = _give_back(accesses, shadow.write), _give_back(accesses, shadow.reads)


def _touch(shadows: Shadows, order: Order, at: Row, action: Action, touch: Touch) -> None:
    owner = int(at.core)
    if touch.peer != NOBODY:
        owner += touch.peer - owner % shadows.block_size
        _take_seat(shadows, owner)
    first, last, shift = touch.first_atom, touch.last_atom, shadows.seats[owner] * shadows.chip_atoms
    if touch.in_gm:
        shift, is_span = 0, at.code < 0
        first, last = (shadows.span_bounds[~at.code], shadows.span_bounds[~at.code + 1]) if is_span else (NOBODY, 0)
    touch.settled = NOBODY
    for place in range(first, last):
        atom = at.code if place == NOBODY else shadows.listed[place]
        shadow = shadows.shadows[atom + shift]
        if touch.needs_writer and not (shadow.write or shadow.atomics):
            _note(shadows, at, touch, atom, NOBODY, NOBODY, NOBODY)
        _compare(shadows, order, at, action, touch, atom, shadow.write)
        _compare(shadows, order, at, action, touch, atom, shadow.atomics)
        if touch.writes:
            _compare(shadows, order, at, action, touch, atom, shadow.reads)
        _remember(shadows.accesses, shadow, at, action, touch)


def _compare(shadows: Shadows, order: Order, at: Row, action: Action, touch: Touch, atom: int, entry: int) -> None:
    """With each access in a list. Neighbouring atoms mostly have the same ones, so the last verdict is kept."""
    while entry:
        rival = shadows.accesses[entry]
        name = int(rival.lane) << 32 | int(rival.row)
        if name != touch.settled and not (rival.row == at.row and rival.lane == at.core * LANES + action.lane):
            is_ordered = _is_ordered(order, rival, at, action)
            if is_ordered or not _note(shadows, at, touch, atom, rival.number, rival.lane // LANES, rival.row):
                touch.settled = name
        entry = rival.next


def _is_ordered(order: Order, rival: Access, at: Row, action: Action) -> bool:
    scalar = at.core * LANES
    if rival.lane == scalar + ISSUE and rival.row < at.row:
        return True  # a scalar read is over before anything after it is issued
    return knows(order, scalar + action.pipe, rival.lane, rival.row)


def _note(shadows: Shadows, at: Row, touch: Touch, atom: int, number: int, core: int, row: int) -> bool:
    """A loop would repeat a clash without end, so only the first of its kind is kept. Returns whether this is it."""
    clashes, entry = shadows.clashes, touch.clashes
    kind = _kind(at.core, at.row, core, row)
    while entry:
        old = clashes[entry]
        if old.rival_number == number and _kind(old.this_core, old.this_row, old.rival_core, old.rival_row) == kind:
            break
        entry = old.next
    if not entry:
        entry = clashes[0].next = clashes[0].next + 1
        new = clashes[entry]
        new.touch, new.this_core, new.this_row, new.last_atom = touch.number, at.core, at.row, NOBODY
        new.rival_number, new.rival_core, new.rival_row = number, core, row
        new.next, touch.clashes = touch.clashes, entry
    clash = clashes[entry]
    is_first = (clash.this_core, clash.this_row, clash.rival_core, clash.rival_row) == (at.core, at.row, core, row)
    if is_first and clash.last_atom != atom:
        clash.nbytes, clash.last_atom = clash.nbytes + shadows.atom_bytes[atom], atom
    return is_first


def _kind(core: int, row: int, rival_core: int, rival_row: int) -> int:
    """Whether two accesses are on one core, and which is the first in the program."""
    return 2 + int(rival_row < row) if rival_core == core else int(rival_core < core)


def _remember(accesses: list[Access], shadow: Shadow, at: Row, action: Action, touch: Touch) -> None:
    if not touch.writes:
        shadow.reads = _put(accesses, shadow.reads, at, action)
    elif action.is_atomic and touch.in_gm:  # these do not order each other, so none replaces another
        shadow.atomics = _put(accesses, shadow.atomics, at, action)
    else:
        shadow.reads, shadow.atomics = _give_back(accesses, shadow.reads), _give_back(accesses, shadow.atomics)
        shadow.write = shadow.write if shadow.write else _spare(accesses)
        _fill(accesses[shadow.write], at, action)


def _put(accesses: list[Access], first: int, at: Row, action: Action) -> int:
    """Into a list, in place of the same lane's entry or else at the end. Returns the list."""
    lane, entry, previous = at.core * LANES + action.lane, first, 0
    while entry and accesses[entry].lane != lane:
        previous, entry = entry, accesses[entry].next
    if not entry:
        entry = _spare(accesses)
        if previous:
            accesses[previous].next = entry
    _fill(accesses[entry], at, action)
    return first if first else entry


def _fill(access: Access, at: Row, action: Action) -> None:
    access.lane, access.row, access.number = at.core * LANES + action.lane, at.row, at.number


def _spare(accesses: list[Access]) -> int:
    entry = accesses[0].next
    if entry:
        accesses[0].next, accesses[entry].next = accesses[entry].next, 0
        return entry
    accesses[0].row += 1
    return accesses[0].row


def _give_back(accesses: list[Access], entry: int) -> int:
    """A whole list. Returns the empty one."""
    while entry:
        following = accesses[entry].next
        accesses[entry].next, accesses[0].next = accesses[0].next, entry
        entry = following
    return 0
