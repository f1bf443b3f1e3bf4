"""The last step of rendering: only harmless markup stays."""

import nh3

from corpus_server.corpus.parsing.addresses import is_external

_MATHML = {
    *("math", "mi", "mn", "mo", "ms", "mtext", "mspace", "mrow", "mfrac", "msqrt", "mroot", "mstyle"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mmultiscripts", "mprescripts"),
    *("mtable", "mtr", "mtd", "mpadded", "mphantom", "menclose", "merror"),
}
_MATHML_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "scriptlevel", "stretchy", "fence", "form", "accent"),
    *("lspace", "rspace", "minsize", "maxsize", "movablelimits", "linethickness", "notation", "width"),
    *("height", "depth", "columnalign", "columnspacing", "rowspacing", "mathcolor", "separator"),
}
_PLAYER = {"src", "controls", "preload", "loop", "muted", "width", "height", "poster", "aria-label"}


def _own_files_only(tag: str, attribute: str, value: str) -> str | None:
    """Return an attribute's value, or None if it would have the page load something from a third party."""
    if attribute in ("src", "poster") and (is_external(value) or not value.startswith(("/files/", "/diagrams/"))):
        return None
    return value


_cleaner = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | _MATHML | {"audio", "video", "source", "section", "iframe", "input", "tfoot"},
    attributes={
        **nh3.ALLOWED_ATTRIBUTES,
        **dict.fromkeys(_MATHML, _MATHML_ATTRIBUTES),
        **dict.fromkeys(("audio", "video", "source"), _PLAYER),
        "*": {"id", "class", "title", "lang", "dir", "hidden"},
        "a": {"href", "download", "aria-label"},
        "img": {"src", "alt", "width", "height", "loading"},
        "iframe": {"src", "loading"},
        "details": {"open"},
        "input": {"checked", "aria-label"},
        "pre": {"tabindex"},
        "div": {"tabindex", "align"},
        "span": {"tabindex"},
    },
    set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
    url_schemes={"http", "https", "mailto", "tel"},
    attribute_filter=_own_files_only,
    link_rel=None,
)


def sanitise(markup: str) -> str:
    return _cleaner.clean(markup)
