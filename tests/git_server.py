"""A real repository on loopback, served by git itself over HTTP or SSH, and an owner's checkout of it."""

import asyncio
import base64
import os
import shlex
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import asyncssh
from harness import write

TOKEN = "tok/en#of-the-owner"
PLAIN = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class Origin:
    """A repository and a checkout of it. A test sets the flags to change how its server behaves."""

    is_away = False
    is_public = False
    is_read_only = False
    is_moved = False
    limits_strangers = False

    def __init__(self, folder, files=None):
        self.bare = folder / "vault.git"
        self.checkout = folder / "laptop"
        self.checkout.mkdir(parents=True)
        self.git("init", "--bare", "--initial-branch=master", self.bare)  # its default branch is never made
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", self.bare)
        write(self.checkout, {".git/info/attributes": "* -text -ident"})  # it commits a test's bytes as they are
        if files:
            self.commit(files, pull=False)

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Owner", "-c", "user.email=owner@example.org", *map(str, arguments)]
        return subprocess.run(command, cwd=self.checkout, env=PLAIN, check=True, capture_output=True).stdout

    def commit(self, files, *, pull=True):
        """Commit and push these files. One whose content is None is deleted."""
        if pull:
            self.git("pull", "origin", "main")
        for name, content in files.items():
            if content is None:
                (self.checkout / name).unlink()
            else:
                write(self.checkout, {name: content})
        self.git("add", "--all")
        self.git("commit", "-m", "Edit")
        self.git("push", "--force", "origin", "main")

    def files(self):
        names = self.git("--git-dir", self.bare, "ls-tree", "-rz", "--name-only", "main").decode().split("\0")[:-1]
        return {name: self.git("--git-dir", self.bare, "show", f"main:{name}") for name in names}

    @contextmanager
    def over_http(self):
        origin = self

        class Backend(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                given = base64.b64decode(self.headers.get("authorization", "").removeprefix("Basic ")).decode()
                is_push = "receive-pack" in self.path
                if origin.is_away:
                    return self.reply(503)
                if origin.is_moved and self.path.startswith("/old/"):
                    return self.reply(301, [f"Location: {self.path.removeprefix('/old')}"])
                if origin.limits_strangers and not given:
                    return self.reply(429)
                if given.partition(":")[2] != TOKEN and (is_push or not origin.is_public):
                    return self.reply(401, ["WWW-Authenticate: Basic"])
                if is_push and origin.is_read_only:
                    return self.reply(403)
                path, _, query = self.path.partition("?")
                variables = {
                    "GIT_PROJECT_ROOT": str(origin.bare.parent),
                    "GIT_HTTP_EXPORT_ALL": "1",
                    "REMOTE_USER": "owner",
                    "REQUEST_METHOD": self.command,
                    "PATH_INFO": path,
                    "QUERY_STRING": query,
                    "CONTENT_TYPE": self.headers.get("content-type", ""),
                    "HTTP_CONTENT_ENCODING": self.headers.get("content-encoding", ""),
                }
                done = subprocess.run(["git", "http-backend"], input=body, env=PLAIN | variables, capture_output=True)
                head, _, content = done.stdout.partition(b"\r\n\r\n")
                return self.reply(200, head.decode().split("\r\n"), content)

            do_POST = do_GET

            def reply(self, status, headers=(), content=b""):
                self.send_response(status)
                for header in headers:
                    self.send_header(*header.split(": ", 1))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            self.url = f"http://127.0.0.1:{server.server_port}/vault.git"
            try:
                yield self
            finally:
                server.shutdown()

    @contextmanager
    def over_ssh(self):
        key = asyncssh.generate_private_key("ssh-ed25519")
        self.key = key.export_private_key().decode()

        async def pump(source, target):
            while not source.at_eof():
                target.write(await source.read(65_536))

        async def serve(process):
            pipe = subprocess.PIPE
            git = await asyncio.create_subprocess_exec(
                *shlex.split(process.command), stdin=pipe, stdout=pipe, env=PLAIN
            )
            feeding = asyncio.create_task(pump(process.stdin, git.stdin))
            await pump(git.stdout, process.stdout)
            feeding.cancel()
            git.stdin.close()
            process.exit(await git.wait())

        async def listen():
            return await asyncssh.listen(
                "127.0.0.1",
                0,
                server_host_keys=[asyncssh.generate_private_key("ssh-ed25519")],
                authorized_client_keys=asyncssh.import_authorized_keys(key.export_public_key().decode()),
                process_factory=serve,
                encoding=None,
            )

        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(listen())
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        self.url = f"ssh://git@127.0.0.1:{server.get_port()}{self.bare}"
        try:
            yield self
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            server.close()
            loop.run_until_complete(server.wait_closed())
            loop.close()
