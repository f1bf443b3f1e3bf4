"""The zip file that LinkedIn, Medium or Substack exports. Only the profile or the published posts are read."""

import csv
import io
from collections.abc import Iterator
from zipfile import BadZipFile, ZipFile

from msgspec.structs import replace

from corpus_server.corpus.cv_data.schemas import record_of
from corpus_server.corpus.cv_data.tree import Table, Tree
from corpus_server.corpus.text import counted
from corpus_server.importing import data_file, webpage
from corpus_server.importing.document import (
    ISO_DATE_CHARACTERS,
    MAX_FILE_BYTES,
    MAX_POSTS,
    Contents,
    Document,
    RefusedFileError,
)

# For each of LinkedIn's tables: the section that it is, and the key for each column that is read.
_LINKEDIN = {
    "positions.csv": (
        "work",
        {"Company Name": "company", "Title": "position", "Description": "summary", "Location": "location"},
    ),
    "education.csv": ("education", {"School Name": "institution", "Degree Name": "degree", "Notes": "summary"}),
    "skills.csv": ("skills", {"Name": "name"}),
    "languages.csv": ("languages", {"Name": "name", "Proficiency": "fluency"}),
    "certifications.csv": ("certificates", {"Name": "name", "Authority": "issuer", "Url": "url"}),
    "projects.csv": ("projects", {"Title": "name", "Description": "summary", "Url": "url"}),
    "publications.csv": (
        "publications",
        {"Name": "name", "Published On": "date", "Publisher": "publisher", "Description": "summary", "Url": "url"},
    ),
}
_DATES = {"Started On": "start", "Finished On": "end", "Start Date": "start", "End Date": "end"}
_PERSON = {
    "First Name": "firstname",
    "Last Name": "lastname",
    "Headline": "headline",
    "Summary": "summary",
    "Geo Location": "location",
}


class _Archive:
    def __init__(self, content: bytes) -> None:
        try:
            self._zip = ZipFile(io.BytesIO(content))
        except BadZipFile as error:
            raise RefusedFileError("it is not a zip file, whatever its name says") from error
        # The path in the archive for each file's name, which is in small letters.
        self.names = {name.rpartition("/")[2].lower(): name for name in self._zip.namelist()}
        self.posts = [name for name in self._zip.namelist() if "posts/" in name and name.endswith(".html")]
        if len(self.posts) > MAX_POSTS:
            raise RefusedFileError(f"it passes the limit of {MAX_POSTS} posts")

    def read(self, name: str) -> bytes:
        if self._zip.getinfo(name).file_size > MAX_FILE_BYTES:
            raise RefusedFileError(f"{name} in it passes the limit of {MAX_FILE_BYTES // 1_000_000} MB")
        return self._zip.read(name)

    def rows(self, name: str) -> list[dict[str, str]]:
        text = self.read(self.names[name]).decode("utf-8-sig") if name in self.names else ""
        return list(csv.DictReader(io.StringIO(text, newline=""), restval=""))


def read(content: bytes) -> Contents:
    """Return LinkedIn's profile, or the published posts of Medium or Substack."""
    archive = _Archive(content)
    if "positions.csv" in archive.names or "profile.csv" in archive.names:
        return _linkedin(archive)
    read_posts = _substack if "posts.csv" in archive.names else _medium
    posts = list(read_posts(archive))
    if not posts:
        raise RefusedFileError("it is no export of LinkedIn, Medium or Substack, or it has no published post")
    others = len(archive.posts) - len(posts)
    left_out = counted(others, "unpublished, paid or empty post") if others else ""
    return Contents(posts, left_out)


def _linkedin(archive: _Archive) -> Contents:
    tree: Table = {}
    for row in archive.rows("profile.csv")[:1]:
        tree |= _renamed(row, _PERSON)
    for name, (section, columns) in _LINKEDIN.items():
        entries: list[Tree] = [_renamed(row, columns | _DATES) for row in archive.rows(name)]
        tree[section] = entries
    record = record_of(tree, "")
    if not record.sections:
        raise RefusedFileError("it has no positions, education or skills. Ask LinkedIn for the larger archive")
    return data_file.as_contents(record)


def _renamed(row: dict[str, str], keys: dict[str, str]) -> Table:
    return {key: row[column].strip() for column, key in keys.items() if column in row}


def _substack(archive: _Archive) -> Iterator[Document]:
    """Yield the posts that are published and free to everyone."""
    for row in archive.rows("posts.csv"):
        name = archive.names.get(f"{row.get('post_id')}.html".lower())
        if name and row.get("is_published", "").lower() == "true" and row.get("audience", "everyone") == "everyone":
            for page in _page(archive, name):
                yield replace(page, title=row.get("title", ""), date=row.get("post_date", "")[:ISO_DATE_CHARACTERS])


def _medium(archive: _Archive) -> Iterator[Document]:
    for name in archive.posts:
        if not name.rpartition("/")[2].startswith("draft_"):
            yield from _page(archive, name)


def _page(archive: _Archive, name: str) -> Iterator[Document]:
    """Yield the post in one HTML file, without its title's heading. Yield nothing if it is empty or is no HTML."""
    content = archive.read(name)
    try:
        page = webpage.read(content).documents[0]
    except RefusedFileError:
        return
    yield replace(page, markdown=page.markdown.removeprefix(f"# {page.title}\n"), post_id=name.rpartition("/")[2])
