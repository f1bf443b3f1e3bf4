"""Writes state-N.db with every kind of row, and state-N.json with what opens them, by using a checkout's own server.

python tests/data/make_state.py CHECKOUT N
"""

import json
import os
import re
import sqlite3
import sys
import tempfile
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CHECKOUT = Path(sys.argv[1]).resolve()
TARGET = Path(__file__).with_name(f"state-{sys.argv[2]}.db")
sys.path[:0] = [str(CHECKOUT), str(CHECKOUT / "tests")]
os.environ["PYTHONPATH"] = str(CHECKOUT)

from harness import Site, eventually, signed_in, write  # noqa: E402
from scripted_model import ScriptedModel  # noqa: E402

FORM = {"email": "kim@example.com", "name": "Kim", "message": "Let's talk."}


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        is_refused = b"Refused" in self.rfile.read(int(self.headers["content-length"]))
        self.send_response(400 if is_refused else 200)
        self.send_header("content-length", "2")
        self.end_headers()
        self.wfile.write(b"{}")


def propose(visitor, action):
    return visitor.post(f"{visitor.conversation_url}/proposals", json={"action": action}).raise_for_status().json()


def confirm(visitor, action, **form):
    card = propose(visitor, action)
    slot = {"slot": card["slots"][-1]} if card["slots"] else {}
    address = f"{visitor.conversation_url}/proposals/{card['id']}/confirm"
    return visitor.post(address, json=FORM | slot | form).raise_for_status().json()


def rename_and_delete(site):
    site.invite("recruiter", "--deny", "career")
    (site.notes / "career").rename(site.notes / "work")
    eventually(lambda: site.sql("SELECT * FROM holds"))
    visitor = site.visitor().begin()
    visitor.delete(visitor.conversation_url).raise_for_status()


def use(site, model):
    invite = site.invite("recruiter", "--label", "Acme", "--expires", "never")
    owner = signed_in(site)
    site.run("invite", "revoke", site.invite("friend", "--label", "Old")["id"])
    recruiter = site.visitor(invite["token"])
    stranger = site.visitor()
    model.script("I built Lantern in 2019 {catalogue search I built}. ")
    turn = recruiter.events("When did you build Lantern?")[0][2]["turn"]
    recruiter.post(f"{recruiter.conversation_url}/turns/{turn}/vote", json={"vote": 1})
    recruiter.put(f"{recruiter.conversation_url}/memory", json={"name": "Kim", "looking_for": "A lead"})
    model.script("Kim would like to talk.")
    recruiter.post(f"{recruiter.conversation_url}/handoff", json=FORM).raise_for_status()
    call = confirm(recruiter, "call")
    propose(recruiter, "message")
    for question in ("Hello", "Which saxophone do you play?", "Do you own a submarine?"):
        model.script("That is not in my notes.")
        stranger.ask(question)
    stranger.post(f"{stranger.conversation_url}/handoff", json=FORM | {"message": "Refused."}).raise_for_status()
    owner.post(f"/admin/inbox/{confirm(stranger, 'access')['id']}", data={"state": "approved", "role": "friend"})
    owner.post(re.search(r'/admin/gaps/[^"/]+', owner.get("/admin/gaps").text)[0] + "/dismiss")
    owner.ask("Hello")
    owner.post("/admin/applications", data={"company": "Acme", "role": "recruiter", "advert": "- Python"})
    site.run("action", "test", "news")
    site.run("login")
    if (CHECKOUT / "corpus_server/access/holding").exists():
        rename_and_delete(site)
    if (CHECKOUT / "corpus_server/prepared").exists():
        line = {"path": "projects/lantern", "quote": "catalogue search I built", "questions": ["What is Lantern?"]}
        write(site.folder, {"prepared.jsonl": json.dumps(line)})
        site.run("prepare", "--from", "prepared.jsonl")
    if (CHECKOUT / "corpus_server/corrections").exists():
        owner.post(f"/admin/correct/{site.sql('SELECT id FROM turns WHERE question LIKE ?', '%Lantern%')[0][0]}/right")
    eventually(lambda: len(site.sql("SELECT DISTINCT state FROM outbox WHERE attempts")) > 1)
    return {
        "invite": invite["token"],
        "visitor": recruiter.cookies["askme_visitor"],
        "conversation": recruiter.conversation_url,
        "call": call["url"],
        "sign-in": owner.cookies["askme_owner"],
        "token": site.run("token", "create").stdout.strip(),
    }


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(ScriptedModel()) as scripted,
        ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as receiver,
    ):
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{receiver.server_port}"
        made = Site(folder)
        news = f'[actions.news]\nlabel = "News"\nkind = "write"\nurl = "{url}"\nallow_private = true'
        has_actions = (CHECKOUT / "corpus_server/actions/connected").exists()
        write(folder, {"askme.toml": 'hours = {mon = "09:00-12:00"}\n' + news * has_actions})
        with made.serving(**scripted.environment(), WEBHOOK_URL=url, WEBHOOK_SECRET="made-up-secret"):
            TARGET.with_suffix(".json").write_text(json.dumps(use(made, scripted), indent=1) + "\n")
        TARGET.unlink(missing_ok=True)
        with closing(sqlite3.connect(made.data / "state.db")) as state:
            state.execute("VACUUM INTO ?", [str(TARGET)])
        receiver.shutdown()


if __name__ == "__main__":
    main()
