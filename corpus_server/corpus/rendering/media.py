"""The types of attachments. Not the system's list, which a container lacks and which differs between machines."""

from pathlib import PurePath

DOWNLOAD = "application/octet-stream"
_TYPES = {
    "image/png": ("png",),
    "image/jpeg": ("jpg", "jpeg", "jfif"),
    "image/gif": ("gif",),
    "image/svg+xml": ("svg",),
    "image/webp": ("webp",),
    "image/avif": ("avif",),
    "image/bmp": ("bmp",),
    "image/apng": ("apng",),
    "image/heic": ("heic", "heif"),
    "image/tiff": ("tif", "tiff"),
    "image/x-icon": ("ico",),
    "audio/mpeg": ("mp3",),
    "audio/ogg": ("ogg", "oga", "opus"),
    "audio/wav": ("wav",),
    "audio/mp4": ("m4a",),
    "audio/aac": ("aac",),
    "audio/flac": ("flac",),
    "video/mp4": ("mp4", "m4v"),
    "video/webm": ("webm",),
    "video/ogg": ("ogv",),
    "video/quicktime": ("mov",),
    "application/pdf": ("pdf",),
    "text/plain": ("txt",),
    "text/csv": ("csv",),
}


def media_type(file: str) -> str:
    """Return a file's type. It is never a script's or a style sheet's, which a page would take for the site's own."""
    suffix = PurePath(file).suffix.lower().removeprefix(".")
    return next((kind for kind, suffixes in _TYPES.items() if suffix in suffixes), DOWNLOAD)


def is_shown_inline(file: str) -> bool:
    return media_type(file).startswith(("image/", "audio/", "video/"))
