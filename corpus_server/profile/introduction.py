"""Who the owner is, at a glance: their bio, photo, present job and addresses."""

from itertools import chain

from corpus_server.access.scope import Scope
from corpus_server.corpus.cv_data.addresses import MAX_ADDRESSES, label_of
from corpus_server.corpus.note import Link, Note
from corpus_server.profile.pages import is_named
from corpus_server.profile.profile import profile_of

LEAST_BIO_CHARACTERS = 40
OPENING_BLOCKS = 4
_PICTURES = (".jpg", ".jpeg", ".png", ".webp", ".avif")


def about_pages(scope: Scope) -> list[Note]:
    """Return the pages that may open with a bio: "About", the home page, and then the CVs."""
    profile = profile_of(scope)
    about = [note for note in profile.pages if is_named(note, "personal_pages", profile.owner)]
    home = [note for note in profile.pages if note is scope.home]
    return list({note.path: note for note in (*about, *home, *profile.cvs)}.values())


def bio_block(note: Note) -> int | None:
    """Return where a page's opening paragraph is, if it has one above its first section."""
    for at, block in enumerate(note.blocks[:OPENING_BLOCKS]):
        is_prose = len(block.text) >= LEAST_BIO_CHARACTERS and block.text.rstrip().endswith((".", "!", "。"))
        if block.kind == "text" and is_prose and not block.quoted:
            return at
        if block.level > 1 and note.meta.structured:
            break
    return None


def bio_source(scope: Scope) -> tuple[Note, int] | None:
    for note in about_pages(scope):
        block = bio_block(note)
        if block is not None:
            return note, block
    return None


def bio_of(scope: Scope) -> str:
    source = bio_source(scope)
    if source:
        note, block = source
        return note.blocks[block].prose
    return scope.site.masthead.bio


def addresses_of(scope: Scope) -> list[str]:
    """Return the owner's address on each network, from the CVs that this reader sees and from the site's config."""
    if not scope.collection.notes:
        return []
    in_cvs = chain.from_iterable(note.meta.elsewhere for note in scope.cvs)
    by_label: dict[str, str] = {}
    for address in (*in_cvs, *scope.site.masthead.addresses):
        by_label.setdefault(label_of(address), address)
    return list(by_label.values())[:MAX_ADDRESSES]


def portrait_of(scope: Scope) -> str:
    """Return where the photo lies on disk: the one that a page names, the site's own, or the one that opens "About"."""
    pages = about_pages(scope)
    named = [(note, Link(note.meta.portrait)) for note in pages if note.meta.portrait]
    about = [note for note in pages if is_named(note, "personal_pages", scope.owner_name)]
    opening = []
    for note in about:
        for link in note.links[:1]:
            if link.embed and link.block == 0:
                opening.append((note, link))
    site_portrait = scope.site.portrait if scope.collection.notes else ""
    return _first_picture(named, scope) or site_portrait or _first_picture(opening, scope)


def _first_picture(links: list[tuple[Note, Link]], scope: Scope) -> str:
    files = (scope.collection.attachment(link, note) for note, link in links)
    return next((scope.collection.files[file] for file in files if file and file.lower().endswith(_PICTURES)), "")
