"""What a visitor enters on a card, checked."""

import math
from collections.abc import Mapping

from corpus_server.actions.inbox import Values
from corpus_server.errors import AskmeError
from corpus_server.settings import Connection, FieldKind

MAX_TEXT_CHARACTERS = 1000
_EXACT_BELOW = 2**53  # a JSON reader can hold smaller whole numbers exactly


def checked_address(text: str) -> str:
    import email_validator

    try:
        checked = email_validator.validate_email(text.strip(), test_environment=True, allow_smtputf8=False)
    except email_validator.EmailNotValidError as error:
        raise AskmeError(f"That email address won't work. {error}") from error
    if "=?" in text:  # a mail header would decode it into another address
        raise AskmeError("That email address won't work. It must not contain =?.")
    return str(checked.ascii_email)


def checked_values(connection: Connection, given: Mapping[str, object]) -> Values:
    """Return a checked value for every field of an action. Any other field is refused."""
    unknown = [name for name in given if name not in connection.fields]
    if unknown:
        raise AskmeError(f"There is no field {unknown[0][:40]!r}. The fields are: {', '.join(connection.fields)}.")
    return {name: checked_value(name, kind, given.get(name)) for name, kind in connection.fields.items()}


def checked_value(name: str, kind: FieldKind, given: object) -> str | int | float:
    """Return what a visitor entered as a value of its kind, or raise an error that says what is wrong."""
    text = "" if given is None else str(given).strip()
    if not text:
        raise AskmeError(f"Fill in {name}.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise AskmeError(f"{name} can have at most {MAX_TEXT_CHARACTERS:,} characters.")
    match kind:
        case "email":
            return checked_address(text)
        case "number":
            return _number(name, text)
        case tuple() if text not in kind:
            raise AskmeError(f"{name} must be one of: {', '.join(kind)}.")
    return text


def _number(name: str, text: str) -> int | float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if math.isnan(number) or abs(number) >= _EXACT_BELOW:
        raise AskmeError(f"{name} must be a number.")
    return int(number) if number.is_integer() else number
