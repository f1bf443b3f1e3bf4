"""Runs `askme` in processes of its own, forked from one that has done the imports: they are most of a start."""

import atexit
import multiprocessing
import os
import sys
import time

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(
    [
        "corpus_server.app",
        "corpus_server.cli",
        "corpus_server.agent.llm.providers.anthropic_messages",
        "corpus_server.agent.llm.providers.openai_chat",
        "corpus_server.agent.llm.providers.openai_responses",
        "corpus_server.inference.networks",
        "dateparser.date",
        "litestar.plugins.attrs",
        "litestar.plugins.pydantic",
    ]
)


def _run(arguments, folder, environment, outputs):
    from corpus_server.cli import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    for stream, file in zip((sys.stdout, sys.stderr), outputs, strict=True):
        with file.open("a") as opened:
            os.dup2(opened.fileno(), stream.fileno())
    sys.argv[1:] = arguments
    try:
        main()
    finally:
        atexit._run_exitfuncs()  # a fork ends without them


class Forked(_context.Process):
    """With as much of `subprocess.Popen` as the tests use. `outputs` are the files for stdout and stderr."""

    def __init__(self, arguments, folder, environment, outputs):
        super().__init__(target=_run, args=(arguments, folder, environment, outputs), daemon=True)
        self.start()

    def poll(self):
        return self.exitcode

    def wait(self, seconds=None):
        self.join(seconds)
        assert self.exitcode is not None, "it did not end"
        return self.exitcode
