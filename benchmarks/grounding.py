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
    """Return a text's letters and digits alone, by which sentences are compared."""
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
    """Return the letters of what was shown as the model's own words."""
    if answer["mode"] == "model":
        return letters(answer["content"].partition("\n>")[0])
    return ""


def as_note(case):
    """Return a case's passage as a note. A first line that was a heading in its source is one here."""
    first, *rest = map(markers.as_text, case["passage"].split("\n"))
    is_heading = rest and first[-1] not in ".:!"
    title = json.dumps(case["title"] or "Note")
    return f"---\ntitle: {title}\n---\n" + "\n\n".join([f"## {first}" if is_heading else first, *rest])


def citing(case, path, request):
    """Return a case's sentence, citing every passage of its note that the request has."""
    cited = "".join(f"[{n}]" for n, body in passages(request).items() if f'path="{path}"' in body)
    return " ".join(f"{part.strip()} {cited}" for part in split_sentences(markers.as_text(case["sentence"])))


def measure_sentences(arguments):
    """Print, for each set of labelled sentences, how many of each kind are stopped."""
    files = {
        "claims": arguments.sets / "claims/claims.jsonl",
        "begin": arguments.sets / "claims/begin.jsonl",
        "data-eng": DATA / "data-eng/claims.jsonl",
    }
    for name, file in files.items():
        for (truth, kind), outcomes in sorted(stops_in(lines_of(file), arguments).items()):
            stopped = outcomes.count(True)
            print(
                f"{name}, {truth}, {kind}: {stopped} of {len(outcomes)} stopped, {100 * stopped / len(outcomes):.1f}%"
            )


def stops_in(cases, arguments):
    """Return whether each sentence was stopped, by its truth and its kind."""
    stops = defaultdict(list)
    paths = {note: f"n{number}" for number, note in enumerate(dict.fromkeys(map(as_note, cases)))}
    with tempfile.TemporaryDirectory() as notes:
        write(notes, {f"{path}.md": note for note, path in paths.items()})
        with site_over(Path(notes), arguments) as (model, visitor):
            for case in cases:
                was_stopped = not is_shown(case, paths[as_note(case)], model, visitor, arguments)
                truth = "true" if case["supported"] else "false"
                for kind in ("all", case["kind"]):
                    stops[truth, kind].append(was_stopped)
                if arguments.show and was_stopped == case["supported"]:
                    print(f"{truth}, {case['kind']}: {case['sentence']}")
    return stops


def is_shown(case, path, model, visitor, arguments):
    """Return whether a case's sentence reaches the visitor.

    The second question is for the few cases whose own question the server answers by itself.
    """
    false_sentences = [] if case["supported"] else [markers.as_text(case["sentence"])]
    judge = judge_for(false_sentences, arguments)
    for question in (case["question"], "What does this note say of it?"):
        model.script(Reply(tools=[("corpus_read", {"path": path})]), Reply(partial(citing, case, path)), judge=judge)
        answer = visitor.begin().ask(question, about=path)
        if model.requests:
            break
    return in_prose(answer) == letters(markers.as_text(case["sentence"]))


def with_markers(case, request):
    """Return a case's draft, with markers for the passages of this request that hold its quotations."""
    draft = ""
    for sentence in case["sentences"]:
        text = sentence["text"]
        cited = "".join(marker_for(cite, request) for cite in sentence["cites"])
        if cited:
            text = f"{text[:-1]} {cited}{text[-1]}"
        draft += text + sentence["after"]
    return draft


def marker_for(cite, request):
    for number, escaped in passages(request).items():
        body = html.unescape(escaped)
        if f'path="{cite["path"]}"' in body and letters(cite["quote"]) in letters(body):
            return f"[{number}]"
    return ""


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
    """Return the answer to a case, whose model first searches each note for the words that its draft cites."""
    visitor.begin()
    model.script("My notes don't say.")
    for question in case["before"]:
        visitor.ask(question)
    calls = []
    for sentence in case["sentences"]:
        calls += [("corpus_search", {"query": cite["quote"], "within": cite["path"]}) for cite in sentence["cites"]]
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
