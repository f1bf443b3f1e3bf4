"""Strips a picture of its metadata, which may tell where it was taken and with what camera."""

import io

import pi_heif
from PIL import Image, ImageOps

from corpus_server.errors import AskmeError

MAX_PICTURE_BYTES = 20_000_000
QUALITY = 90
# Each kind that can carry such metadata, and the format that it is served in. Few browsers show HEIC.
SERVED_AS = {
    "JPEG": "JPEG",
    "MPO": "JPEG",
    "HEIF": "JPEG",
    "PNG": "PNG",
    "TIFF": "PNG",
    "WEBP": "WEBP",
    "AVIF": "AVIF",
}
FORMATS = [kind for kind in SERVED_AS if kind != "MPO"]  # Pillow's JPEG reader opens MPO
# All that says how a picture looks. Anything else in its `info` may say where it was taken, or with what.
_DISPLAY_KEYS = frozenset(
    """icc_profile transparency gamma srgb chromaticity dpi aspect interlace duration loop background timestamp
    bbox blend disposal default_image progressive progression jfif jfif_version jfif_unit jfif_density
    adobe adobe_transform""".split()
)

pi_heif.register_heif_opener()


def as_a_clean_picture(content: bytes) -> tuple[str, bytes]:
    """Return a picture's file ending, such as `jpeg`, and its content without metadata."""
    try:
        with Image.open(io.BytesIO(content), formats=[*FORMATS, "GIF"]) as image:
            kind = SERVED_AS.get(str(image.format), "WEBP")
            return kind.lower(), without_metadata(image, kind)
    except Exception as error:  # Pillow's decoders share no base class
        raise AskmeError("That is not a picture that can be read. Choose a JPEG, PNG, WebP, HEIC or GIF.") from error


def has_metadata(image: Image.Image) -> bool:
    has_exif = bool(image.getexif())  # which also reads what a PNG has after its pixels
    return has_exif or image.format in ("HEIF", "MPO") or not _DISPLAY_KEYS.issuperset(image.info)


def without_metadata(image: Image.Image, kind: str) -> bytes:
    is_animated = getattr(image, "is_animated", False) and kind != "JPEG" and image.format != "TIFF"
    upright = image if is_animated else ImageOps.exif_transpose(image)
    profile = image.info.get("icc_profile")
    upright.info = {key: value for key, value in image.info.items() if key in _DISPLAY_KEYS}
    if kind == "JPEG" and upright.mode not in ("RGB", "L", "CMYK"):
        upright = upright.convert("RGB")
    stream = io.BytesIO()
    upright.save(stream, kind, quality=QUALITY, icc_profile=profile, exif=b"", xmp=b"", save_all=is_animated)
    return stream.getvalue()
