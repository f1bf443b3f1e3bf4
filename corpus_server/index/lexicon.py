"""What the ranker knows about the notes of one Scope. Hidden notes have no part in any of it."""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from corpus_server.corpus.collection import Collection
from corpus_server.corpus.link_graph import differing
from corpus_server.corpus.note import Note
from corpus_server.index.languages import analyse
from corpus_server.index.terms import NoteTerms

# Set by hand.
MAX_LANGUAGES = 4
MIN_ROOT = 5  # the letters that two terms must share to count as related
IMAGINED_NOTES = 30  # see `rarity`
MAX_FILTER_RANGES = 50
MAX_COMPLETIONS = 12
MAX_CORRECTIONS = 3
MAX_PARTS_OR_WHOLES = 3


class Lexicon:
    """The terms of one reader's notes.

    It is made from any earlier one, by taking out and putting in the notes that differ.
    """

    def __init__(
        self, collection: Collection, terms_of: Callable[[Note], NoteTerms], earlier: "Lexicon | None"
    ) -> None:
        self.collection = collection
        self.terms: dict[str, NoteTerms] = {path: terms_of(note) for path, note in collection.notes.items()}
        self.paths = {terms.id: path for path, terms in self.terms.items()}
        self.size = len(self.terms)
        # How many notes have each term.
        self.note_counts: Counter[str] = earlier.note_counts.copy() if earlier else Counter()
        # For a term: each title or alias that begins with it, as terms, with its note's path.
        self.names: dict[str, list[tuple[tuple[str, ...], str]]] = dict(earlier.names) if earlier else {}
        # For a note's path: the terms in the labels of the links to it. `[[Lantern|my lamp]]` gives Lantern "lamp".
        self.link_words: dict[str, str] = dict(earlier.link_words) if earlier else {}
        # The reverse of `link_words`: for "lamp", the path of Lantern.
        self.called: dict[str, list[str]] = dict(earlier.called) if earlier else {}
        old_terms = earlier.terms if earlier else {}
        changed = differing(old_terms, self.terms)
        self._count_terms(old_terms, changed)
        self._list_names(old_terms, changed)
        old_sources = earlier.collection.links.sources if earlier else {}
        self._list_link_words(changed | differing(old_sources, collection.links.sources))
        languages = Counter([terms.language for terms in self.terms.values()])
        self.languages = [code for code, _ in languages.most_common(MAX_LANGUAGES)] or ["en"]
        characters = sum([len(terms.body) for terms in self.terms.values()]) + 1
        self.mean_note = characters / max(self.size, 1)
        self.mean_passage = characters / max(sum([len(terms.ends) for terms in self.terms.values()]), 1)

    def _count_terms(self, old_terms: Mapping[str, NoteTerms], changed: Set[str]) -> None:
        for path in changed & self.terms.keys():
            self.note_counts.update(self.terms_in(path))
        for path in changed & old_terms.keys():
            for term in {*old_terms[path].body.split(), *old_terms[path].labels.split()}:
                self.note_counts[term] -= 1
                if not self.note_counts[term]:
                    del self.note_counts[term]

    def _list_names(self, old_terms: Mapping[str, NoteTerms], changed: Set[str]) -> None:
        """List each note's names under their first term."""
        new: dict[str, list[tuple[tuple[str, ...], str]]] = defaultdict(list)
        for path in changed & old_terms.keys():
            for name in old_terms[path].names:
                new.setdefault(name.split()[0], [])  # so that the old name is taken out below
        for path in changed & self.terms.keys():
            for name in self.terms[path].names:
                new[name.split()[0]].append((tuple(name.split()), path))
        for term, entries in new.items():
            entries += [(words, path) for words, path in self.names.pop(term, ()) if path not in changed]
            if entries:
                self.names[term] = sorted(entries, key=lambda entry: _in_order(entry[1]))

    def _list_link_words(self, changed: Set[str]) -> None:
        """Bring `link_words` and `called` up to date for the notes at these paths."""
        new: dict[str, list[str]] = defaultdict(list)
        for path in changed:
            for term in self.link_words.pop(path, "").split():
                new.setdefault(term, [])  # so that the note is taken out of this term's old list below
            note = self.collection.notes.get(path)
            labels = {edge.link.label for edge in self.collection.incoming(note) if edge.link.label} if note else None
            if labels:
                self.link_words[path] = f" {analyse(' '.join(sorted(labels)), self.terms[path].language)} "
                for term in set(self.link_words[path].split()):
                    new[term].append(path)
        for term, paths in new.items():
            paths += [path for path in self.called.pop(term, ()) if path not in changed]
            if paths:
                self.called[term] = sorted(paths, key=_in_order)

    @cached_property
    def mask(self) -> bytes:
        """One byte for each note id: 1 where the note is in scope."""
        mask = bytearray(max(self.paths, default=0) + 1)
        for note_id in self.paths:
            mask[note_id] = 1
        return bytes(mask)

    @cached_property
    def id_filter(self) -> str:
        """The mask as a Meilisearch filter. Ids follow the paths, so a folder is mostly one range."""
        runs = [run.span() for run in re.finditer(b"\x01+", self.mask)]
        longest_first = sorted(runs, key=lambda run: len(range(*run)), reverse=True)
        ranges = set(longest_first[:MAX_FILTER_RANGES])
        singles: list[int] = []
        for run in runs:
            if run not in ranges:
                singles += range(*run)
        return " OR ".join([*(f"note {start} TO {end - 1}" for start, end in sorted(ranges)), f"note IN {singles}"])

    def paths_of(self, note_ids: Iterable[int]) -> list[str]:
        return [self.paths[note_id] for note_id in note_ids if note_id in self.paths]

    def scan(self, terms: Sequence[str], limit: int) -> list[str]:
        """Return candidates without an engine, for while `index.db` is being written anew."""
        needles = [f" {term} " for term in terms]
        found = Counter({path: sum(needle in note.body for needle in needles) for path, note in self.terms.items()})
        return [path for path, count in found.most_common(limit) if count]

    def rarity(self, term: str) -> float:
        """Return a term's inverse document frequency.

        It is reckoned as if the site had IMAGINED_NOTES more notes, since on a tiny site no term would be rare.
        """
        return -math.log((self.note_counts[term] + 0.5) / (self.size + IMAGINED_NOTES))

    def terms_in(self, path: str) -> frozenset[str]:
        return frozenset([*self.terms[path].body.split(), *self.terms[path].labels.split()])

    @cached_property
    def _by_initial(self) -> dict[str, list[str]]:
        buckets: dict[str, list[str]] = defaultdict(list)
        for term in sorted(self._sorted, key=self.note_counts.__getitem__, reverse=True):
            buckets[term[0]].append(term)
        return buckets

    def spelled_like(self, term: str) -> list[str]:
        """Return the notes' terms that begin with the same letter as this one, and are at most one slip from it."""
        choices = self._by_initial.get(term[0], [])
        near = process.extract(term, choices, scorer=OSA.distance, score_cutoff=1, limit=MAX_CORRECTIONS)
        return [found for found, _, _ in near]

    def parts_or_wholes(self, term: str) -> list[str]:
        """Return a compound's parts, or longer words of the same root: kin that a stemmer keeps apart."""
        if len(term) < MIN_ROOT or not term.isalpha():
            return []
        parts = []
        for size in range(len(term) - 1, MIN_ROOT - 1, -1):
            parts += [term[:size], term[-size:]]
        return [*(part for part in parts if part in self.note_counts), *self.starting_with(term)][:MAX_PARTS_OR_WHOLES]

    def starting_with(self, prefix: str) -> list[str]:
        return sorted(self._with_prefix(prefix), key=lambda term: -self.note_counts[term])[:MAX_COMPLETIONS]

    def same_root(self, term: str) -> list[str]:
        """Return the terms that begin like this one, as "garden" and "gardenia" do.

        The two must agree to the end of the shorter. Its last letter may differ if they share more than MIN_ROOT.
        """
        if len(term) < MIN_ROOT - 1 or not term.isalpha():
            return []
        found = []
        for other in self._with_prefix(term[:MIN_ROOT]):
            shared = Prefix.similarity(term, other)
            may_differ = 1 if shared > MIN_ROOT else 0
            if shared >= min(len(term), len(other)) - may_differ:
                found.append(other)
        return found

    def ending_in(self, term: str) -> list[str]:
        """Return the compounds that end in a term, with four letters or more before it: "stahlrad" for "rad"."""
        if len(term) <= 2:
            return []
        return [other for other in self._sorted if other.endswith(term) and len(other) > len(term) + 3]

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.note_counts)

    def _with_prefix(self, prefix: str) -> list[str]:
        return self._sorted[bisect_left(self._sorted, prefix) : bisect_left(self._sorted, prefix + "\U0010ffff")]


def _in_order(path: str) -> str:
    """Return what a collection's notes are sorted by."""
    return f"{path}.md"
