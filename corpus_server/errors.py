class AskmeError(Exception):
    """A fault that the owner can mend. Its message is one line that names the cause."""


class ConflictError(AskmeError):
    """What was asked for is no longer possible."""
