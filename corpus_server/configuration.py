"""Reading the settings. Flags come first, then `ASKME_NAME` in the environment, then `askme.toml`."""

import os
import re
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import available_timezones

import dotenv
import msgspec

from corpus_server.errors import AskmeError
from corpus_server.settings import SETTINGS_FILE, BuiltInAction, Connection, GitOrigin, MailServer, Settings
from corpus_server.toml_files import load_toml

SECRETS_FILE = "secrets.env"
_PATH_SETTINGS = ("notes", "roles", "data", "photo", "stylesheet", "busy_calendar", "models_dir")
# These name a path only if it exists in the site's folder. Otherwise they are a model's name, an address or a key.
_MAYBE_PATHS = ("semantic_model", "entailment_model", "notes_git", "git_key")


def load_secrets(site: Path) -> None:
    """Load `secrets.env` into the environment, where what is set already comes first."""
    file = site / SECRETS_FILE
    if os.access(file, os.R_OK):  # one that root alone may read is systemd's to pass on
        try:
            dotenv.load_dotenv(file, interpolate=False, encoding="utf-8-sig")
        except ValueError as error:
            raise AskmeError(f"{SECRETS_FILE}: not UTF-8 text") from error


def secrets_in(site: Path) -> dict[str, str]:
    """Return the variables of the site's `secrets.env` as it is now, or none if it cannot be read."""
    try:
        values = dotenv.dotenv_values(site / SECRETS_FILE, interpolate=False, encoding="utf-8-sig")
    except (OSError, ValueError):
        return {}
    return {name: value for name, value in values.items() if value}


def pairs_in(items: Iterable[str]) -> dict[str, str]:
    """Return the names and values of items that are written as `name=value`."""
    pairs = {}
    for item in items:
        name, _, value = item.partition("=")
        pairs[name] = value
    return pairs


def load_settings(
    flags: Mapping[str, object], environment: Mapping[str, str] = os.environ, site: Path = Path()
) -> Settings:
    """Return a site's settings, after checking that the folders and files which they name exist."""
    settings, chosen = _read(flags, environment, site)
    _check_folders(settings, chosen=chosen)
    return settings


def read_settings(site: Path) -> Settings:
    """Return the settings for a command that needs no notes."""
    settings, _ = _read({}, os.environ, site)
    return settings


def settings_in(folder: Path) -> dict[str, Any]:
    """Return what a folder's `askme.toml` says, checked."""
    return checked(SETTINGS_FILE, written_in(folder))


def _read(flags: Mapping[str, object], environment: Mapping[str, str], site: Path) -> tuple[Settings, Container[str]]:
    """Return the settings, and the names of those that the owner chose rather than left at their defaults."""
    in_file = settings_in(site)
    overrides: dict[str, Any] = {}
    for variable, given in _from_environment(environment):
        overrides |= checked(variable, given)
    overrides |= checked("A flag", {name: value for name, value in flags.items() if value is not None})
    values = in_file | overrides
    settings = msgspec.convert({"git_roles": "roles" not in values} | values, Settings, strict=False)
    _check_together(settings)
    return _with_paths_from(site, settings, overrides), values.keys()


def checked(source: str, given: dict[str, Any]) -> dict[str, Any]:
    """Return some settings unchanged if each is valid. Otherwise raise an error that names their `source`."""
    try:
        msgspec.convert(given, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise AskmeError(f"{source}: {_explained(error)}") from error
    return given


def _with_paths_from(site: Path, settings: Settings, overridden: Container[str]) -> Settings:
    """Return the settings with relative paths starting at the site's folder.

    A path from a flag or a variable is left alone, and so starts at the current folder.
    """
    existing = [name for name in _MAYBE_PATHS if os.access(site / getattr(settings, name), os.F_OK)]
    paths = {}
    for name in (*_PATH_SETTINGS, *existing):
        path = getattr(settings, name)
        if path and name not in overridden and not path.startswith("~"):
            paths[name] = str(site / path)
    return msgspec.structs.replace(settings, **paths)


def _explained(error: msgspec.ValidationError) -> str:
    """Reword msgspec's error for the owner, with the setting's choices or its description.

    In "Expected `str`, got `int` - at `$.actions[...].url`", the setting is `actions`, and its inner key is `url`.
    """
    problem, _, place = str(error).partition(" - at `$.")
    name = place.rstrip("`").partition("[")[0]
    for field in msgspec.inspect.type_info(Settings).fields:  # type: ignore[attr-defined]
        if field.name == name:
            choices = getattr(field.type.type, "values", None)
            if choices:
                return f"`{name}` must be one of {', '.join(choices)}."
            wrong = "is not in the right form" if "regex" in problem else f"is wrong ({problem})"
            inner_key = place.rstrip("`").rpartition("].")[2].partition("[")[0] if "]." in place else ""
            subject = f"`{name}`: `{inner_key}`" if inner_key else f"`{name}`"
            return f"{subject} {wrong}. {field.type.extra_json_schema['description']}"
    return str(error).replace("Object contains unknown field", "unknown setting")


def written_in(site: Path) -> dict[str, Any]:
    """Return what a folder's `askme.toml` says, unchecked. A key such as `Public-URL` becomes `public_url`."""
    try:
        written = load_toml((site / SETTINGS_FILE).read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        cause = "not UTF-8 text" if isinstance(error, UnicodeError) else error
        raise AskmeError(f"{SETTINGS_FILE}: {cause}") from error
    return {key.lower().replace("-", "_"): value for key, value in written.items()}


def _from_environment(environment: Mapping[str, str]) -> list[tuple[str, dict[str, Any]]]:
    """Return each variable that is set, with its setting.

    Lists are separated by commas, and tables are written `a=1,b=2`, or as in TOML between braces.
    """
    found = []
    for field in msgspec.structs.fields(Settings):
        variable = f"ASKME_{field.name.upper()}"
        text = environment.get(variable, "").strip()
        if text:
            items = [item.strip() for item in text.split(",")]
            value: object = text
            if isinstance(field.default, tuple):
                value = items
            elif field.default_factory is dict and text.startswith("{"):
                value = _inline_table(variable, text)
            elif field.default_factory is dict:
                value = pairs_in(items)
            elif isinstance(field.default, bool):
                value = {"on": True, "yes": True, "off": False, "no": False}.get(text.lower(), text)
            elif get_origin(get_args(field.type)[0]) is Literal:
                value = text.lower()
            found.append((variable, {field.name: value}))
    return found


def _inline_table(variable: str, text: str) -> object:
    try:
        return load_toml(f"table = {text}")["table"]
    except ValueError as error:
        raise AskmeError(f"{variable}: {error}") from error


def _check_together(settings: Settings) -> None:
    """Refuse settings that have the right type but cannot work, alone or together."""
    if urlsplit(settings.public_url).path.strip("/"):
        raise AskmeError("public_url must have no path: askme serves at the root of its host name.")
    if settings.timezone != "UTC" and settings.timezone not in available_timezones():
        raise AskmeError(f"There is no time zone {settings.timezone!r}. Write it as Europe/Stockholm.")
    for given, needed in (("smtp_url", "notify_email"), ("webhook_url", "webhook_secret")):
        if getattr(settings, given) and not getattr(settings, needed):
            raise AskmeError(f"The setting {given} needs {needed} too.")
    for name, connection in settings.actions.items():
        _check_connection(name, connection)
    for role, rules in settings.policy.items():
        unknown = rules.keys() - {*get_args(BuiltInAction), *settings.actions}
        if unknown:
            raise AskmeError(f"policy.{role}: there is no action named {min(unknown)}.")
    if settings.smtp_url:
        MailServer.at(settings.smtp_url)
    GitOrigin.of(settings)
    for day, spans in settings.hours.items():
        clocks = [(int(hour), int(minute)) for hour, minute in re.findall(r"(\d+):(\d+)", spans)]
        if any(start >= end for start, end in zip(clocks[::2], clocks[1::2], strict=True)):
            raise AskmeError(f"The hours for {day} end before they begin.")
    for origin in settings.widget_origins:
        if not re.fullmatch(r"https?://[^\s/*]+/?", origin):
            raise AskmeError(f"widget_origins: write {origin!r} as https://host, with no path.")


def _check_connection(name: str, connection: Connection) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name) or name in (*get_args(BuiltInAction), "invite"):
        raise AskmeError(f"actions.{name}: choose a name in small letters that askme does not use itself.")
    schemes = "https?" if connection.allow_private else "https"
    if not re.fullmatch(rf"{schemes}://([\w.-]+|\[[\da-fA-F:.]+])(:\d{{1,5}})?([/?][^\s#]*)?", connection.url):
        rule = "must begin with https://, or http:// with allow_private, and hold no password"
        raise AskmeError(f"actions.{name}: its url {rule}.")
    if not re.fullmatch(r"([A-Z_][A-Z0-9_]*)?", connection.secret_env):
        # The message leaves out what was written, as that may be the secret itself.
        raise AskmeError(f"actions.{name}: secret_env is the name of a variable, in capitals, and not its value.")
    fixed = connection.fields.keys() & dict(parse_qsl(urlsplit(connection.url).query)).keys()
    if fixed:
        raise AskmeError(f"actions.{name}: {min(fixed)} is both a field and a part of its url.")


def _check_folders(settings: Settings, *, chosen: Container[str]) -> None:
    if not settings.notes_git:
        _check_notes(settings, chosen=chosen)
    if "roles" in chosen and not Path(settings.roles).is_dir():
        raise AskmeError(f"There is no roles folder at {settings.roles}. Pass --roles DIR, or run `askme init DIR`.")
    for name in ("photo", "stylesheet"):
        file = getattr(settings, name)
        if file and not Path(file).is_file():
            raise AskmeError(f"The {name} {file} does not exist. Put the file there, or take that setting out.")


def _check_notes(settings: Settings, *, chosen: Container[str]) -> None:
    """Require a notes folder. The data folder may lie in it only by the owner's choice, and under a dot folder."""
    if not Path(settings.notes).is_dir():
        raise AskmeError(
            f"There is no notes folder at {settings.notes}. Go to your site's folder with `cd`, "
            "or pass --site DIR or --notes DIR. For a new site, run `askme init DIR`."
        )
    data = Path(settings.data).resolve()
    notes = Path(settings.notes).resolve()
    in_dot_folder = data.is_relative_to(notes) and any(part.startswith(".") for part in data.relative_to(notes).parts)
    if data.is_relative_to(notes) and not ("data" in chosen and in_dot_folder):
        raise AskmeError(f"The data folder {settings.data} would lie among your notes. Pass --data DIR.")
