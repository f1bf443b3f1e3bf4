"""Every setting, declared once. Flags come first, then `ASKME_NAME` in the environment, then `askme.toml`."""

import os
import re
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import parse_qsl, unquote, urlsplit
from zoneinfo import available_timezones

import msgspec
from msgspec import Meta, Struct

from corpus_server.errors import AskmeError
from corpus_server.toml_files import load_toml

SETTINGS_FILE = "askme.toml"
_PATH_SETTINGS = ("notes", "roles", "data", "photo", "stylesheet", "busy_calendar", "models_dir")
_MODEL_SETTINGS = ("semantic_model", "entailment_model")  # a name or a folder
_URL = r"^(https?://[^\s/?#]+(/[^\s?#]*)?)?$"
_SMTP_URL = re.compile(
    r"(?P<scheme>smtps?)://(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>\[[\da-fA-F:]+]|[\w.-]+)(?::(?P<port>\d{1,5}))?(?:[/?][^@]*)?"
)
_SPAN = r"\s*([01]?\d|2[0-3]):[0-5]\d\s*-\s*([01]?\d|2[0-3]):[0-5]\d\s*"

MAX_ACTIONS, MAX_FIELDS = 20, 20
BuiltInAction = Literal["message", "access", "call"]
FieldKind = Literal["email", "text", "number"] | Annotated[tuple[str, ...], Meta(min_length=1, max_length=100)]
Rule = Literal["allow", "confirm", "ask", "deny"]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)


def _about(description: str, **limits: Any) -> Meta:
    return Meta(description=description, **limits)


class VisitorProvider(Struct, frozen=True, forbid_unknown_fields=True):
    provider: Literal["anthropic", "openai"]
    model: str
    base_url: Annotated[str, Meta(pattern=_URL)] = ""


class Connection(Struct, frozen=True, forbid_unknown_fields=True):
    """An action of the owner's own."""

    label: Annotated[str, Meta(min_length=1, max_length=80)]
    kind: Literal["write", "lookup"]
    url: str
    fields: Annotated[dict[str, FieldKind], Meta(max_length=MAX_FIELDS)] = {}
    show: Annotated[tuple[str, ...], Meta(max_length=MAX_FIELDS)] = ()
    secret_env: str = ""
    allow_private: bool = False


class MailServer(Struct, frozen=True):
    host: str
    port: int
    implicit_tls: bool
    user: str
    password: str

    @classmethod
    def at(cls, url: str) -> "MailServer":
        """Not by `urlsplit`, which ends a password at a `/` or `#`, and tells the rest in its error."""
        if not (parts := _SMTP_URL.fullmatch(url)):
            raise AskmeError("Write smtp_url as smtp://user:password@host:587, or as smtps://user:password@host:465.")
        implicit_tls = parts["scheme"] == "smtps"
        port = int(parts["port"] or (465 if implicit_tls else 587))
        user, password = (unquote(parts[name] or "") for name in ("user", "password"))
        return cls(parts["host"].strip("[]").lower(), port, implicit_tls, user, password)


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    notes: Annotated[str, _about("The notes folder.")] = "notes"
    roles: Annotated[str, _about("The folder of role files.")] = "roles"
    data: Annotated[str, _about("Where invites, conversations and the index are kept.")] = ".askme"
    host: Annotated[str, _about("The address to listen on.")] = "127.0.0.1"
    port: Annotated[int, _about("The port to listen on.", ge=0, le=65535)] = 8000
    public_url: Annotated[
        str,
        _about(
            "The site's address, for invite links and canonical URLs. With `https`, cookies are Secure.",
            pattern=_URL,
        ),
    ] = ""

    name: Annotated[str, _about("The owner's name. By default, the home note's title.")] = ""
    tagline: Annotated[str, _about("One sentence under the name. By default, the home note's description.")] = ""
    photo: Annotated[str, _about("An image file for the home page and link previews. It is public.")] = ""
    links: Annotated[dict[str, str], _about("Labels and addresses, shown in the footer.")] = {}
    contact: Annotated[str, _about("An email or web address, offered when a link or quota has run out.")] = ""
    accent: Annotated[str, _about("The accent colour, as `#rrggbb`.", pattern="^(#[0-9a-fA-F]{6})?$")] = ""
    stylesheet: Annotated[str, _about("A CSS file, loaded after the site's own.")] = ""
    home: Annotated[str, _about("The path of the home note. By default `index`, `_index` or `home`.")] = ""
    writings: Annotated[tuple[str, ...], _about("The folders shown under /writings.")] = (
        "writings",
        "posts",
        "blog",
    )
    output: Annotated[tuple[str, ...], _about("The folders shown under /output.")] = ("output",)

    search: Annotated[Literal["auto", "meilisearch", "sqlite"], _about("The search engine.")] = "auto"
    meili_url: Annotated[str, _about("An existing Meilisearch server.", pattern=_URL)] = ""
    meili_key: Annotated[str, _about("Its key.")] = ""
    semantic: Annotated[bool, _about("Embed the notes of every language, and with `semantic_model`.")] = False
    semantic_model: Annotated[str, _about("A mean-pooled ONNX embedding model: a Hugging Face name or a folder.")] = (
        "Xenova/all-MiniLM-L6-v2"
    )
    require_sandbox: Annotated[bool, _about("Refuse to start if the tool process cannot be confined.")] = False

    provider: Annotated[
        Literal["quote", "anthropic", "openai"], _about("Who words the answers. `quote` needs no model.")
    ] = "quote"
    model: Annotated[str, _about("The model. For `anthropic` it is `claude-sonnet-5-6` by default.")] = ""
    base_url: Annotated[str, _about("The provider's address, for a local or compatible server.", pattern=_URL)] = ""
    api_key: Annotated[str, _about("The provider's key. By default, the variable that its SDK reads.")] = ""
    turn_seconds: Annotated[float, _about("How long a turn may wait for the model before it quotes.", gt=0)] = 45
    daily_tokens: Annotated[int, _about("Model tokens for each UTC day. Past it, answers are quoted.", ge=0)] = (
        1_000_000
    )
    role_daily_tokens: Annotated[
        dict[str, int],
        _about("The same for each role. A role that is not listed gets 80% of `daily_tokens`."),
    ] = {}
    max_concurrent_turns: Annotated[int, _about("How many turns run before others queue.", ge=1)] = 16
    max_queued_turns: Annotated[int, _about("How many turns may queue before more are refused.", ge=0)] = 256
    rate_limit: Annotated[
        Literal["on", "off"], _about("`off` lifts the limits for each visitor, address and invite.")
    ] = "on"
    trusted_proxies: Annotated[
        tuple[str, ...], _about("Addresses or networks whose `X-Forwarded-For` is believed.")
    ] = ()

    visitor_providers: Annotated[
        dict[str, VisitorProvider], _about("Named providers with which visitors may use a key of their own.")
    ] = {}

    answers: Annotated[str, _about("The folder, among the notes, for those that you write in the console.")] = "answers"
    retention_days: Annotated[
        int,
        _about("How long a conversation is kept after its last turn, and an item in the inbox. 0 is for ever.", ge=0),
    ] = 365
    widget_origins: Annotated[tuple[str, ...], _about("The sites that may embed the chat, as `https://host`.")] = ()
    log_format: Annotated[Literal["text", "json"], _about("How the log is written.")] = "text"
    otlp_url: Annotated[str, _about("An OTLP/HTTP address for spans. Needs the `tracing` extra.", pattern=_URL)] = ""

    policy: Annotated[dict[str, dict[str, Rule]], _about("For each role, the rule for each action.")] = {}
    hours: Annotated[
        dict[Weekday, Annotated[str, Meta(pattern=f"^({_SPAN}(,{_SPAN})*)?$")]],
        _about('When calls can be booked, as `mon = "09:00-12:00, 14:00-16:00"`.'),
    ] = {}
    timezone: Annotated[str, _about("The zone of `hours` and of the console, such as `Europe/Stockholm`.")] = "UTC"
    call_minutes: Annotated[int, _about("A call's length.", ge=10, le=240)] = 30
    busy_calendar: Annotated[str, _about("An `.ics` file whose events are not offered.")] = ""
    notify_email: Annotated[str, _about("Where messages and requests are mailed.", pattern=r"^([^\s@]+@[^\s@]+)?$")] = (
        ""
    )
    mail_from: Annotated[
        str, _about("The sender's address. By default, `notify_email`.", pattern=r"^([^\s@]+@[^\s@]+)?$")
    ] = ""
    smtp_url: Annotated[
        str, _about("The mail server, as `smtp://user:password@host:587` or `smtps://…`.", pattern=r"^(smtps?://\S+)?$")
    ] = ""
    webhook_url: Annotated[str, _about("Where messages and requests are posted.", pattern=r"^(https?://\S+)?$")] = ""
    webhook_secret: Annotated[str, _about("The secret that signs those posts.")] = ""

    local_models: Annotated[bool, _about("Read questions with small local models. False never downloads one.")] = True
    models_dir: Annotated[str, _about("Where those models are kept. By default, in the user's data folder.")] = ""
    entailment_model: Annotated[
        str, _about("A larger model for the check, trained for entailment: a Hugging Face name or a folder.")
    ] = ""

    max_output_tokens: Annotated[int, _about("The limit for one reply, thinking included.", ge=16)] = 4096
    effort: Annotated[
        Literal["default", "none", "minimal", "low", "medium", "high", "xhigh", "max"],
        _about("How hard a thinking model thinks. `default` leaves it to the provider."),
    ] = "low"
    context_tokens: Annotated[
        int, _about("The model's context. By default 4,096 at Ollama's port, and else 100,000.", ge=0)
    ] = 0
    openai_api: Annotated[
        Literal["auto", "responses", "chat"],
        _about("The protocol for `openai`. `auto` is Responses for OpenAI itself, and Chat Completions elsewhere."),
    ] = "auto"

    actions: Annotated[
        dict[str, Connection], _about("Your own actions, each connected to a service.", max_length=MAX_ACTIONS)
    ] = {}
    navigation: Annotated[
        dict[str, str], _about("The entries at the top of each page: a label, and a note's path or an address.")
    ] = {}

    @property
    def words_answers(self) -> bool:
        return self.provider != "quote" or bool(self.visitor_providers)

    @property
    def site_url(self) -> str:
        host = "127.0.0.1" if self.host in ("0.0.0.0", "::") else self.host
        return self.public_url.rstrip("/") or f"http://{f'[{host}]' if ':' in host else host}:{self.port}"

    @property
    def sender(self) -> str:
        return self.mail_from or self.notify_email

    @property
    def secure(self) -> bool:
        return self.public_url.startswith("https:")


def load_settings(
    flags: Mapping[str, object], environment: Mapping[str, str] = os.environ, site: Path = Path()
) -> Settings:
    settings, chosen = _read(flags, environment, site)
    _check_folders(settings, chosen=chosen)
    return settings


def read_settings(site: Path) -> Settings:
    """For a command that needs no notes."""
    return _read({}, os.environ, site)[0]


def _read(flags: Mapping[str, object], environment: Mapping[str, str], site: Path) -> tuple[Settings, Container[str]]:
    values: dict[str, Any] = {}
    outside = [*_from_environment(environment), ("A flag", {k: v for k, v in flags.items() if v is not None})]
    for source, given in [(SETTINGS_FILE, _from_file(site)), *outside]:
        try:
            msgspec.convert(given, Settings, strict=False)
        except msgspec.ValidationError as error:
            raise AskmeError(f"{source}: {_explained(error)}") from error
        values |= given
    settings = msgspec.convert(values, Settings, strict=False)
    _check_together(settings)
    return _within(site, settings, {name for _, given in outside for name in given}), values.keys()


def _within(site: Path, settings: Settings, given_outside: Container[str]) -> Settings:
    """The site's own paths start at its folder. Those from a flag or a variable start at the current one."""
    models = (name for name in _MODEL_SETTINGS if (site / getattr(settings, name)).is_dir())
    own = {name: getattr(settings, name) for name in (*_PATH_SETTINGS, *models) if name not in given_outside}
    return msgspec.structs.replace(
        settings, **{name: str(site / path) for name, path in own.items() if path and not path.startswith("~")}
    )


def _explained(error: msgspec.ValidationError) -> str:
    problem, _, place = str(error).partition(" - at `$.")
    name = place.rstrip("`").partition("[")[0]
    for field in msgspec.inspect.type_info(Settings).fields:  # type: ignore[attr-defined]
        if field.name == name:
            choices = getattr(field.type.type, "values", None)
            if choices:
                return f"`{name}` must be one of {', '.join(choices)}."
            wrong = "is not in the right form" if "regex" in problem else f"is wrong ({problem})"
            inner = place.rstrip("`").rpartition("].")[2].partition("[")[0] if "]." in place else ""
            return f"`{name}`{inner and f': `{inner}`'} {wrong}. {field.type.extra_json_schema['description']}"
    return str(error).replace("Object contains unknown field", "unknown setting")


def _from_file(site: Path) -> dict[str, Any]:
    try:
        written = load_toml((site / SETTINGS_FILE).read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise AskmeError(
            f"{SETTINGS_FILE}: {'not UTF-8 text' if isinstance(error, UnicodeError) else error}"
        ) from error
    return {key.lower().replace("-", "_"): value for key, value in written.items()}


def _from_environment(environment: Mapping[str, str]) -> list[tuple[str, dict[str, Any]]]:
    """Lists are separated by commas, and tables are written `a=1,b=2`."""
    found = []
    for field in msgspec.structs.fields(Settings):
        variable = f"ASKME_{field.name.upper()}"
        if text := environment.get(variable, "").strip():
            items = [item.strip() for item in text.split(",")]
            value: object = text
            if isinstance(field.default, tuple):
                value = items
            elif field.default_factory is dict:
                value = dict(item.partition("=")[::2] for item in items)
            elif isinstance(field.default, bool):
                value = {"on": True, "yes": True, "off": False, "no": False}.get(text.lower(), text)
            elif field.name in ("search", "provider", "rate_limit", "log_format", "effort", "openai_api"):
                value = text.lower()
            found.append((variable, {field.name: value}))
    return found


def _check_together(settings: Settings) -> None:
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
        if unknown := rules.keys() - {*get_args(BuiltInAction), *settings.actions}:
            raise AskmeError(f"policy.{role}: there is no action named {min(unknown)}.")
    if settings.smtp_url:
        MailServer.at(settings.smtp_url)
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
    if fixed := connection.fields.keys() & dict(parse_qsl(urlsplit(connection.url).query)).keys():
        raise AskmeError(f"actions.{name}: {min(fixed)} is both a field and a part of its url.")


def _check_folders(settings: Settings, *, chosen: Container[str]) -> None:
    if not Path(settings.notes).is_dir():
        raise AskmeError(
            f"There is no notes folder at {settings.notes}. Pass --site DIR or --notes DIR, or run `askme init DIR`."
        )
    if "roles" in chosen and not Path(settings.roles).is_dir():
        raise AskmeError(f"There is no roles folder at {settings.roles}. Pass --roles DIR, or run `askme init DIR`.")
    data, notes = Path(settings.data).resolve(), Path(settings.notes).resolve()
    in_dot_folder = data.is_relative_to(notes) and any(p.startswith(".") for p in data.relative_to(notes).parts)
    if data.is_relative_to(notes) and not ("data" in chosen and in_dot_folder):
        raise AskmeError(f"The data folder {settings.data} would lie among your notes. Pass --data DIR.")
    for name in ("photo", "stylesheet", "busy_calendar"):
        if (file := getattr(settings, name)) and not Path(file).is_file():
            raise AskmeError(f"The {name} {file} does not exist.")
