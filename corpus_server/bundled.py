"""Where the templates, static files, sample site and optional programs are."""

from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package. A checkout has them at its root.
ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent


def installed(name: str) -> Path:
    """Return the folder that `askme setup NAME` fills."""
    return platformdirs.user_data_path("askme") / name
