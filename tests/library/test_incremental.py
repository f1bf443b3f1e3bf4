"""What is worked out from an earlier state, or from another reader's notes, is just what it would be from nothing."""

import random

import pytest
from harness import write

from corpus_server.access.scope import OWNER, Audience, Wall
from corpus_server.index.lexicon import Lexicon

PATHS = ["a", "A b", "x/a", "x/index", "y/x/a-b", "y/_index", "y/c", "C# notes", "z/v1.2", "why?/c"]
NAMES = [
    "a",
    "A b",
    "a-b",
    "x",
    "x/a",
    "y",
    "c",
    "C# notes",
    "v1.2",
    "Boat",
    "the boat/a",
    "old/one",
    "p.png",
    "nothing",
]
ADDRESSES = ["a.md", "../", "./x/", "/old/one/index.html?x=a/b", "/y/c.html", "../a%20b.md", "p.png"]
KEYS = ["", "", "title: Boat", "aliases: [c, the boat/a]", "permalink: /old/one/", "draft: true", "roles: [guest]"]
ROLES = {"public": 'allow = ["**"]\ndeny = ["x/**"]', "guest": 'allow = ["**"]'}
READERS = [Audience(), Audience("guest"), Audience("guest", denied=("x/a",)), OWNER]


def text(chance):
    """Return a random note, with links, keys and perhaps a private part."""
    links = [f"[[{name}|{chance.choice(['oak', 'elm', 'ash'])}]]" for name in chance.sample(NAMES, 3)]
    links.append(f"[yew]({chance.choice(ADDRESSES)})")
    part = f"> [!private|guest]\n> [[{chance.choice(NAMES)}|fir]]\n" if chance.random() < 0.3 else ""
    return f"---\n{chance.choice(KEYS)}\n---\nWord{chance.randrange(9)} {' '.join(links)}\n\n{part}"


def change(folder, chance):
    """Write, rename or delete one random file."""
    file = folder / f"{chance.choice(PATHS)}.md"
    other = folder / f"{chance.choice(PATHS)}.md"
    if chance.random() < 0.15:
        write(folder, {chance.choice(["p.png", "x/p.png"]): b"picture"})
    elif not file.exists() or chance.random() < 0.5:
        write(folder, {file: text(chance)})
    elif not other.exists() and other.parent.exists():
        file.rename(other)
    else:
        file.unlink()


def facts_of(lexicon):
    links = lexicon.collection.links
    return links.targets, links.sources, dict(lexicon.note_counts), lexicon.names, lexicon.link_words, lexicon.called


@pytest.mark.parametrize("seed", range(6))
def test_links_and_words_do_not_depend_on_what_came_before(library_of, seed):
    chance = random.Random(seed)
    library = library_of({f"{path}.md": text(chance) for path in PATHS[::2]}, ROLES)
    for _ in range(40):
        change(library.notes_folder, chance)
        library.refresh()
        wall = library.wall
        reader = chance.choice(READERS)
        afresh = Wall(library.wall_with(None).vault, wall.roles, wall.site, wall.past).scope(reader).collection
        kept_up = wall.scope(reader).collection
        assert kept_up.notes == afresh.notes
        assert facts_of(library.words.lexicon(kept_up)) == facts_of(Lexicon(afresh, library.words.terms_of, None))
