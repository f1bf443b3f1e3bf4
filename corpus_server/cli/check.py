"""`askme check`: what the owner should know before going public."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from corpus_server.access.globs import compiled
from corpus_server.access.roles import PUBLIC, Role
from corpus_server.access.rules import decide
from corpus_server.access.scope import OWNER, Audience
from corpus_server.cli.common import counted, open_library, say, say_table, with_settings
from corpus_server.corpus.collection import Collection, anchor_of
from corpus_server.corpus.note import Link, Note
from corpus_server.corpus.render import address_of
from corpus_server.settings import Settings

if TYPE_CHECKING:
    from corpus_server.index.library import Library

Row = tuple[str, str]


@click.command()
@click.option("--role", help="Only this role, with its hidden notes listed too.")
@with_settings
def check(settings: Settings, role: str | None) -> None:
    """Show what each role sees and why, broken links, and files that cannot be read."""
    with open_library(settings) as library:
        everything = library.scope(OWNER).collection
        for one in [library.roles.require(role)] if role else library.roles.by_name.values():
            _report_role(library, one, everything, in_full=bool(role))
        _section("Broken links", list(_broken_links(everything)))
        _section("Files that were skipped, and so are hidden", [(p.file, p.cause) for p in library.vault.problems])
        _section("Warnings", list(_note_warnings(library, everything)))


def _section(title: str, rows: Sequence[Row], indent: str = "") -> None:
    if rows:
        say(f"{indent}{title} ({len(rows)}):")
        say_table(rows, indent + "  ")
        say()


def _report_role(library: "Library", role: Role, everything: Collection, *, in_full: bool) -> None:
    seen, public = library.scope(Audience(role.name)).collection, library.scope(Audience()).collection
    say(f"Role {role.name} sees {len(seen.notes)} of {counted(len(everything.notes), 'note')}.\n")
    visible, hidden = [], []
    for path, note in everything.notes.items():
        decision = decide(note, role)
        why = f"rule {decision.rule}: {decision.reason}"
        if path not in seen.notes:
            hidden.append((path, why))
        elif in_full or role.name == PUBLIC or path not in public.notes:
            visible.append((path, why if decision.visible else "it is public"))
    _section("Visible" if in_full or role.name == PUBLIC else "Visible, besides the public notes", visible, "  ")
    _section("Hidden", hidden if in_full else [], "  ")
    _section("Attachments served", [(file, "") for file in seen.files], "  ")
    _section("Links to hidden notes, whose own words still show", list(_links_to_hidden(seen, everything)), "  ")
    _section("Warnings", list(_role_warnings(library, role, seen)), "  ")


def _where(note: Note, link: Link) -> str:
    return (
        f"{note.path}.md:{note.blocks[min(link.block, len(note.blocks) - 1)].line}"
        if link.block >= 0 and note.blocks
        else f"{note.path}.md"
    )


def _links_to_hidden(seen: Collection, everything: Collection) -> Iterator[Row]:
    for note in seen.notes.values():
        for edge in everything.outgoing(note):
            if edge.target.path not in seen.notes:
                yield _where(note, edge.link), edge.target.path


def _broken_links(everything: Collection) -> Iterator[Row]:
    for note in everything.notes.values():
        for link in note.links:
            target = everything.resolve(link, note)
            if not address_of(link, note, everything):
                yield _where(note, link), f"{link.target}: no such note or file"
            elif target and link.fragment and not anchor_of(target, link.fragment) and "#" not in target.path:
                yield _where(note, link), f"{link.target}#{link.fragment}: no such heading or block"


def _role_warnings(library: "Library", role: Role, seen: Collection) -> Iterator[Row]:
    for pattern in library.idle_denials(role):
        yield f'deny "{pattern}"', "matches nothing: is it misspelt?"
    for pattern in role.allow:
        if not any(map(compiled(pattern).covers, library.vault.notes)):
            yield f'allow "{pattern}"', "matches nothing"
    for name in role.pinned:
        if not (seen.get(name) or seen.named(name)):
            yield f'pinned "{name}"', "is not a note that this role sees"
    if role.name == PUBLIC and not seen.notes:
        yield "Nothing is public", "add folders to `allow` in public.toml, or `publish: true` to a note"


def _note_warnings(library: "Library", everything: Collection) -> Iterator[Row]:
    for note in everything.notes.values():
        yield from ((f"{note.path}.md", warning) for warning in note.meta.warnings)
        for name in note.meta.roles or ():
            if name not in library.roles.by_name:
                yield f"{note.path}.md", f"names the role `{name}`, which has no file"
