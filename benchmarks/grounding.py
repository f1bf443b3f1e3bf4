"""How many false sentences the check stops, and how many true ones.

    python benchmarks/grounding.py SETS [--seed N] [--show]

SETS holds `xquad-en/`, `garden/` and `claims/`. In the first two, false sentences are made by script from the notes' own. The true
ones, in data/, are model-written and model-labelled. The held-out ones had no part in setting the rules.
"""

import argparse
import json
import random
import re
from collections import defaultdict
from pathlib import Path

from common import DATA

from corpus_server.agent.grounding.check import Checker
from corpus_server.agent.markers import as_text
from corpus_server.corpus.parse import parse_note
from corpus_server.corpus.text import sentences
from corpus_server.tools.results import Excerpt, Line

EACH_KIND = 150
YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
NUMBER = re.compile(r"(?<![\w.,-])\d{1,3}(?:[.,]\d+)*(?![\w-]|[.,]\d)")
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})*\b")
NEGATION = re.compile(r"\b(?:not|never) |(?<=do)n['’]t|(?<=does|.did|..is|.are|.was)n['’]t|(?<=\bwith)out\b")
AUXILIARY = re.compile(r"\b(?:is|are|was|were|can|will|should|would|could)\b(?= [a-z])")


def read_passages(notes: Path) -> list[Excerpt]:
    """All as the owner's own words: whose they are is a rule of its own, and not what is measured here."""
    passages = []
    for file in sorted(notes.rglob("*.md")):
        note = parse_note(file.relative_to(notes).with_suffix("").as_posix(), file.read_bytes())
        for index, passage in enumerate(note.passages):
            lines = tuple(Line(block.prose, block.anchor, block.kind) for block in note.blocks_of(passage))
            about = {"path": note.path, "title": note.title, "heading": passage.heading, "date": note.meta.date}
            passages.append(Excerpt(**about, url="", index=index, lines=lines, language="en"))
    return passages


def false_sentences(passages, chance):
    """Yields (kind, sentence, cited passages)."""
    pool = [
        (sentence.strip(), passage)
        for passage in passages
        for line in passage.lines
        for sentence in sentences(line.text)
        if line.kind != "code" and 8 <= len(sentence.split()) <= 45 and re.fullmatch(r"[A-Z][^$\\]*\.\s*", sentence)
    ]

    def having(pattern):
        found = [(text, passage, match) for text, passage in pool if (match := pattern.search(text))]
        return chance.sample(found, min(len(found), EACH_KIND))

    def put(match, value):
        return match.string[: match.start()] + value + match.string[match.end() :]

    for kind, pattern in (("year", YEAR), ("number", NUMBER), ("name", NAME)):
        found = having(pattern)
        for text, passage, match in found:
            _, elsewhere, theirs = chance.choice(
                [f for f in found if f[1].path != passage.path and f[2][0] not in text]
            )
            value = theirs[0] if kind == "name" else str(int(re.sub(r"\D", "", match[0])) + chance.randint(1, 9))
            yield f"{kind} changed", put(match, value), [passage]
            yield f"{kind} swapped between two cited notes", put(match, theirs[0]), [passage, elsewhere]
            if nearby := [
                other for other in pattern.findall(passage.text) if other not in text and match[0] not in other
            ]:
                yield f"{kind} from the same passage", put(match, chance.choice(nearby)), [passage]
    for _, passage, match in having(NEGATION):
        yield "negation removed", put(match, ""), [passage]
    for text, passage, match in having(AUXILIARY):
        if not NEGATION.search(text):
            yield "negation added", put(match, match[0] + " not"), [passage]
    for text, passage in chance.sample(pool, EACH_KIND):
        yield (
            "from an unrelated note",
            text,
            [chance.choice([p for _, p in chance.sample(pool, 50) if p.path != passage.path])],
        )


def true_sentences(name, passages):
    files = {"true, used in tuning": "paraphrases.jsonl", "true, held out": "paraphrases-held-out.jsonl"}
    for kind, line in ((key, line) for key in files for line in (DATA / files[key]).read_text().splitlines()):
        case = json.loads(line)
        if case["set"] == name:
            own = [passage for passage in passages if passage.path == case["note"]]
            found = next(passage for passage in own if case["locator"] in " ".join(passage.text.split()))
            # A long paragraph is several passages, and the paraphrase may draw on any of them.
            anchors = {line.anchor for line in found.lines}
            cited = [passage for passage in own if anchors & {line.anchor for line in passage.lines}]
            yield kind, case["sentence"], cited


def written_by_models(file):
    """Whether each was stopped. These are the mistakes that models really make, which no script mirrors."""
    for case in map(json.loads, file.read_text().splitlines()):
        lines = tuple(Line(text, "", "text") for text in case["passage"].split("\n"))
        passage = Excerpt(path="a", title=case["title"], url="/a", index=0, lines=lines, language="en")
        verdict = Checker({1: passage}, case["question"]).check(as_text(case["sentence"]) + "[1]")
        yield f"claims, {'true' if case['supported'] else 'false'}", bool(verdict.problem)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--seed", type=int, default=2, help="1 was used in tuning")
    parser.add_argument("--show", action="store_true", help="print the mistakes, except on held-out sentences")
    arguments = parser.parse_args()
    stopped = defaultdict(list)
    for name in ("xquad-en", "garden"):
        passages = read_passages(arguments.sets / name / "notes")
        for kind, text, cited in [
            *false_sentences(passages, random.Random(arguments.seed)),
            *true_sentences(name, passages),
        ]:
            numbered = dict(enumerate(cited, 1))
            problem = Checker(numbered, "").check(as_text(text) + "".join(f"[{n}]" for n in numbered)).problem
            stopped[kind].append(bool(problem))
            if arguments.show and kind != "true, held out" and bool(problem) == kind.startswith("true"):
                print(f"{kind} | {problem} | {text}")
    stopped["all false, but for the same passage"] = [
        one for kind, ones in stopped.items() if not re.search("^true|same passage", kind) for one in ones
    ]
    for kind, was_stopped in written_by_models(arguments.sets / "claims/claims.jsonl"):
        stopped[kind].append(was_stopped)
    for kind, ones in sorted(stopped.items()):
        print(f"{kind:<42} {sum(ones):>5} of {len(ones):<5} {100 * sum(ones) / len(ones):5.1f}% stopped")


if __name__ == "__main__":
    main()
