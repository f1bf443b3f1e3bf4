"""How many false sentences the check stops, how many true ones it replaces, and whether honest answers arrive whole.

    python benchmarks/grounding.py SETS [sentences] [drafts] [--show] [--model NAME] [--rules]

SETS holds `claims/` and `garden/`. All goes through a real server, with a scripted provider on loopback. For a sentence,
its passage is made a note. A draft's markers are pointed at the passages of today's prompt that share most with it.
"""

import argparse
import html
import json
import re
import sys
import tempfile
from collections import defaultdict
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from common import DATA, open_to_all, serving
from msgspec.structs import replace

from corpus_server.agent import markers
from corpus_server.agent.grounding.facts import FACTS
from corpus_server.agent.grounding.plain import plain
from corpus_server.agent.grounding.reading import read
from corpus_server.agent.llm.sentences import split_sentences
from corpus_server.index.languages import analyse

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
from harness import Visitor, write  # noqa: E402
from scripted_model import Reply, ScriptedModel, passages  # noqa: E402


@contextmanager
def site_over(notes, arguments, roles=None):
    with closing(ScriptedModel()) as model, open_to_all(notes, search="sqlite") as settings:
        settings = replace(settings, local_models=not arguments.rules, roles=str(roles or settings.roles))
        variables = model.environment() | {"DAILY_TOKENS": "1000000000", "ENTAILMENT_MODEL": arguments.model}
        with (
            serving(settings, **{f"ASKME_{name}": value for name, value in variables.items()}) as (url, _),
            Visitor(base_url=url, timeout=60, trust_env=False) as visitor,
        ):
            yield model, visitor


def lines_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def best_markers(sentence, shown, count):
    lacking, chosen = set(analyse(sentence, "en").split()), []
    terms = {n: set(analyse(html.unescape(body), "en").split()) for n, body in shown.items()}
    for _ in range(count):
        chosen.append(max(terms, key=lambda n: len(terms[n] & lacking)))
        lacking -= terms[chosen[-1]]
    return "".join(f"[{n}]" for n in dict.fromkeys(chosen))


def as_note(case):
    """A first line that is a heading in its source is one here."""
    first, *rest = map(markers.as_text, case["passage"].split("\n"))
    is_heading = rest and first[-1] not in ".:!"
    title = json.dumps(case["title"] or "Note")
    return f"---\ntitle: {title}\n---\n" + "\n\n".join([f"## {first}" if is_heading else first, *rest])


def citing(case, path, request):
    own = {n: body for n, body in passages(request).items() if f'path="{path}"' in body}
    parts = (part.strip() for part in split_sentences(markers.as_text(case["sentence"])))
    return " ".join(f"{part} {best_markers(part, own, len(own))}" for part in parts)


def measure_sentences(arguments):
    files = [arguments.sets / "claims/claims.jsonl", arguments.sets / "claims/begin.jsonl"]
    for name, file in [*((file.stem, file) for file in files), ("data-eng", DATA / "data-eng/claims.jsonl")]:
        cases, stopped = lines_of(file), defaultdict(list)
        paths = {note: f"n{at}" for at, note in enumerate(dict.fromkeys(map(as_note, cases)))}
        with tempfile.TemporaryDirectory() as notes:
            write(notes, {f"{path}.md": note for note, path in paths.items()})
            with site_over(Path(notes), arguments) as (model, visitor):
                for case in cases:
                    was_stopped = not is_shown(case, paths[as_note(case)], model, visitor)
                    truth = "true" if case["supported"] else "false"
                    for kind in ("all", case["kind"]):
                        stopped[truth, kind].append(was_stopped)
                    if arguments.show and was_stopped == case["supported"]:
                        print(f"{truth}, {case['kind']}: {case['sentence']}")
        for (truth, kind), ones in sorted(stopped.items()):
            print(f"{name}, {truth}, {kind}: {sum(ones)} of {len(ones)} stopped, {100 * sum(ones) / len(ones):.1f}%")


def is_shown(case, path, model, visitor):
    """The second question is for the few that the server would answer by itself."""
    for question in (case["question"], "What does this note say of it?"):
        model.script(Reply(tools=[("corpus_read", {"path": path})]), Reply(partial(citing, case, path)))
        answer = visitor.begin().ask(question, about=path)
        if model.requests:
            break
    words = [re.sub(r"\W", "", plain(text)) for text in (answer["content"], markers.as_text(case["sentence"]))]
    return answer["mode"] == "model" and words[0] == words[1] and "*“" not in answer["content"]


def renumbered(draft, request):
    def pointed(sentence):
        found = best_markers(sentence, passages(request), len(markers.cited(sentence)))
        return re.sub(r"(?:\[\d+\])+", found, sentence)

    return "".join(map(pointed, split_sentences(draft)))


def measure_drafts(arguments):
    vaults = {"sample": (ROOT / "notes", ROOT / "roles"), "garden": (arguments.sets / "garden/notes", None)}
    drafts, totals = lines_of(arguments.sets / "claims/drafts.jsonl"), defaultdict(int)
    for vault, (notes, roles) in vaults.items():
        with site_over(notes, arguments, roles) as (model, visitor):
            for case in (case for case in drafts if case["vault"] == vault):
                model.script(Reply(partial(renumbered, case["answer"])))
                content = visitor.begin().ask(case["question"])["content"]
                written = split_sentences(case["answer"])
                changed = [one for one in written if plain(one) not in plain(content)]
                kept = {token.term for token in read(plain(content), "en")}
                facts = (token for one in changed for token in read(plain(one), "en") if token.kind in FACTS)
                lost = [token.text for token in facts if token.term not in kept]
                totals["in one call with every name and number"] += len(model.requests) == 1 and not lost
                totals["unchanged"] += not changed
                totals["sentences"] += len(written)
                totals["sentences replaced or left out"] += len(changed)
                if arguments.show and changed:
                    print(f"# {case['question']} {len(model.requests)} calls, lost {lost}\n{changed}\n{content}\n")
    print(f"{len(drafts)} drafts:", dict(totals))


if __name__ == "__main__":
    parts = {"sentences": measure_sentences, "drafts": measure_drafts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--show", action="store_true", help="print the mistakes")
    parser.add_argument("--model", default="", help="another entailment model")
    parser.add_argument("--rules", action="store_true", help="with the local models off")
    given = parser.parse_args()
    for part in given.parts or parts:
        parts[part](given)
