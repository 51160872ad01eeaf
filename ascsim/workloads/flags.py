"""Making one pipe wait for another, at once."""

from ascsim import lang as asc


def hand_over(event: asc.HardEvent, event_id: int = 0) -> None:
    """From here on, the event's second pipe follows all that its first was given."""
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


def hand_over_in_pipe(event: asc.HardEvent) -> None:
    """The same, with an id that no queue of the TPipe holds."""
    hand_over(event, asc.get_tpipe_ptr().fetch_event_id(event))
