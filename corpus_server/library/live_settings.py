"""The settings in force: those that the site was given, with the folders and the look of its repository."""

import logging

from msgspec.structs import replace

from corpus_server.errors import AskmeError
from corpus_server.repository.layout import arranged
from corpus_server.settings import Settings

log = logging.getLogger(__name__)


class LiveSettings:
    def __init__(self, given: Settings) -> None:
        self.given = given
        self._arranged = arranged(given)

    @property
    def current(self) -> Settings:
        return self._arranged.settings

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the owner should mend in the repository."""
        return self._arranged.warnings

    @property
    def knows_notes_folder(self) -> bool:
        """False while it is unclear which of a repository's folders holds the notes."""
        return self._arranged.is_settled

    def change(self, **values: object) -> None:
        """Take new values. They come into force at the next `read_again`."""
        self.given = replace(self.given, **values)

    def read_again(self) -> None:
        """Read the repository's layout again. If it cannot be used, the last stays in force, with a warning."""
        warned_of = set(self.warnings)
        try:
            self._arranged = arranged(self.given)
        except AskmeError as error:
            self._arranged = replace(self._arranged, warnings=(str(error),))
        for warning in set(self.warnings) - warned_of:
            log.warning(warning)
