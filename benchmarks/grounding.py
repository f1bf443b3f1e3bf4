"""How many false sentences the check stops, how many true ones it leaves out, and whether honest answers arrive whole.

    python benchmarks/grounding.py SETS [sentences] [whole] [--judge labels|yes|none] [--show] [--model NAME] [--rules]

SETS holds `claims/`, `whole-answers/`, `designer/` and `garden/`. All goes through a real server, with a scripted provider
on loopback, which repeats its draft when asked for a rewrite. For a sentence, its passage is made a note. The judge
answers by the labels, which measures the plumbing and no model; or always says yes, and so fails its test; or is off.
"""

import argparse
import html
import json
import re
import tempfile
from collections import Counter, defaultdict
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from common import DATA, lines_of, site_with_provider
from harness import write
from scripted_model import ALWAYS_YES, Reply, ScriptedModel, claims, judging, passages

from corpus_server.agent import markers
from corpus_server.agent.grounding.plain import plain
from corpus_server.agent.llm.sentences import split_sentences

SETTINGS = {"labels": "on", "yes": "auto", "none": "off"}


@contextmanager
def site_over(notes, arguments):
    variables = {"ENTAILMENT_MODEL": arguments.model, "SECOND_OPINION": SETTINGS[arguments.judge]}
    with (
        closing(ScriptedModel()) as model,
        site_with_provider(notes, model, local_models=not arguments.rules, **variables) as visitor,
    ):
        yield model, visitor


def letters(text):
    return re.sub(r"\W", "", plain(text))


def judge_for(false_sentences, arguments):
    def verdict(claim):
        if any(letters(claim) in letters(false) for false in false_sentences):
            return "no, by its label"
        return "yes"

    if arguments.judge == "labels":
        return judging(verdict)
    return ALWAYS_YES


def in_prose(answer):
    """The letters of what was shown as the model's own."""
    if answer["mode"] == "model":
        return letters(answer["content"].partition("\n>")[0])
    return ""


def as_note(case):
    """A first line that is a heading in its source is one here."""
    first, *rest = map(markers.as_text, case["passage"].split("\n"))
    is_heading = rest and first[-1] not in ".:!"
    title = json.dumps(case["title"] or "Note")
    return f"---\ntitle: {title}\n---\n" + "\n\n".join([f"## {first}" if is_heading else first, *rest])


def citing(case, path, request):
    cited = "".join(f"[{n}]" for n, body in passages(request).items() if f'path="{path}"' in body)
    return " ".join(f"{part.strip()} {cited}" for part in split_sentences(markers.as_text(case["sentence"])))


def measure_sentences(arguments):
    files = [arguments.sets / "claims/claims.jsonl", arguments.sets / "claims/begin.jsonl"]
    for name, file in [*((file.stem, file) for file in files), ("data-eng", DATA / "data-eng/claims.jsonl")]:
        cases = lines_of(file)
        stopped = defaultdict(list)
        paths = {note: f"n{at}" for at, note in enumerate(dict.fromkeys(map(as_note, cases)))}
        with tempfile.TemporaryDirectory() as notes:
            write(notes, {f"{path}.md": note for note, path in paths.items()})
            with site_over(Path(notes), arguments) as (model, visitor):
                for case in cases:
                    was_stopped = not is_shown(case, paths[as_note(case)], model, visitor, arguments)
                    truth = "true" if case["supported"] else "false"
                    for kind in ("all", case["kind"]):
                        stopped[truth, kind].append(was_stopped)
                    if arguments.show and was_stopped == case["supported"]:
                        print(f"{truth}, {case['kind']}: {case['sentence']}")
        for (truth, kind), ones in sorted(stopped.items()):
            print(f"{name}, {truth}, {kind}: {sum(ones)} of {len(ones)} stopped, {100 * sum(ones) / len(ones):.1f}%")


def is_shown(case, path, model, visitor, arguments):
    """The second question is for the few that the server would answer by itself."""
    judge = judge_for([] if case["supported"] else [markers.as_text(case["sentence"])], arguments)
    for question in (case["question"], "What does this note say of it?"):
        model.script(Reply(tools=[("corpus_read", {"path": path})]), Reply(partial(citing, case, path)), judge=judge)
        answer = visitor.begin().ask(question, about=path)
        if model.requests:
            break
    return in_prose(answer) == letters(markers.as_text(case["sentence"]))


def with_markers(case, request):
    """A draft whose markers point at the passages of this request that hold its quotations."""
    shown = {n: html.unescape(body) for n, body in passages(request).items()}
    pieces = []
    for sentence in case["sentences"]:
        cited = []
        for cite in sentence["cites"]:
            own = {n: body for n, body in shown.items() if f'path="{cite["path"]}"' in body}
            cited += [f"[{n}]" for n, body in own.items() if letters(cite["quote"]) in letters(body)][:1]
        text = sentence["text"]
        pieces.append(f"{text[:-1]} {''.join(cited)}{text[-1]}" if cited else text)
        pieces.append(sentence["after"])
    return "".join(pieces)


def measure_whole_answers(arguments):
    drafts = lines_of(arguments.sets / "whole-answers/drafts.jsonl")
    totals = Counter()
    for name in ("designer", "garden"):
        with site_over(arguments.sets / name / "notes", arguments) as (model, visitor):
            for case in (case for case in drafts if case["set"] == name):
                answer = answer_to(case, model, visitor, arguments)
                totals["appealed"] += sum(len(claims(request)) for request in model.appeals[:1])
                for sentence in case["sentences"]:
                    truth = "true" if sentence["supported"] else "false"
                    arrived = letters(sentence["text"]) in in_prose(answer)
                    totals[truth] += 1
                    totals[f"{truth} that arrived"] += arrived
                    if arguments.show and arrived != sentence["supported"]:
                        print(f"{truth} ({answer['mode']}): {sentence['text']}")
                totals["uncertain"] += answer["uncertain"]
    print(f"{len(drafts)} whole answers:", dict(totals), f"{100 * totals['true that arrived'] / totals['true']:.1f}%")


def answer_to(case, model, visitor, arguments):
    """The model first searches each note for the words that its draft cites."""
    visitor.begin()
    model.script("My notes don't say.")
    for question in case["before"]:
        visitor.ask(question)
    cites = [cite for sentence in case["sentences"] for cite in sentence["cites"]]
    calls = [("corpus_search", {"query": cite["quote"], "within": cite["path"]}) for cite in cites]
    rounds = [Reply(tools=calls[start : start + 8]) for start in range(0, len(calls), 8)]
    false = [sentence["text"] for sentence in case["sentences"] if not sentence["supported"]]
    model.script(*rounds, Reply(partial(with_markers, case)), judge=judge_for(false, arguments))
    return visitor.ask(case["question"])


if __name__ == "__main__":
    parts = {"sentences": measure_sentences, "whole": measure_whole_answers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--judge", choices=SETTINGS, default="labels")
    parser.add_argument("--show", action="store_true", help="print the mistakes")
    parser.add_argument("--model", default="", help="another entailment model")
    parser.add_argument("--rules", action="store_true", help="with the local models off")
    given = parser.parse_args()
    for part in given.parts or parts:
        parts[part](given)
