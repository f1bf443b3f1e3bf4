"""Approved answers and pages' quotations that no longer show, because the words that they copy have gone."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from corpus_server.access.invites import Invite
from corpus_server.access.roles import PUBLIC
from corpus_server.access.scope import OWNER, Audience, Wall
from corpus_server.console.auditing.exposure import ExposureRow
from corpus_server.console.auditing.readers import EVERYONE, Reader, every_reader, in_words
from corpus_server.corpus.note import ITS_INVITE, Note
from corpus_server.corpus.page_blocks import LANGUAGE, BlockError, Quote, has_whole_sentences, is_page_block, read_block
from corpus_server.corpus.parsing import tokens
from corpus_server.corpus.text import shorten

QUOTED_CHARACTERS = 60


def withdrawals(wall: Wall, invites: Sequence[Invite]) -> Iterator[ExposureRow]:
    everyone = every_reader(wall.roles, invites)
    for note in wall.vault.notes.values():
        if note.meta.hidden_by:
            continue
        if note.meta.copied_from:
            yield from _of_an_answer(note, wall)
        if LANGUAGE.encode() in note.tokens:
            yield from _of_a_page(note, wall, everyone)


def _of_an_answer(note: Note, wall: Wall) -> Iterator[ExposureRow]:
    """Yield a row if some role that a copied answer is meant for can no longer read it."""
    meant_for = note.meta.roles or ()
    if note.meta.publish and not meant_for:
        meant_for = (PUBLIC,)
    lost = [role for role in meant_for if role in wall.roles.by_name and not wall.view(note.path, Audience(role))]
    if lost:
        names = in_words([EVERYONE if role == PUBLIC else role for role in lost])
        source = wall.past.moves.get(note.meta.copied_from, note.meta.copied_from)
        yield ExposureRow(
            note.file, f"this answer is withdrawn from {names}: its words in {source} are gone or hidden", note.path
        )


def _of_a_page(note: Note, wall: Wall, everyone: Sequence[Reader]) -> Iterator[ExposureRow]:
    """Yield each quotation on a page that some of its readers no longer get."""
    everything = wall.scope(OWNER).collection
    if note.meta.roles == (ITS_INVITE,):  # an owner may have hundreds of these, each with its own invite
        homes = (note.path, note.meta.invite_home)
        everyone = [reader for reader in everyone if reader.audience.home in homes]
    readers = [reader for reader in everyone if wall.view(note.path, reader.audience)]
    for quote in _quotes_in(note):
        source = everything.for_a_block(quote.note, note)
        lost = []
        for reader in readers:
            view = wall.view(source.path, reader.audience) if source else None
            if not (view and has_whole_sentences(view, quote.text)):
                lost.append(reader.name)
        if lost:
            words = shorten(" ".join(quote.text.split()), QUOTED_CHARACTERS)
            names = EVERYONE if EVERYONE in lost else in_words(lost)
            yield ExposureRow(
                note.file,
                f"its quotation “{words}” is withdrawn from {names}: it is gone from {quote.note}, or hidden",
                note.path,
            )


def _quotes_in(note: Note) -> Iterator[Quote]:
    for token in filter(is_page_block, tokens.unpack(note.tokens)):
        with suppress(BlockError):
            block = read_block(token.content)
            if isinstance(block, Quote):
                yield block
