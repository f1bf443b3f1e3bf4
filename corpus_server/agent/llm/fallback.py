"""Why a model's answer was not used."""

from msgspec import Struct

from corpus_server.agent.llm.budget import BudgetSpentError
from corpus_server.agent.llm.loop import UnsupportedError, WithdrawnError
from corpus_server.agent.llm.providers.failures import ModelError, StatusError


class Fallback(Struct, frozen=True):
    reason: str  # a code, for the visitor's page
    cause: str  # in words, for the owner's log


def fallback_for(error: Exception, seconds: float) -> Fallback:
    """Return what an error means. `seconds` is the time that the model had."""
    match error:
        case WithdrawnError():
            return Fallback("changed", "a note was hidden during the turn")
        case BudgetSpentError():
            return Fallback("budget", str(error))
        case UnsupportedError():
            return Fallback("unsupported", f"the model's answer failed the check ({error})")
        case TimeoutError():
            return Fallback("provider", f"the model did not finish within {seconds:g} s")
        case ModelError():
            return Fallback("provider", str(error))
    return Fallback("provider", f"the connection or its reply failed: {type(error).__name__}: {error!s:.200}")


def fallback_for_own_key(error: Exception) -> Fallback:
    """Return what an error of a visitor's own provider means, without its words, which may repeat their key."""
    if isinstance(error, StatusError) and error.is_the_callers:
        return Fallback("own_key", "a visitor's own key did not work")
    return Fallback("own_provider", "a visitor's own provider failed")
