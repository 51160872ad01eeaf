"""The detector's loop: each access is held against the last ones to the same atoms."""

from ascsim.checks.races.ordering import catch_up, knows, synchronise
from ascsim.checks.races.state import ISSUE, LANES, NOBODY, Access, Action, Detector, Order, Row, Shadow, Shadows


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
                _touch(shadows, order, at, action, touch)
    return last


def _take_seat(shadows: Shadows, core: int) -> None:
    """A core of a later wave has nothing to do with what the one before left on the chip."""
    seat = shadows.seats[core]
    if shadows.sitting[seat] != core:
        shadows.sitting[seat], first = core, len(shadows.atom_bytes) + (seat - 1) * shadows.chip_atoms
        for place in range(first, first + shadows.chip_atoms):
            _forget(shadows.accesses, shadows.shadows[place])


def _touch(shadows: Shadows, order: Order, at: Row, action: Action, number: int) -> None:
    touch = shadows.touches[number]
    first, last, shift = touch.first_atom, touch.last_atom, shadows.seats[at.core] * shadows.chip_atoms
    if touch.in_gm:
        shift, is_span = 0, at.code < 0
        first, last = (shadows.span_bounds[~at.code], shadows.span_bounds[~at.code + 1]) if is_span else (NOBODY, 0)
    for place in range(first, last):
        atom = at.code if place == NOBODY else shadows.listed[place]
        _compare(shadows, order, at, action, number, atom, shadows.shadows[atom + shift])
        _remember(shadows.accesses, shadows.shadows[atom + shift], at, action, touch.writes, touch.in_gm)


def _compare(shadows: Shadows, order: Order, at: Row, action: Action, touch: int, atom: int, shadow: Shadow) -> None:
    if shadows.touches[touch].needs_writer and not (shadow.write or shadow.atomics):
        _note(shadows, at, touch, atom, NOBODY, NOBODY, NOBODY)
    lists = shadow.write, shadow.atomics, shadow.reads
    for which in range(3 if shadows.touches[touch].writes else 2):
        entry = lists[which]
        while entry:
            rival = shadows.accesses[entry]
            if not _is_ordered(order, rival, at, action):
                _note(shadows, at, touch, atom, rival.number, rival.lane // LANES, rival.row)
            entry = rival.next


def _is_ordered(order: Order, rival: Access, at: Row, action: Action) -> bool:
    scalar = at.core * LANES
    if rival.lane == scalar + action.lane and rival.row == at.row:
        return True
    if rival.lane == scalar + ISSUE and rival.row < at.row:
        return True  # a scalar read is over before anything after it is issued
    return knows(order, scalar + action.pipe, rival.lane, rival.row)


def _note(shadows: Shadows, at: Row, touch: int, atom: int, number: int, core: int, row: int) -> None:
    """A loop would repeat a clash without end, so only the first of its kind is kept."""
    clashes, entry = shadows.clashes, shadows.touches[touch].clashes
    kind = _kind(at.core, at.row, core, row)
    while entry:
        old = clashes[entry]
        if old.rival_number == number and _kind(old.this_core, old.this_row, old.rival_core, old.rival_row) == kind:
            break
        entry = old.next
    if not entry:
        entry = clashes[0].next = clashes[0].next + 1
        new = clashes[entry]
        new.touch, new.this_core, new.this_row, new.last_atom = touch, at.core, at.row, NOBODY
        new.rival_number, new.rival_core, new.rival_row = number, core, row
        new.next, shadows.touches[touch].clashes = shadows.touches[touch].clashes, entry
    clash = clashes[entry]
    is_first = clash.this_core == at.core and clash.this_row == at.row
    if is_first and clash.rival_core == core and clash.rival_row == row and clash.last_atom != atom:
        clash.nbytes, clash.last_atom = clash.nbytes + shadows.atom_bytes[atom], atom


def _kind(core: int, row: int, rival_core: int, rival_row: int) -> int:
    """Whether two accesses are on one core, and which is the first in the program."""
    return 2 + int(rival_row < row) if rival_core == core else int(rival_core < core)


def _remember(accesses: list[Access], shadow: Shadow, at: Row, action: Action, writes: bool, in_gm: bool) -> None:
    if not writes:
        shadow.reads = _put(accesses, shadow.reads, at, action)
    elif action.is_atomic and in_gm:  # these do not order each other, so none replaces another
        shadow.atomics = _put(accesses, shadow.atomics, at, action)
    else:
        _forget(accesses, shadow)
        shadow.write = _put(accesses, 0, at, action)


def _put(accesses: list[Access], first: int, at: Row, action: Action) -> int:
    """Into a list, in place of the same lane's entry or else at the end. Returns the list."""
    lane, entry, previous = at.core * LANES + action.lane, first, 0
    while entry and accesses[entry].lane != lane:
        previous, entry = entry, accesses[entry].next
    if not entry:
        entry = _spare(accesses)
        if previous:
            accesses[previous].next = entry
    accesses[entry].lane, accesses[entry].row, accesses[entry].number = lane, at.row, at.number
    return first if first else entry


def _spare(accesses: list[Access]) -> int:
    entry = accesses[0].next
    if entry:
        accesses[0].next, accesses[entry].next = accesses[entry].next, 0
        return entry
    accesses[0].row += 1
    return accesses[0].row


def _forget(accesses: list[Access], shadow: Shadow) -> None:
    for entry in (shadow.write, shadow.reads, shadow.atomics):
        while entry:
            following = accesses[entry].next
            accesses[entry].next, accesses[0].next = accesses[0].next, entry
            entry = following
    shadow.write = shadow.reads = shadow.atomics = 0
