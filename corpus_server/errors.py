class AskmeError(Exception):
    """A fault that the owner can mend. Its message is one line that names the cause."""


class ConflictError(AskmeError):
    """What was asked for is no longer possible."""


class FullError(ConflictError):
    """A conversation can take no more of this, and a new one can."""
