"""Whole answers by a model that is not on the network: records a real server's requests, and replays the replies.

    python benchmarks/replay.py FOLDER NAME=NOTES…

FOLDER holds `questions.jsonl`, whose lines are {"set": NAME, "question"}, with "follows": true for a follow-up. Each run
writes the requests that have no reply yet to `FOLDER/requests/`. Have a model answer each in a file of the same name in
`FOLDER/replies/`, as text or as lines of {"tool", "input"}, and run it again until none is left. `FOLDER/answers.jsonl`
then has each answer as drafted and as shown. The set `sample` is served with the sample's roles.
"""

import hashlib
import json
import re
import sys
from contextlib import closing
from itertools import groupby
from pathlib import Path

from common import ROOT, lines_of, site_with_provider
from scripted_model import Reply, ScriptedModel, claims, messages_of, passages, system_of

from corpus_server.agent import markers


class Recorder(ScriptedModel):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.begin("")

    def begin(self, name):
        self.name = name
        self.is_waiting = False
        self.drafts = []

    def reply_to(self, request):
        name = self.write_down(request)
        file = self.folder / "replies" / name
        if not file.exists():
            self.is_waiting = True
            return Reply(status=503)
        (self.folder / "requests" / name).unlink()
        text = file.read_text().strip()
        if text.startswith('{"tool"'):
            calls = map(json.loads, text.splitlines())
            return Reply(tools=[(call["tool"], call["input"]) for call in calls])
        if not claims(request):
            shown = passages(request)
            self.drafts.append({"text": text, "passages": {n: shown.get(n) for n in markers.cited(text)}})
        return Reply(lambda _: text)

    def write_down(self, request):
        """Write a request as text, with its prefix in a file of its own, and return the name of its file."""
        prefix = system_of(request) + "".join(f"\nTOOL {json.dumps(tool)}" for tool in request.get("tools", ()))
        prefix_name = f"system-{digest(prefix)}.txt"
        (self.folder / prefix_name).write_text(prefix)
        turns = [f"{message['role'].upper()}:\n{as_text(message['content'])}" for message in messages_of(request)]
        text = "\n\n".join([f"SYSTEM: see {prefix_name}", *turns])
        kind = "judge" if claims(request) else f"answer-{self.name}"
        name = f"{kind}-{digest(text)}.txt"
        (self.folder / "requests" / name).write_text(text)
        return name


def digest(text):
    return hashlib.sha256(re.sub(r"Today is [\w ]+", "", text).encode()).hexdigest()[:8]


def as_text(content):
    if isinstance(content, str):
        return content
    results = [block["content"] for block in content if block["type"] == "tool_result"]
    calls = [json.dumps({"tool": block["name"], "input": block["input"]}) for block in content if "input" in block]
    return "\n\n".join(results + calls)


def main(folder, sets):
    for name in ("requests", "replies"):
        (folder / name).mkdir(exist_ok=True)
    for stale in (folder / "requests").iterdir():
        stale.unlink()
    results = []
    cases = enumerate(lines_of(folder / "questions.jsonl"), 1)
    with closing(Recorder(folder)) as model:
        for name, numbered in groupby(cases, lambda pair: pair[1]["set"]):
            roles = ROOT / "roles" if name == "sample" else None
            with site_with_provider(Path(sets[name]), model, roles=roles, data=folder / f"data-{name}") as visitor:
                for number, case in numbered:
                    if case.get("follows") and model.is_waiting:
                        continue
                    if not case.get("follows"):
                        visitor.begin()
                    model.begin(f"{number:02}")
                    answer = visitor.ask(case["question"])
                    if not model.is_waiting:
                        results.append({"n": number, **case, "drafts": model.drafts, "shown": answer})
    (folder / "answers.jsonl").write_text("".join(json.dumps(result) + "\n" for result in results))
    print(f"{len(results)} answered; {len(list((folder / 'requests').iterdir()))} requests wait for a reply")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), dict(argument.split("=", 1) for argument in sys.argv[2:]))
