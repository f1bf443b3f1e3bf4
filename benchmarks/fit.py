"""Fits the weights that read the local models' scores, and writes `corpus_server/search/answers/weights.json`.

    python benchmarks/fit.py

It uses the people of `training/examples` that the models were not trained on. Each becomes a site, with the posts and notes
of the others among its own, since a real site has far more that is beside the point. The weights for words alone, for
follow-ups, for rewordings and for prepared answers are left as they are.
"""

import asyncio
import random
import sys
import tempfile
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from common import ROOT, open_to_all
from fitting import Choice, Example, fit_choice, fit_logistic, write_weights

from corpus_server.access.scope import Audience
from corpus_server.profile.confirmed import plain_words
from corpus_server.search.answers.answering import BEST_PIECES, cover_of, find_answer
from corpus_server.search.answers.candidates import ranked
from corpus_server.search.answers.subject import Subject
from corpus_server.search.answers.weights import FILE, WEIGHTS, IsCovered, PieceFit
from corpus_server.site import open_site

sys.path.append(str(ROOT / "training"))
from people import Question, read_people

DECLINING_COST = 3.0  # of finding nothing where there is an answer, against listing the closest where there is none
WORDED_ALIKE = 24  # questions for each person
STRANGERS = 5  # the other people whose posts a site also has

# A search has two depths, each with its own weights: by vectors alone, and with the reranker.
EFFORTS = {"vectors": 0, "reranked": 1}
# At each depth, the features that rank a question's sentences.
RANKING = {
    "vectors": [
        "note",
        "passage_words",
        "overlap",
        "overlap_before",
        "length",
        "sentence_nearness",
        "passage_nearness",
    ],
    "reranked": ["overlap", "overlap_before", "sentence_nearness", "passage_nearness", "reranker"],
}
# At each depth, the features that tell whether the notes answer it at all.
COVER = {
    "vectors": ["base", "missing", "missing_of_a_fact", "passage_chance", "nearness"],
    "reranked": ["base", "missing", "missing_of_a_fact", "passage_chance", "nearness", "reranker"],
}


class Searched(NamedTuple):
    search: Any
    right_sentences: list[str]  # none, if the site does not answer the question
    candidates: dict[str, list]  # at each depth


def write_pages(folder, person, kinds):
    """Write a note for each of the person's pages that is of one of these kinds."""
    pages = defaultdict(list)
    for section, sentences in groupby(person.sentences, lambda sentence: sentence.section):
        if section.kind in kinds:
            pages[section.kind, section.year, section.page].append(as_markdown(section, sentences))
    for number, ((kind, year, title), sections) in enumerate(pages.items()):
        aliases = ["About"] if kind == "profile" else []
        front_matter = msgspec.json.encode({"title": title, "date": year, "aliases": aliases}).decode()
        place = folder / "posts" if kind == "post" else folder
        place.mkdir(exist_ok=True)
        (place / f"{person.name}-{number}.md").write_text(front_matter + "\n" + "\n\n".join(sections), encoding="utf-8")


def as_markdown(section, sentences):
    """Return a section under its heading. On a profile, each sentence is a paragraph of its own."""
    texts = [f"\n\n> {sentence.words}\n\n" if sentence.is_quoted else sentence.words for sentence in sentences]
    between = "\n\n" if section.kind == "profile" else " "
    heading = section.labels.partition(". ")[2].rstrip(".")
    if heading:
        return f"## {heading}\n\n{between.join(texts)}"
    return between.join(texts)


def is_right(candidate, right_sentences):
    """Return whether a candidate holds a right sentence, or is more than half of one."""
    words = plain_words(candidate.piece.words)
    for sentence in right_sentences:
        if sentence in words or (words in sentence and len(words) * 2 > len(sentence)):
            return True
    return False


def fit_ranking(depth, searches):
    """Fit the weights that put a question's sentences in order."""
    choices = []
    for searched in searches:
        candidates = searched.candidates[depth]
        are_right = [is_right(candidate, searched.right_sentences) for candidate in candidates]
        choices.append(Choice([candidate.features for candidate in candidates], are_right))
    unchanged = kept(WEIGHTS.fit[depth], "opening", "last_quoted", "prepared")
    WEIGHTS.fit[depth] = PieceFit(**fit_choice(choices, RANKING[depth]), **unchanged)


def fit_cover(depth, searches):
    """Fit the weights that tell whether the best sentences answer the question."""
    examples = []
    for search, right_sentences, candidates in searches:
        best_first = ranked(candidates[depth], WEIGHTS.fit[depth])
        is_found = any(is_right(candidate, right_sentences) for candidate in best_first[:BEST_PIECES])
        is_missed = right_sentences and not is_found
        if not best_first or is_missed:  # to decline a question whose answer was missed loses nothing
            continue
        cover = cover_of(search.query, search.best_word_score, best_first, search.lexicon)
        importance = DECLINING_COST if is_found else 1
        examples.append(Example(cover, is_found, importance))
    unchanged = kept(WEIGHTS.cover[depth], "followed", "prepared")
    WEIGHTS.cover[depth] = IsCovered(**fit_logistic(examples, COVER[depth]), **unchanged)


def kept(weights, *names):
    return {name: getattr(weights, name) for name in names}


def worded_alike(person, chance, *, are_answered):
    """Yield questions made of a sentence's own words. The written ones avoid those, and real ones often don't."""
    long_sentences = []
    for place, sentence in enumerate(person.sentences):
        if sentence.section.kind != "profile" and sentence.words.count(" ") >= 14:
            long_sentences.append((place, sentence.words.split()))
    for place, words in chance.sample(long_sentences, min(WORDED_ALIKE, len(long_sentences))):
        start = chance.randrange(len(words) - 9)
        kept_words = [word.strip(".,;:") for word in words[start : start + 10] if chance.random() < 0.7]
        text = " ".join(word for word in kept_words if word.lower() not in ("i", "you", "your", "my"))
        opening = chance.choice(["What", "Which", "Who", "When"])
        answers = [place] if are_answered else []
        yield Question(f"{opening} {text}?", "", answers)


def questions_for(person, unknown_people):
    """Return half of a person's own questions, some in their words, and some in the words of people the site lacks."""
    chance = random.Random(person.name)
    questions = [question for question in person.questions if not question.page][::2]
    questions += worded_alike(person, chance, are_answered=True)
    for other in unknown_people:
        questions += list(worded_alike(other, chance, are_answered=False))[: WORDED_ALIKE // 3]
    return questions


def search_for(question, person, site):
    """Return a question's search with its candidates, or None if the local models did not read it."""
    search = site.finder.find(site.library.scope(Audience()), question.text, 8)
    if not search.networks:
        return None
    right_sentences = [plain_words(person.sentences[place].words) for place in question.answers]
    candidates = {depth: find_answer(search, Subject(), effort=effort).best_first for depth, effort in EFFORTS.items()}
    return Searched(search, right_sentences, candidates)


async def searches_of(person, strangers, unknown_people):
    """Make a site of a person's pages and some strangers' posts, and search it for each question."""
    with tempfile.TemporaryDirectory() as folder:
        write_pages(Path(folder), person, ("profile", "post", "note"))
        for stranger in strangers:
            write_pages(Path(folder), stranger, ("post",))
        with open_to_all(Path(folder), search="sqlite") as settings:
            async with open_site(settings) as site:
                searches = [search_for(question, person, site) for question in questions_for(person, unknown_people)]
    return [searched for searched in searches if searched]


async def main():
    _, held_out = read_people()
    searches = []
    for person in held_out:
        others = [other for other in reversed(held_out) if other is not person]
        searches += await searches_of(person, others[:STRANGERS], others[STRANGERS:])
        print(f"{person.name}: {len(searches)} questions so far", flush=True)
    for depth in EFFORTS:
        fit_ranking(depth, searches)
        fit_cover(depth, searches)
    write_weights(FILE, WEIGHTS)
    print(f"Wrote {FILE}. The reranker's candidates depend on it, so run this twice after new training.")


if __name__ == "__main__":
    asyncio.run(main())
