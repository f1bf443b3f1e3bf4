"""Which notes are about the owner."""

from functools import lru_cache

from corpus_server.access.scope import Identity
from corpus_server.corpus.names import FOLDER_PAGE, REMEMBERED_NAMES
from corpus_server.corpus.note import Note
from corpus_server.corpus.page_kind import PageKind, kind_label
from corpus_server.profile.vocabulary import WORDS, words_of


def is_cv(note: Note, owner: str) -> bool:
    return note.meta.structured or is_named(note, "cv_names", owner)


def is_about_the_owner(note: Note, owner: str) -> bool:
    """Return whether it is the CV, the home page, or a page such as "About", "Now" or "Contact"."""
    meta = note.meta
    if not (
        meta.home or meta.laid_out or meta.structured or _may_be_about_the_owner(note.path, note.title, meta.aliases)
    ):
        return False
    is_home = meta.home or (not note.folder and bool(FOLDER_PAGE.fullmatch(note.name)))
    is_personal = is_home or meta.laid_out or is_cv(note, owner) or is_named(note, "personal_pages", owner)
    return meta.is_by(owner) and (is_personal or is_named(note, "further_pages", owner))


@lru_cache(REMEMBERED_NAMES)
def _may_be_about_the_owner(path: str, title: str, aliases: tuple[str, ...]) -> bool:
    """Return whether a note's names have a word such as "CV" or "About". This spares most notes the full test."""
    words = words_of(" ".join([path.rpartition("/")[2], title, *aliases]))
    page_words = WORDS["cv_names"] | WORDS["personal_pages"] | WORDS["further_pages"]
    return bool(FOLDER_PAGE.fullmatch(path)) or not page_words.isdisjoint(words)


def is_named(note: Note, kind: str, owner: str) -> bool:
    """Return whether a note's name, title or alias makes it the owner's page of a kind.

    `kind` is a list in `vocabulary.toml`, such as "cv_names". "Alice's CV" and "people/alice/cv" are someone else's.
    """
    allowed = WORDS[kind] | WORDS["cv_name_fillers"] | {*words_of(owner), "s"}

    def says_so(name: str) -> bool:
        return allowed.issuperset(words_of(name)) and not WORDS[kind].isdisjoint(words_of(name))

    if any(map(says_so, note.meta.aliases)):
        return True
    is_nested = (
        "/" in note.folder
        and not note.meta.addresses
        and not allowed.issuperset(words_of(note.folder.rpartition("/")[2]))
    )
    # `cv.md` is often titled with a person's name. So the file's name counts, unless the title is not the owner's name.
    is_anothers = bool(owner) and not allowed.issuperset(words_of(note.title)[:1])
    return not is_nested and (says_so(note.title) or (says_so(note.name) and not is_anothers))


def kind_of(note: Note, site: Identity) -> PageKind:
    if site.sections.place(note.path)[0] == "writings":
        return "post"
    is_an_answer = note.folder == site.answers or note.title.endswith("?")
    if is_an_answer or is_about_the_owner(note, site.name):
        return "profile"
    return "note"


def labels_of(note: Note, site: Identity) -> list[str]:
    """Return for each passage what the models are told of it: the kind of page, its year, and whose words they are."""
    kind = kind_of(note, site)
    is_anothers = bool(site.name) and not note.meta.is_by(site.name)
    is_quoted = [
        is_anothers or bool(note.meta.source) or note.blocks[passage.start].quoted for passage in note.passages
    ]
    return [kind_label(kind, note.meta.date[:4], is_quoted=quoted) for quoted in is_quoted]
