"""What a user should know, though the work goes on. In Python it is a warning, and a command prints it as a line."""

import warnings


class Caution(UserWarning):
    """Its message is written for the user."""


def caution(message: str) -> None:
    warnings.warn_explicit(message, Caution, "ascsim", 0)  # no line of ours would mean anything to them
