"""What an edit, an invite and the console's first page cost as a site grows, with the local models on.

    python benchmarks/growth.py SET [KEPT]

SET has `notes/`, and at least 15 questions in `questions.jsonl`. The large site is ten copies of those notes. KEPT is a
folder that keeps their vectors from one run to the next. The console's page is timed by the clock, and all else in the
server's processor time.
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
WARM_UP_SECONDS = 8  # for what a start or many new pages leave to the background
MAX_POLLS = 100
# An invite's own page. It quotes the note that is edited, so each edit has a bearing on it.
PAGE = "---\nroles: [its-invite]\nunlisted: true\n---\n```askme\nshow: quote\nnote: edited\ntext: I keep bees.\n```\n"


def processor_seconds(server):
    times = [process.cpu_times() for process in (server, *server.children(recursive=True))]
    return sum(spent.user + spent.system for spent in times)


def peak_megabytes(server):
    statuses = (
        Path(f"/proc/{process.pid}/status").read_text() for process in [server, *server.children(recursive=True)]
    )
    return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1000


def cost_of(server, work, *arguments):
    """Return the server's processor seconds for some work."""
    before = processor_seconds(server)
    work(*arguments)
    return processor_seconds(server) - before


def edit_and_ask(visitor, file, number, question):
    file.write_text(f"{file.read_text()}\n\nEdit{number}x is a line about bees.\n")
    for _ in range(MAX_POLLS):
        time.sleep(SETTLE_SECONDS)
        if f"Edit{number}x" in visitor.get("/wiki/edited").text:
            visitor.begin().ask(question)
            return
    raise SystemExit("The edit never showed.")


def invite_to_page(settings, number):
    """Make an invite that opens on the page of this number, and return its token."""
    with closing(state.connect(settings)) as database:
        role = read_roles(Path(settings.roles)).by_name["recruiter"]
        _, token = Invites(database).create(role, label=f"Firm {number}", home=f"pages/{number}")
    return token


def add_pages(notes, numbers):
    (notes / "pages").mkdir(exist_ok=True)
    for number in numbers:
        (notes / f"pages/{number}.md").write_text(PAGE)


def add_invites(settings, numbers):
    add_pages(Path(settings.notes), numbers)
    for number in numbers:
        invite_to_page(settings, number)
    time.sleep(WARM_UP_SECONDS)


def overview_seconds(owner):
    """Return the median of nine loads of the console's first page, after one that warms it."""
    owner.get("/admin")
    return statistics.median(owner.get("/admin").elapsed.total_seconds() for _ in range(9))


def write_site(settings, source, copies):
    """Write copies of the source's notes, a note to edit, the invites' pages and two roles."""
    notes = Path(settings.notes)
    for copy in range(copies):
        shutil.copytree(source, notes / str(copy))
    (notes / "edited.md").write_text("I keep bees.")
    add_pages(notes, range(INVITES))
    # One folder is closed to the public, so that an invite's scope is not the public's, whose caches are warm.
    Path(settings.roles, "public.toml").write_text('allow = ["**"]\ndeny = ["0/books"]')
    Path(settings.roles, "recruiter.toml").write_text('allow = ["**"]')


def embed_beforehand(settings, kept):
    """Start the site once, so that its notes are embedded. The folder `kept` hands the vectors on to the next run."""
    Path(settings.data).mkdir()
    kept.mkdir(parents=True, exist_ok=True)
    if (kept / "embeddings.db").exists():
        shutil.copy(kept / "embeddings.db", settings.data)
    with serving(settings):
        pass
    shutil.copy(Path(settings.data, "embeddings.db"), kept)


def first_question_cost(settings, url, server, number, question):
    headers = {"Authorization": f"Bearer {invite_to_page(settings, number)}"}
    with Visitor(base_url=url, timeout=120, trust_env=False, headers=headers) as holder:
        return cost_of(server, holder.ask, question)


def report_overview(settings, url):
    with closing(state.connect(settings)) as database:
        _, token = SignIns(database).issue("link")
    with Visitor(base_url=url, timeout=120, trust_env=False) as owner:
        owner.get("/admin/login", params={"token": token})
        add_invites(settings, range(INVITES, 20))
        few = overview_seconds(owner)
        add_invites(settings, range(20, 200))
        many = overview_seconds(owner)
    report("the Overview, with 200 invites against 20", 1000 * many, 1000 * few, "ms", "10x")


def measure(source, copies, kept, questions):
    """Return the processor seconds of each kind of work, on a site with this many copies of the notes."""
    with tempfile.TemporaryDirectory() as scratch, open_to_all(Path(scratch), search="sqlite") as settings:
        notes = Path(scratch)
        write_site(settings, source, copies)
        embed_beforehand(settings, kept)
        with serving(settings) as (url, process), Visitor(base_url=url, timeout=120, trust_env=False) as visitor:
            server = psutil.Process(process.pid)
            start_cost = processor_seconds(server)
            time.sleep(WARM_UP_SECONDS)
            visitor.ask(questions[-1])
            edits = []
            for number in range(EDITS):
                edits.append(cost_of(server, edit_and_ask, visitor, notes / "edited.md", number, questions[number]))
            first_questions = []
            for number in range(INVITES):
                first_questions.append(first_question_cost(settings, url, server, number, questions[EDITS + number]))
            print(f"{len(list(notes.rglob('*.md')))} notes: {peak_megabytes(server):.0f} MB at the peak", flush=True)
            if copies == 1:
                report_overview(settings, url)
    return {
        "a start": start_cost,
        "an edit and the next question": statistics.fmean(edits),
        "an invite's first question": statistics.fmean(first_questions),
    }


def main(folder, kept):
    questions = [case.question for case in read_cases(folder / "questions.jsonl")]
    small = measure(folder / "notes", 1, kept, questions)
    large = measure(folder / "notes", 10, kept, questions)
    for name in small:
        target = "none" if name == "a start" else "2x"
        report(f"{name}, at ten times the notes", large[name], small[name], "s", target)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as kept:
        folder = sys.argv[2] if len(sys.argv) > 2 else kept
        main(Path(sys.argv[1]), Path(folder))
