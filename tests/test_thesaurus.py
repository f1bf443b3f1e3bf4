import re
from pathlib import Path

from corpus_server.search import thesaurus


def test_every_line_has_the_format_and_its_own_headword():
    lines = Path(thesaurus.__file__).with_suffix(".txt").read_text().splitlines()
    assert [line for line in lines if not re.fullmatch(r"\w+( \w+)?:( \w+)*( \|( \w+)*){0,2}", line)] == []
    heads = [line.partition(":")[0] for line in lines]
    assert heads == sorted(set(heads))


def test_a_headword_speaks_for_its_words_but_not_for_faint_ones_or_as_a_phrase():
    words = thesaurus.Thesaurus("boat: ship | sail | wave\ngive up: quit")
    assert list(words.evidence("boat")) == ["ship", "sail", "wave"]
    assert words.evidence("ship")["boat"] > words.evidence("sail")["boat"]
    assert words.evidence("wave") == words.evidence("quit") == {}
    assert list(words.evidence("give up")) == ["quit"]
