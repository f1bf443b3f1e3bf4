"""The photo of the owner that their own site already shows to everyone."""

import re

from corpus_server.access.globs import first_match
from corpus_server.access.roles import Role
from corpus_server.corpus.text import fold
from corpus_server.corpus.vault import Vault

# A file named as a portrait among a site generator's own pictures, such as `static/img/avatar.png`.
_BY_ITS_NAME = re.compile(
    r"(?:src/)?(?:assets|static|public|images|img)/(?:(?:images?|img|media)/)?"
    r"(?:[a-z]+[-_])?(?:profile|avatar|headshot|portrait)\.(?:jpe?g|png|webp)"
)


def site_portrait(vault: Vault, public: Role) -> str:
    """Return where the photo lies on disk, or an empty string.

    It is the file that the site's config names, or else one with a name such as `avatar.png`. A file that is withheld,
    or denied to the public, is passed over.
    """
    if not vault.layout.publishers:
        return ""
    configured = fold(vault.layout.masthead.photo).lstrip("/")
    files = [file for file in vault.files if configured and f"/{fold(file)}".endswith(f"/{configured}")]
    files = files or [file for file in vault.files if _BY_ITS_NAME.fullmatch(fold(file))]
    shown = (file for file in files if file not in vault.withheld_files and first_match(public.deny, file) is None)
    return next((vault.files[file] for file in shown), "")
