"""The owner's own verdict on a requirement. It is a note that only that application's link opens."""

from corpus_server.agent.markers import as_text
from corpus_server.agent.turn import Citation, FitVerdict
from corpus_server.console.applications import Application
from corpus_server.console.writing.new_note import write_file
from corpus_server.console.writing.saving import change_files
from corpus_server.corpus.note import ITS_INVITE
from corpus_server.errors import AskmeError
from corpus_server.fit.own_answers import title_for
from corpus_server.library.library import Library
from corpus_server.profile.confirmed import plain_words


def set_verdict(
    library: Library, application: Application, requirement: str, verdict: FitVerdict, evidence: Citation | str
) -> None:
    """Write the verdict on a requirement.

    Its evidence is a line of a note, or words that the owner has just written.
    """
    text = evidence if isinstance(evidence, str) else "\n\n".join(map(as_text, evidence.quote.split("\n")))
    if verdict in ("met", "partly") and not text.strip():
        raise AskmeError("Choose a line that shows it, or write one.")
    fields = {
        "title": title_for(requirement),
        "verdict": verdict,
        "copied_from": "" if isinstance(evidence, str) else evidence.path,
        "unlisted": not isinstance(evidence, str) or not text.strip(),
        "invite_home": application.page,
    }
    with library.writing():
        earlier = _files_of(library, application, requirement)
        path = write_file(library, library.settings.answers, title_for(requirement), fields, text, [ITS_INVITE])
        change_files(library, {library.place_of(file): None for file in earlier if file != f"{path}.md"})
    library.refresh()


def drop_verdict(library: Library, application: Application, requirement: str) -> None:
    with library.writing():
        change_files(library, {library.place_of(file): None for file in _files_of(library, application, requirement)})
    library.refresh()


def _files_of(library: Library, application: Application, requirement: str) -> list[str]:
    """Refresh the notes, and return the files of an application's verdicts on one requirement."""
    library.refresh()
    own = (
        note for note in library.vault.notes.values() if note.meta.verdict and note.meta.invite_home == application.page
    )
    return [note.file for note in own if plain_words(note.title) == plain_words(title_for(requirement))]
