"""A site's actions as they are now, and what each role may do."""

import logging
import os
import time
from pathlib import Path

import sqlite_utils
from msgspec.structs import replace

from corpus_server.access.roles import PUBLIC
from corpus_server.actions.action import ACCESS, MESSAGE, OPENED, Action, call, connected, digest
from corpus_server.configuration import read_settings, secrets_in
from corpus_server.database import Database
from corpus_server.errors import AskmeError
from corpus_server.masking import keep_out_of_the_log
from corpus_server.settings import Rule, Settings

log = logging.getLogger(__name__)
migrations = sqlite_utils.Migrations("registry")


@migrations()
def m001_tested(db: sqlite_utils.Database) -> None:
    db.execute("CREATE TABLE tested_actions (name TEXT PRIMARY KEY, revision TEXT NOT NULL)")


class Registry:
    def __init__(self, settings: Settings, state: Database, file: Path | None = None) -> None:
        """Start from these settings. With their `file`, an edit of its actions or policy applies at once."""
        self._state = state
        self._file = file
        self._problem = ""
        self.edited: dict[str, float] = {}  # when each action was last seen to change
        # The file's stamp when it was last read, with the settings and actions that came of it.
        self._known: tuple[object, Settings, dict[str, Action]] = (None, settings, _actions_of(settings))

    @property
    def problem(self) -> str:
        """For the owner: why the settings file cannot be read, if it cannot."""
        self._current()
        return self._problem

    def all(self) -> dict[str, Action]:
        _, actions = self._current()
        return actions

    def get(self, name: str) -> Action:
        """Return an action by name, even one that has been removed since an item of it was stored."""
        action = self.all().get(name)
        if action:
            return action
        return OPENED if name == OPENED.name else connected(name, None)

    def rule(self, role: str, action: Action) -> Rule:
        """Return the rule for a role and an action: the policy's, or else the action's default.

        An action that cannot work now is denied, and one that grants a role always needs the owner's approval.
        """
        settings, actions = self._current()
        if action.name not in actions or (action.has_slot and not settings.hours) or self.obstacle(action):
            return "deny"
        rules_by_role = {name.casefold(): rules for name, rules in settings.policy.items()}
        default = action.public_rule if role == PUBLIC else action.rule
        decided = rules_by_role.get(role, {}).get(action.name, default)
        if action.grants_role and decided != "deny":
            return "ask"
        return decided

    def offered(self, role: str) -> dict[str, Action]:
        return {name: action for name, action in self.all().items() if self.rule(role, action) != "deny"}

    def obstacle(self, action: Action) -> str:
        """Return for the owner why a connected action is offered to no one, or nothing."""
        if not action.connection:
            return ""
        if not self._state.rows(
            "SELECT 1 FROM tested_actions WHERE name = ? AND revision = ?", action.name, action.revision
        ):
            return f"The action {action.name} is not offered until `askme action test {action.name}` has passed."
        variable = action.connection.secret_env
        if variable and not self.secret_of(action):
            return f"The action {action.name} is not offered, because {variable} is not set."
        return ""

    def secret_of(self, action: Action) -> str:
        """Return a connected action's secret. One that is added to `secrets.env` needs no restart."""
        variable = action.connection.secret_env if action.connection else ""
        secret = os.environ.get(variable, "")
        if variable and not secret and self._file:
            secret = secrets_in(self._file.parent).get(variable, "")
        secret = secret.strip()
        keep_out_of_the_log(secret)
        return secret

    def enable(self, action: Action) -> None:
        """Record that an action has passed its test. That holds until the action is edited."""
        with self._state.transaction() as db:
            db.table("tested_actions").insert({"name": action.name, "revision": action.revision}, replace=True)

    def _current(self) -> tuple[Settings, dict[str, Action]]:
        """Return the settings and the actions, after reading the file again if it has changed."""
        known_stamp, settings, actions = self._known
        if self._file:
            stamp = _stamp(self._file)
            if stamp != known_stamp:
                try:
                    written = read_settings(self._file.parent)
                    settings = replace(settings, actions=written.actions, policy=written.policy)
                    self._problem = ""
                except AskmeError as error:
                    self._problem = f"{str(error).rstrip('.')}. The last good settings hold until this is mended."
                    log.error(self._problem)
                before = actions
                actions = _actions_of(settings)
                self.edited |= {name: time.time() for name in before if before[name] != actions.get(name)}
                self._known = (stamp, settings, actions)
        return settings, actions


def _actions_of(settings: Settings) -> dict[str, Action]:
    """Return every action by name. The built-in ones share a revision, made of the settings behind their cards."""
    promised = (settings.policy, settings.hours, settings.timezone, settings.call_minutes, settings.busy_calendar)
    revision = digest(promised, (settings.notify_email, settings.webhook_url))
    built_in = {action.name: replace(action, revision=revision) for action in (MESSAGE, ACCESS, call(settings))}
    return built_in | {name: connected(name, connection) for name, connection in settings.actions.items()}


def _stamp(file: Path) -> tuple[int, int]:
    try:
        status = file.stat()
    except OSError:
        return 0, 0
    return status.st_ctime_ns, status.st_size
