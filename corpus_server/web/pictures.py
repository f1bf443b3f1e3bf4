"""Pictures as visitors get them: without the place, the camera and whatever else their metadata tells."""

import hashlib
import io
from pathlib import Path

import pi_heif
from msgspec import Struct
from PIL import Image, ImageOps, UnidentifiedImageError

from corpus_server.corpus.rendering.media import media_type
from corpus_server.errors import AskmeError
from corpus_server.owner.writing.saving import replace_file

QUALITY = 90
# Each kind that can carry such metadata, and the format that it is served in. Few browsers show HEIC.
_SERVED_AS = {
    "JPEG": "JPEG",
    "MPO": "JPEG",
    "HEIF": "JPEG",
    "PNG": "PNG",
    "TIFF": "PNG",
    "WEBP": "WEBP",
    "AVIF": "AVIF",
}
# All that says how a picture looks. Anything else in its `info` may say where it was taken, or with what.
_OF_THE_LOOK = frozenset(
    """icc_profile transparency gamma srgb chromaticity dpi aspect interlace duration loop background timestamp
    bbox blend disposal default_image progressive progression jfif jfif_version jfif_unit jfif_density
    adobe adobe_transform""".split()
)

pi_heif.register_heif_opener()


class Picture(Struct, frozen=True):
    file: Path
    media_type: str


class Pictures:
    """Keeps a clean copy of each picture that needs one. The folder may be deleted."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def clean(self, file: Path) -> Picture:
        """Return the file itself if it has no metadata or is no picture. It blocks, and raises AskmeError."""
        status = file.stat()
        folder = self._folder / hashlib.sha256(bytes(file)).hexdigest()[:32]
        version = f"{status.st_ctime_ns}-{status.st_size}"
        for copy in folder.glob(f"{version}.*"):
            return Picture(copy, media_type(copy.name))
        try:
            with Image.open(file, formats=[kind for kind in _SERVED_AS if kind != "MPO"]) as image:
                if not _has_metadata(image):
                    return Picture(file, media_type(file.name))
                kind = _SERVED_AS[str(image.format)]
                content = _without_metadata(image, kind)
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


def _has_metadata(image: Image.Image) -> bool:
    has_exif = bool(image.getexif())  # which also reads what a PNG has after its pixels
    return has_exif or image.format in ("HEIF", "MPO") or not _OF_THE_LOOK.issuperset(image.info)


def _without_metadata(image: Image.Image, kind: str) -> bytes:
    is_animated = getattr(image, "is_animated", False) and kind != "JPEG" and image.format != "TIFF"
    upright = image if is_animated else ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    upright.info = {key: value for key, value in image.info.items() if key in _OF_THE_LOOK}
    if kind == "JPEG" and upright.mode not in ("RGB", "L", "CMYK"):
        upright = upright.convert("RGB")
    stream = io.BytesIO()
    upright.save(stream, kind, quality=QUALITY, icc_profile=profile, exif=b"", xmp=b"", save_all=is_animated)
    return stream.getvalue()
