"""The git program, run on a site's clone. A secret reaches it by the environment or a file, never in a command."""

import base64
import os
import re
import shlex
import shutil
import signal
import subprocess
import textwrap
from contextlib import suppress
from pathlib import Path

from corpus_server.errors import AskmeError
from corpus_server.settings import GitOrigin, Settings

AUTHOR = "askme@askme.invalid"
LONGEST_SECONDS = 600
MAX_CAUSE_CHARACTERS = 600
_REMOTE_COMMANDS = ("ls-remote", "fetch", "push")
_REDIRECTED = re.compile(rb"returned error: 30\d")
# A credential helper, in shell, that hands git the token from the environment.
_GIVE_TOKEN = """!f() { printf 'username=%s\\npassword=%s\\n' "$ASKME_GIT_USER" "$ASKME_GIT_TOKEN"; }; f"""
_CONFIGURATION = {
    "user.name": "askme",
    "user.email": AUTHOR,
    "core.hooksPath": os.devnull,
    "core.excludesFile": os.devnull,
    "core.fileMode": "false",
    "core.fsmonitor": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "15",
    "gc.autoDetach": "false",
    "maintenance.autoDetach": "false",
    "fetch.recurseSubmodules": "false",
}
# Whatever the repository asks for, a file's bytes are the same here as there.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n"


class GitError(AskmeError):
    pass


def clone_folder(settings: Settings) -> Path:
    return Path(settings.data).resolve() / "git"


def files_folder(settings: Settings) -> Path:
    return clone_folder(settings) / "files"


def own_notes_folder(settings: Settings) -> Path:
    """Return where the notes lie that cannot or must not be pushed. They are served beside the repository's."""
    return Path(settings.data).resolve() / "notes"


def unpushed_folder(settings: Settings) -> Path:
    """Return where an upgrade has put the edits that were never pushed. They are not served."""
    return Path(settings.data).resolve() / "unpushed"


class Git:
    def __init__(self, settings: Settings) -> None:
        if not shutil.which("git"):
            raise AskmeError("The setting notes_git needs git, and there is none on your PATH.")
        self.folder = clone_folder(settings)
        self.files = files_folder(settings)
        self.origin = GitOrigin.of(settings)
        self._store = self.folder / "store"
        self._running: set[subprocess.Popen[bytes]] = set()
        self.has_hung_up = False
        self._is_redirected = False
        (self._store / "info").mkdir(parents=True, exist_ok=True)
        self._environment = os.environ | {
            "GIT_DIR": str(self._store),
            "GIT_WORK_TREE": str(self.files),
            "GIT_INDEX_FILE": str(self._store / "index"),
            "GIT_AUTHOR_EMAIL": AUTHOR,
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_ASKPASS": "",
            "GIT_SSH_COMMAND": self._ssh_command(settings.git_key),
            "LC_ALL": "C",
        }

    def prepare(self) -> None:
        """Make the store, and clear what a killed git left. Only the process that claims the clone may call it."""
        for lock in self._store.rglob("*.lock"):
            lock.unlink()
        if not (self._store / "HEAD").exists():
            self.run("init", "--quiet", "--template=")
            (self._store / "info/attributes").write_text(_ATTRIBUTES, encoding="utf-8")

    def run(
        self,
        *arguments: str,
        given: bytes = b"",
        seconds: float = LONGEST_SECONDS,
        index: Path | None = None,
        anonymous: bool = False,
        may_fail: bool = False,
    ) -> bytes:
        """Run git, and return its output.

        `given` is its input, and `index` a file to use in place of the clone's index. With `anonymous` no token is
        sent, and with `may_fail` an exit code of 1 is no error.
        """
        self.files.mkdir(exist_ok=True)
        variables = self._variables(anonymous=anonymous)
        if index:
            variables["GIT_INDEX_FILE"] = str(index)
        pipe = subprocess.PIPE
        with subprocess.Popen(
            ["git", *arguments],
            cwd=self.files,
            env=self._environment | variables,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,  # so that ssh and git's own helpers can be ended with it
        ) as process:
            is_remote = arguments[0] in _REMOTE_COMMANDS
            if is_remote:
                self._running.add(process)
            try:
                patience = 0 if is_remote and self.has_hung_up else seconds
                output, errors = process.communicate(given, patience)
            except subprocess.TimeoutExpired:
                _end(process)
                raise GitError(f"no answer within {seconds:g} seconds") from None
            finally:
                self._running.discard(process)
        if process.returncode and not (may_fail and process.returncode == 1):
            if is_remote and not self._is_redirected and _REDIRECTED.search(errors):
                self._is_redirected = True  # so `_variables` now lets git follow it
                return self.run(*arguments, given=given, seconds=seconds, anonymous=anonymous)
            raise GitError(self._cause(errors))
        return output

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).strip()

    def hang_up(self) -> None:
        """End the commands that wait for the origin. Work on the files is left to finish."""
        self.has_hung_up = True
        for process in list(self._running):
            _end(process)

    def _variables(self, *, anonymous: bool) -> dict[str, str]:
        """Return the environment that gives git its configuration, and the token unless it is to be anonymous."""
        origin = self.origin
        address = origin.address
        is_local_path = ":" not in address.partition("/")[0]  # neither https://host/path nor git@host:path
        if is_local_path:
            address = str(Path(address).absolute())
        pairs = [*_CONFIGURATION.items(), ("remote.origin.url", address)]
        if origin.token or anonymous:
            pairs.append(("credential.helper", ""))  # the user's own helpers must neither store nor give a token
        if origin.token and not anonymous:
            pairs.append((f"credential.{origin.server}.helper", _GIVE_TOKEN))
        # Git asks a helper only after an anonymous request has failed, and services limit those. So the token goes in
        # a header from the start. Git would send that header on to wherever it is redirected, so redirects are
        # refused. After one, `run` tries again with the helper alone, which answers only the origin's own server.
        if origin.token and not anonymous and not self._is_redirected:
            basic = base64.b64encode(f"{origin.user}:{origin.token}".encode()).decode()
            pairs.append((f"http.{origin.server}.extraHeader", f"Authorization: Basic {basic}"))
            pairs.append(("http.followRedirects", "false"))
        variables = {
            "GIT_CONFIG_COUNT": str(len(pairs)),
            "ASKME_GIT_USER": origin.user,
            "ASKME_GIT_TOKEN": origin.token,
        }
        for number, (key, value) in enumerate(pairs):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return variables

    def _ssh_command(self, key: str) -> str:
        """Return the command that git runs for SSH.

        The server's own key is learnt at the first contact, and must then stay the same.
        """
        options = ["BatchMode=yes", "ServerAliveInterval=5", "StrictHostKeyChecking=accept-new"]
        if not key:
            return f"{os.environ.get('GIT_SSH_COMMAND', 'ssh')} -o {' -o '.join(options)}"
        file = self.folder / "key"
        file.touch(mode=0o600)
        text = _key_text(key)
        if file.read_text(encoding="utf-8") != text:
            file.write_text(text, encoding="utf-8")
        options += ["IdentitiesOnly=yes", f'IdentityFile="{file}"', f'UserKnownHostsFile="{self.folder}/known_hosts"']
        return shlex.join(["ssh", *(f"-o{option}" for option in options)])

    def _cause(self, errors: bytes) -> str:
        """Return git's error output as one short line for the owner, without the token or git's hints."""
        said = errors.decode(errors="replace")
        if self.origin.token:
            said = said.replace(self.origin.token, "[secret]")
        lines = (
            re.sub(r"^(fatal|error|remote): ", "", line)
            for line in said.partition("\nPlease make sure")[0].splitlines()
        )
        cause = ". ".join(line.strip(" .") for line in lines if line.strip() and not line.startswith("hint:"))
        return textwrap.shorten(cause, MAX_CAUSE_CHARACTERS, placeholder=" …") or "git was stopped"


def _key_text(key: str) -> str:
    """Return a private key as ssh reads it, from its text or its file's name.

    A key that was pasted into a hosting service's settings may have spaces for its line ends, or a backslash and an n.
    """
    if "-----" not in key:
        file = Path(key).expanduser()
        if os.access(file, os.R_OK):
            key = file.read_text(encoding="utf-8-sig", errors="replace")
    parts = re.search(r"(-----BEGIN [A-Z ]+-----)(.+)(-----END [A-Z ]+-----)", key, re.S)
    if not parts:
        raise AskmeError("git_key must be a private key, from -----BEGIN to END-----, or a file that holds one.")
    return "\n".join([parts[1], *parts[2].replace("\\n", " ").split(), parts[3], ""])


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
