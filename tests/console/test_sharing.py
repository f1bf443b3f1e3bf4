"""Choosing who reads each folder, which rewrites the role files."""

from corpus_server.access.scope import Audience
from corpus_server.console.writing import sharing


def test_closing_one_folder_opens_no_more_of_another(library_of):
    notes = dict.fromkeys(["work/public/a.md", "diary/public/b.md", "mixed/public/c.md", "mixed/d.md"], "Words.")
    library = library_of(notes, {"public": 'allow = ["*/public/**"]'})
    sharing.share(library, {"diary": "nobody", "work": "public"})
    assert sorted(library.roles.current("public").allow) == ["mixed/public", "work/public"]


def test_choosing_readers_rewrites_only_allow(library_of):
    notes = dict.fromkeys(["blog/a.md", "blog/diary.md", "work/b.md", "Why?.md", "Why!.md"], "Words.")
    library = library_of(notes, {"public": '# Mine\nallow = ["**"]\ndeny = ["blog/diary"]\n'})
    folder = library.notes_folder.parent / "roles"
    sharing.share(library, {"work": "recruiter", "Why!": "nobody"})
    seen = [set(library.scope(Audience(role)).collection.notes) for role in ("public", "recruiter")]
    assert seen == [{"blog/a", "Why?"}, {"blog/a", "Why?", "work/b"}]
    assert (folder / "public.toml").read_text().startswith("# Mine\n")
