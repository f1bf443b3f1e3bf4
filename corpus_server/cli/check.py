"""`askme check`: what the owner should know before going public."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from corpus_server.access.attachments import files_meant
from corpus_server.access.invites import Invite, Invites
from corpus_server.access.roles import PUBLIC, Role
from corpus_server.access.scope import OWNER, Audience, Scope
from corpus_server.cli.common import open_library, open_state, run, say, say_table, with_settings
from corpus_server.console.auditing import unread
from corpus_server.console.auditing.exposure import (
    Exposure,
    ExposureRow,
    ambiguous_links,
    hidden_by_marks,
    line_of,
    private_parts,
)
from corpus_server.console.auditing.held import Held, held_back
from corpus_server.console.auditing.withdrawals import withdrawals
from corpus_server.corpus.collection import Collection, anchor_of
from corpus_server.corpus.note import ITS_INVITE
from corpus_server.corpus.rendering.render import address_of
from corpus_server.corpus.text import counted
from corpus_server.inference.catalogue import wanted_by
from corpus_server.settings import Settings

if TYPE_CHECKING:
    from corpus_server.library.library import Library


@click.command()
@click.option("--role", help="Only this role, with its hidden notes listed too.")
@with_settings
def check(settings: Settings, role: str | None) -> None:
    """Show what each role sees and why, what looks like a slip, the timeline, and what is broken."""
    with open_library(settings) as library, open_state(settings) as state:
        invites = Invites(state).all()
        everything = library.scope(OWNER).collection
        roles = [library.roles.require(role)] if role else list(library.roles.by_name.values())
        tools = library.vault.layout.tools
        if tools:
            say(f"Read as {', '.join(tools)}.\n")
        for warning in library.live_settings.warnings:
            say(f"{warning}\n")
        _report_held(held_back(library, invites))
        for reported in roles:
            _report_role(Exposure(library, reported), invites, in_full=bool(role))
        _section("Warning: answers and quotations that are withdrawn", withdrawals(library.wall, invites))
        _section("Warning: ambiguous links, which give no file", ambiguous_links(library.vault))
        reader = Audience(roles[0].name) if role else OWNER
        _report_timeline(library.scope(reader))
        _section("Private parts", private_parts(everything))
        _section("Hidden by a tag, a date or another tool's mark", hidden_by_marks(everything))
        _section("Broken links", _broken_links(everything, library))
        _section("Files that were skipped, and so are hidden", unread.skipped(library))
        _report_unused(unread.unused(library))
        _section("Warnings", _note_warnings(library, everything))
    _section("Warning: starters that get no sure answer", run(_unanswered_starters(settings, roles)))


def _section(title: str, rows: Iterable[ExposureRow], indent: str = "") -> None:
    cells = [(row.subject, row.detail) for row in rows]
    if cells:
        say(f"{indent}{title} ({len(cells)}):")
        say_table(cells, indent + "  ")
        say()


def _report_held(places: Sequence[Held]) -> None:
    waiting = [ExposureRow(held.place, f"{held.why} {held.effect}") for held in places if not held.is_kept]
    _section("Warning: held back until you decide", waiting)
    if waiting:
        say("  `askme held keep PLACE` keeps one hidden, and `askme held release PLACE` opens it.\n")
    _section("Kept hidden after a move", [ExposureRow(held.place, held.why) for held in places if held.is_kept])


def _report_role(exposure: Exposure, invites: Sequence[Invite], *, in_full: bool) -> None:
    """Print what a role gets. Unless `in_full`, its hidden notes and those that everyone reads are not listed."""
    name = exposure.role.name
    seen = exposure.seen
    section = partial(_section, indent="  ")
    say(f"Role {name} sees {len(seen.pages)} of {counted(len(exposure.everything.notes), 'note')}.\n")
    if in_full or name == PUBLIC:
        section("Visible", exposure.visible(but_public=False))
    else:
        section("Visible, besides the public notes", exposure.visible(but_public=True))
    if in_full:
        section("Hidden", exposure.hidden())
    section("Live invites", exposure.invites(invites))
    section("Attachments served", map(ExposureRow, seen.files))
    section("Warning: files served from outside the allowed folders", exposure.stray_files())
    section("Warning: served files that a hidden note uses too", exposure.shared_files())
    section("Links to hidden notes and files, whose own words still show", exposure.links_out())
    section("Warning: possible slips, which are shown until you hide them", exposure.slips())
    section("Warnings", exposure.warnings())


def _report_unused(files: list[str]) -> None:
    if files:
        say(f"Files that are not notes, and that no note uses ({len(files)}):")
        say_table([(row.subject, row.detail) for row in unread.by_folder(files)], "  ")
        documents = unread.importable(files)
        if documents:
            count = counted(len(documents), "document")
            say(f"  `askme import` can make notes of {count} among them, such as {documents[0]}.")
        say()


def _report_timeline(scope: Scope) -> None:
    from corpus_server.profile.profile import profile_of

    entries = profile_of(scope).entries
    if not entries:
        say("No timeline was found. It is read from a CV data file, or a note with the name, title or alias CV.\n")
        return
    say(f"The timeline, as it was read ({len(entries)}):")
    notes = scope.collection.notes
    rows = [
        (entry.period, entry.kind, entry.title or "-", entry.employer or "-", notes[entry.path].file, entry.standing)
        for entry in entries
    ]
    say_table(rows, "  ")
    if not all(entry.is_known for entry in entries):
        say("  What is proposed is only quoted. Confirm it in the console, under CV, to get figures from it.")
    say()


async def _unanswered_starters(settings: Settings, roles: Sequence[Role]) -> list[ExposureRow]:
    """Return the starters that get no sure answer. The local models are used only if they have been fetched already."""
    from corpus_server.agent.turn import Request
    from corpus_server.inference.store import ModelStore
    from corpus_server.site import open_site

    if not any(role.starters for role in roles):
        return []
    has_models = settings.local_models and not ModelStore(settings.models_dir).lacking(wanted_by(settings))
    quoting = replace(settings, provider="quote", search="sqlite", local_models=has_models, require_sandbox=False)
    async with open_site(quoting, beside_server=True) as site:
        unanswered = []
        for role in roles:
            for starter in role.starters:
                answer = await site.agent.quote(Request(starter, Audience(role.name)))
                if answer.abstained or answer.uncertain:
                    unanswered.append(ExposureRow(role.name, starter))
    return unanswered


def _broken_links(everything: Collection, library: "Library") -> Iterator[ExposureRow]:
    for note in everything.notes.values():
        for link in note.links:
            target = everything.resolve(link, note)
            where = f"{note.file}:{line_of(note, link)}".removesuffix(":0")  # 0 means that the line is not known
            if not (address_of(link, note, everything) or files_meant(library.vault, link, note)):
                yield ExposureRow(where, f"{link.target}: no such note or file")
            elif target and link.fragment and not anchor_of(target, link.fragment) and "#" not in target.path:
                yield ExposureRow(where, f"{link.target}#{link.fragment}: no such heading or block")


def _note_warnings(library: "Library", everything: Collection) -> Iterator[ExposureRow]:
    """Yield the warnings about single notes.

    Beside a note's own, they are: a role's home that it cannot read, something restricted that another tool such as
    Hugo would publish, and the name of a role that does not exist.
    """
    for role in library.roles.by_name.values():
        if role.home and not library.scope(Audience(role.name)).landing:
            yield ExposureRow(role.home, f"is the home of the role `{role.name}`, but is missing or hidden from it")
    for note in everything.notes.values():
        yield from (ExposureRow(note.file, warning) for warning in note.meta.warnings)
        tool = library.vault.layout.publisher_of(note.path)
        tool_skips_it = note.meta.publish is False and tool not in library.vault.layout.heedless
        if tool and (note.parts or (note.meta.roles and not tool_skips_it)) and not note.meta.hidden_by:
            yield ExposureRow(
                note.file, f"{tool} knows nothing of roles or private parts, and would publish all of this note"
            )
        for name in dict.fromkeys(chain(note.meta.roles or (), *(part.readers for part in note.parts))):
            if name not in (*library.roles.by_name, ITS_INVITE):
                yield ExposureRow(note.file, f"names the role `{name}`, which has no file")
