"""What kind of page a sentence is on, in the words that the local models were trained to read."""

from typing import Literal

PageKind = Literal["profile", "post", "note"]


def kind_label(kind: PageKind, year: str, *, is_quoted: bool) -> str:
    """Return the words that a model reads before a page's title, such as "Post, 2018. Quoted.".

    `is_quoted` says that the sentence is someone else's, quoted on the page. To change the wording, train the models
    again.
    """
    label = kind.capitalize()
    if kind == "post" and year:
        label = f"{label}, {year}"
    return f"{label}. Quoted." if is_quoted else f"{label}."
