"""Pictures as visitors get them: without the place, the camera and whatever else their metadata tells."""

import hashlib
from pathlib import Path

from msgspec import Struct
from PIL import Image, UnidentifiedImageError

from corpus_server.console.writing.saving import replace_file
from corpus_server.corpus.rendering.media import media_type
from corpus_server.corpus.rendering.metadata import FORMATS, SERVED_AS, has_metadata, without_metadata
from corpus_server.errors import AskmeError


class Picture(Struct, frozen=True):
    file: Path
    media_type: str


class Pictures:
    """Keeps a clean copy of each picture that needs one. The folder may be deleted."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def clean(self, file: Path) -> Picture:
        """Return a copy without metadata, or the file itself if it has none or is no picture.

        This blocks. It raises AskmeError if the picture cannot be decoded.
        """
        status = file.stat()
        folder = self._folder / hashlib.sha256(bytes(file)).hexdigest()[:32]
        version = f"{status.st_ctime_ns}-{status.st_size}"
        cached = next(folder.glob(f"{version}.*"), None)
        if cached:
            return Picture(cached, media_type(cached.name))
        try:
            with Image.open(file, formats=FORMATS) as image:
                if not has_metadata(image):
                    return Picture(file, media_type(file.name))
                kind = SERVED_AS[str(image.format)]
                content = without_metadata(image, kind)
        except UnidentifiedImageError:
            return Picture(file, media_type(file.name))
        except Exception as error:  # Pillow's decoders share no base class
            raise AskmeError(f"{file.name} cannot be read as a picture: {error}") from error
        for stale in folder.glob("[0-9]*"):
            if stale.stem != version:
                stale.unlink(missing_ok=True)
        copy = folder / f"{version}.{kind.lower()}"
        replace_file(copy, content)
        return Picture(copy, media_type(copy.name))
