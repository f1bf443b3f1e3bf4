"""What an edit, an invite and the Overview cost as a site grows, in a server's processor time, with the models on.

    python benchmarks/growth.py SET [DATA]

The large vault is ten copies of the set. DATA is a folder that keeps the embeddings from one run to the next.
"""

import shutil
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil
from common import open_to_all, report, serving
from harness import Visitor

from corpus_server import state
from corpus_server.access.invites import Invites
from corpus_server.access.roles import read_roles
from corpus_server.console.sign_ins import SignIns
from corpus_server.evaluation import read_cases

EDITS = 10
INVITES = 5
SETTLE_SECONDS = 1.5  # for what an edit leaves to the background
PAGE = "---\nroles: [its-invite]\nunlisted: true\n---\n```askme\nshow: quote\nnote: edited\ntext: I keep bees.\n```\n"


def processor_seconds(server):
    times = [process.cpu_times() for process in (server, *server.children(recursive=True))]
    return sum(spent.user + spent.system for spent in times)


def peak_megabytes(server):
    statuses = (Path(f"/proc/{process.pid}/status").read_text() for process in [server, *server.children()])
    return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1000


def cost_of(server, work, *arguments):
    """Return the server's processor seconds for some work."""
    before = processor_seconds(server)
    work(*arguments)
    return processor_seconds(server) - before


def edit_and_ask(visitor, file, number, question):
    file.write_text(f"{file.read_text()}\n\nEdit{number}x is a line about bees.\n")
    time.sleep(SETTLE_SECONDS)
    while f"Edit{number}x" not in visitor.get("/wiki/edited").text:
        time.sleep(SETTLE_SECONDS)
    visitor.begin().ask(question)


def invite_with_a_page(settings, number):
    with closing(state.connect(settings)) as database:
        role = read_roles(Path(settings.roles)).by_name["recruiter"]
        return Invites(database).create(role, label=f"Firm {number}", home=f"pages/{number}")[1]


def add_pages(notes, numbers):
    (notes / "pages").mkdir(exist_ok=True)
    for number in numbers:
        (notes / f"pages/{number}.md").write_text(PAGE)


def overview_seconds(settings, owner, numbers):
    add_pages(Path(settings.notes), numbers)
    for number in numbers:
        invite_with_a_page(settings, number)
    time.sleep(8)
    owner.get("/admin")
    return statistics.median(owner.get("/admin").elapsed.total_seconds() for _ in range(9))


def write_site(settings, source, copies):
    """Write copies of the source's notes, a note to edit, the invites' pages and two roles."""
    notes = Path(settings.notes)
    for copy in range(copies):
        shutil.copytree(source, notes / str(copy))
    (notes / "edited.md").write_text("I keep bees.")
    add_pages(notes, range(INVITES))
    Path(settings.roles, "public.toml").write_text('allow = ["**"]\ndeny = ["0/books"]')
    Path(settings.roles, "recruiter.toml").write_text('allow = ["**"]')


def embed_beforehand(settings, kept):
    """Start the site once, so that its notes are embedded. The folder `kept` hands the vectors on to the next run."""
    Path(settings.data).mkdir()
    if (kept / "embeddings.db").exists():
        shutil.copy(kept / "embeddings.db", settings.data)
    with serving(settings):
        pass
    shutil.copy(Path(settings.data, "embeddings.db"), kept)


def first_question_cost(settings, url, server, number, question):
    headers = {"Authorization": f"Bearer {invite_with_a_page(settings, number)}"}
    with Visitor(base_url=url, timeout=120, trust_env=False, headers=headers) as holder:
        return cost_of(server, holder.ask, question)


def report_overview(settings, owner):
    with closing(state.connect(settings)) as database:
        owner.get("/admin/login", params={"token": SignIns(database).issue("link")[1]})
    few = overview_seconds(settings, owner, range(INVITES, 20))
    many = overview_seconds(settings, owner, range(20, 200))
    report("the Overview, with 200 invites against 20", 1000 * many, 1000 * few, "ms", "10x")


def measure(source, copies, kept, questions):
    """Return the processor seconds of each kind of work, on a site with this many copies of the notes."""
    with tempfile.TemporaryDirectory() as scratch, open_to_all(Path(scratch), search="sqlite") as settings:
        notes = Path(scratch)
        write_site(settings, source, copies)
        embed_beforehand(settings, kept)
        with serving(settings) as (url, process), Visitor(base_url=url, timeout=120, trust_env=False) as visitor:
            server = psutil.Process(process.pid)
            start = processor_seconds(server)
            time.sleep(8)
            visitor.ask(questions[-1])
            edits = []
            for number in range(EDITS):
                edits.append(cost_of(server, edit_and_ask, visitor, notes / "edited.md", number, questions[number]))
            first_questions = []
            for number in range(INVITES):
                first_questions.append(first_question_cost(settings, url, server, number, questions[EDITS + number]))
            print(f"{len(list(notes.rglob('*.md')))} notes: {peak_megabytes(server):.0f} MB at the peak", flush=True)
            if copies == 1:
                report_overview(settings, visitor)
    return {
        "a start": start,
        "an edit and the next question": statistics.fmean(edits),
        "an invite's first question": statistics.fmean(first_questions),
    }


def main(folder, data):
    questions = [case.question for case in read_cases(folder / "questions.jsonl")]
    small = measure(folder / "notes", 1, data, questions)
    large = measure(folder / "notes", 10, data, questions)
    for name in small:
        target = "none" if name == "a start" else "2x"
        report(f"{name}, at ten times the notes", large[name], small[name], "s", target)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as kept:
        data = sys.argv[2] if len(sys.argv) > 2 else kept
        main(Path(sys.argv[1]), Path(data))
