"""Every setting, declared once."""

import re
from typing import Annotated, Any, Literal, get_args
from urllib.parse import unquote

from msgspec import Meta, Struct

from corpus_server.errors import AskmeError

SETTINGS_FILE = "askme.toml"
_HIGHEST_PORT = 65535
_URL = r"^(https?://[^\s/?#]+(/[^\s?#]*)?)?$"
# smtp://user:password@host:port, where the password may hold any character.
_SMTP_URL = re.compile(
    r"(?P<scheme>smtps?)://(?:(?P<user>[^:]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>\[[\da-fA-F:]+]|[\w.-]+)(?::(?P<port>\d{1,5}))?(?:[/?][^@]*)?"
)
# https://user:password@host/path
_GIT_URL = re.compile(
    r"(?P<scheme>https?://)(?:(?P<user>[^:/]*)(?::(?P<password>.*))?@)?(?P<host>[^/@]+)(?P<path>/.*)?", re.I
)
# 09:00-12:00
_SPAN = r"\s*([01]?\d|2[0-3]):[0-5]\d\s*-\s*([01]?\d|2[0-3]):[0-5]\d\s*"

MAX_ACTIONS = 20
MAX_FIELDS = 20
BuiltInAction = Literal["message", "access", "call"]
FieldKind = Literal["email", "text", "number"] | Annotated[tuple[str, ...], Meta(min_length=1, max_length=100)]
Rule = Literal["allow", "confirm", "ask", "deny"]
SecondOpinion = Literal["auto", "on", "off"]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)


def _about(description: str, see: str = "", **limits: Any) -> Meta:
    """Return a setting's description and limits. `see` is the page of the manual that says more."""
    return Meta(description=description, extra={"see": see}, **limits)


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
        """Take `smtp_url` apart.

        `urlsplit` will not do: it ends a password at a `/` or `#`, and its error would show part of the password.
        """
        parts = _SMTP_URL.fullmatch(url)
        if not parts:
            raise AskmeError("Write smtp_url as smtp://user:password@host:587, or as smtps://user:password@host:465.")
        implicit_tls = parts["scheme"] == "smtps"
        port = int(parts["port"] or (465 if implicit_tls else 587))
        if not 0 < port <= _HIGHEST_PORT:
            raise AskmeError(f"The port in smtp_url must be from 1 to {_HIGHEST_PORT}.")
        user, password = (unquote(parts[name] or "") for name in ("user", "password"))
        return cls(parts["host"].strip("[]").lower(), port, implicit_tls, user, password)


class GitOrigin(Struct, frozen=True):
    address: str  # with no secret in it
    server: str = ""  # over HTTP, the only one that is given the token
    user: str = ""
    token: str = ""

    @classmethod
    def of(cls, settings: "Settings") -> "GitOrigin":
        """Take `notes_git` apart, so that no user name or token stays in the address."""
        parts = _GIT_URL.fullmatch(settings.notes_git)
        if not parts:
            if settings.git_token or re.match(r"(?i)https?:|\w+://[^/]*:.*@", settings.notes_git):
                raise AskmeError(
                    "Write notes_git as https://host/path with git_token, or as git@host:path with git_key."
                )
            return cls(settings.notes_git)
        server = parts["scheme"] + parts["host"]
        user = unquote(parts["user"] or "")
        # A name with no password is taken for a token too, as GitHub does.
        token = settings.git_token or unquote(parts["password"] or "") or user
        return cls(server + (parts["path"] or ""), server, user or "x-access-token", token)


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
    meili_url: Annotated[
        str, _about("An existing Meilisearch server.", "hosting.md#a-meilisearch-elsewhere", pattern=_URL)
    ] = ""
    meili_key: Annotated[str, _about("Its key.")] = ""
    semantic: Annotated[bool, _about("Embed the notes of every language, and with `semantic_model`.")] = False
    semantic_model: Annotated[str, _about("A mean-pooled ONNX embedding model: a Hugging Face name or a folder.")] = (
        "Xenova/all-MiniLM-L6-v2"
    )
    require_sandbox: Annotated[bool, _about("Refuse to start if the tool process cannot be confined.")] = False

    provider: Annotated[
        Literal["quote", "anthropic", "openai"],
        _about("Who words the answers. `quote` needs no model.", "providers.md"),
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
        tuple[str, ...],
        _about("Addresses or networks whose `X-Forwarded-For` is believed.", "hosting.md#behind-a-proxy"),
    ] = ()

    visitor_providers: Annotated[
        dict[str, VisitorProvider],
        _about("Named providers with which visitors may use a key of their own.", "providers.md#visitors-own-keys"),
    ] = {}

    answers: Annotated[str, _about("The folder, among the notes, for those that you write in the console.")] = "answers"
    retention_days: Annotated[
        int,
        _about("How long a conversation is kept after its last turn, and a read inbox item. 0 is for ever.", ge=0),
    ] = 365
    widget_origins: Annotated[
        tuple[str, ...], _about("The sites that may embed the chat, as `https://host`.", "console.md#the-widget")
    ] = ()
    log_format: Annotated[Literal["text", "json"], _about("How the log is written.")] = "text"
    otlp_url: Annotated[str, _about("An OTLP/HTTP address for spans. Needs the `tracing` extra.", pattern=_URL)] = ""

    policy: Annotated[dict[str, dict[str, Rule]], _about("For each role, the rule for each action.", "actions.md")] = {}
    hours: Annotated[
        dict[Weekday, Annotated[str, Meta(pattern=f"^({_SPAN}(,{_SPAN})*)?$")]],
        _about('When calls can be booked, as `mon = "09:00-12:00, 14:00-16:00"`.'),
    ] = {}
    timezone: Annotated[str, _about("The zone of `hours` and of the console, such as `Europe/Stockholm`.")] = "UTC"
    call_minutes: Annotated[int, _about("A call's length.", ge=10, le=240)] = 30
    call_place: Annotated[
        str, _about("How a call takes place, such as a meeting's link. A visitor is told once theirs is booked.")
    ] = ""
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

    local_models: Annotated[
        bool,
        _about(
            "Read questions with small local models. False never downloads or loads one.", "answers.md#the-local-models"
        ),
    ] = True
    models_dir: Annotated[str, _about("Where those models are kept. By default, in the user's data folder.")] = ""
    entailment_model: Annotated[
        str,
        _about(
            "A larger model for the check, trained for entailment: a Hugging Face name or a folder.",
            "providers.md#the-check",
        ),
    ] = ""
    second_opinion: Annotated[
        SecondOpinion,
        _about(
            "Whether the provider's model judges doubted sentences. `auto` tests it first; `on` trusts it untested.",
            "providers.md#the-second-opinion",
        ),
    ] = "auto"
    cv_files: Annotated[
        dict[str, bool],
        _about("For the path of a CV data file that is in doubt, whether it is yours.", "career.md#a-cv-kept-as-data"),
    ] = {}
    send_private_notes: Annotated[
        bool, _about("Let your own chat send the provider what no role can read. Otherwise that is quoted.")
    ] = False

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
        dict[str, Connection],
        _about("Your own actions, each connected to a service.", "actions.md#your-own-actions", max_length=MAX_ACTIONS),
    ] = {}
    navigation: Annotated[
        dict[str, str],
        _about("The entries at the top of each page: a label, and a note's path or an address.", "pages.md#navigation"),
    ] = {}

    notes_git: Annotated[
        str, _about("A git repository to clone under the data folder and follow, in place of `notes`.", "repository.md")
    ] = ""
    git_seconds: Annotated[float, _about("How often to look at that repository.", gt=0)] = 60
    git_branch: Annotated[str, _about("The branch to follow. By default, the repository's own default.")] = ""
    git_token: Annotated[str, _about("An access token, for an `https` repository.")] = ""
    git_key: Annotated[str, _about("A deploy key, for an SSH repository: the private key's text, or its file.")] = ""
    git_is_private: Annotated[
        bool,
        _about("Your word that strangers cannot read the repository, for when askme cannot check.", "repository.md"),
    ] = False
    git_roles: Annotated[
        bool, _about("Take the repository's roles, if it has any. False by default when `roles` is set.")
    ] = True
    log_sign_in: Annotated[
        bool, _about("Let the sign-in page write a one-time link to the log, for a host with no shell.")
    ] = False

    @property
    def words_answers(self) -> bool:
        """Whether a model may word some answers: the owner's, or one under a visitor's key."""
        return self.provider != "quote" or bool(self.visitor_providers)

    @property
    def site_url(self) -> str:
        host = "127.0.0.1" if self.host in ("0.0.0.0", "::") else self.host
        if ":" in host:
            host = f"[{host}]"
        return self.public_url.rstrip("/") or f"http://{host}:{self.port}"

    @property
    def sender(self) -> str:
        return self.mail_from or self.notify_email

    @property
    def secure(self) -> bool:
        return self.public_url.startswith("https:")
