"""Privacy as people and other tools mark it."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from harness import ALL, Site, eventually, write

from corpus_server.access.scope import OWNER, Audience
from corpus_server.corpus.rendering.render import render_note

HUGO = {"hugo.toml": 'baseURL = "https://example.org"'}


def pasted(text):
    """Return the text as it comes when copied from a web page."""
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def fronted(*lines):
    """Return a note with these lines as its front matter."""
    return "---\n" + "\n".join(lines) + "\n---\nText."


HIDING_FRONT_MATTER = [
    "password: x",
    "public: false",
    "Share: No",
    "visibility: private",
    "visibility: members",
    "hidden: true",
    "status: Draft",
    "isDraft: true",
    "is_draft: yes",
    "headless: true",
    "hide: true",
    "build: {render: never}",
    "_build:\n  render: false",
    "params:\n  private: true",
    "permalink: false",
    "dgPublish: false",
    "tags: [cv, Private]",
    "tags: '#private/health'",
    "a: &x {draft: true}\n<<: *x",
    "a: &x {draft: true}\n<<: [*x]",
    # Dates.
    "publishDate: 2999-01-01",
    "pubDate: 'Jul 08 2999'",
    "expiryDate: 2001-01-01T10:00:00+02:00",
    "publishDate: 9999-12-31T23:59:59-05:00",
    "expiryDate: 0001-01-01T00:00:00+01:00",
    # Slips.
    "draft: {{draft}}",
    "expiryDate: soon",
    "publishDate: TBD",
    "private:true\ntitle: x",
    "tags: #private",
    "tags:\n  - #private",
    "privat: true",
    "drafts: true",
    "published: flase",
    "description: >\n  Words\n  private: true",
]
HARMLESS_FRONT_MATTER = [
    "public: true",
    "share: true",
    "share: {twitter: true, facebook: false}",
    "visibility: public",
    "status: evergreen",
    "hidden: false",
    "hide: [toc]",
    "password:",
    "publishDate: 2001-01-01",
    "expiryDate: 2999-01-01",
    "expiryDate: never",
    "date: 2999-01-01",
    "published: true",
    "published: ICML 2999",
    "tags: [private-equity]",
    "cover: {hidden: true}",
]


@pytest.mark.parametrize(
    "text",
    [
        *map(fronted, HIDING_FRONT_MATTER),
        '{"draft": true}\nText.',
        '{\n\t"title": "T",\n\t"draft": true,\n\t"draft": false\n}\nText.',
        '{"title": "T", "draft": true,}\nText.',
        "+++\n[build]\nrender = 'never'\n+++\nText.",
        "public:: false\n\n- Text.",
        "title:: T\nPrivate:: true\n- Text.",
        "- Text.\n  private:: true",
        "tags:: work, [[private]]\n- Text.",
        "A line.\n---\nprivate: true\n---\nText.",
        "# Title\n\n---\ntitle: T\nroles: [recruiter]\n---\nText.",
        "# Title\n---\ntags:\n  - a\npassword: x\n---\nText.",
        "private: true\n---\nText.",
        "—\ndraft: true\n—\nText.",
        "publish: false\n\nText.",
        "Text. #private",
        "#private\n---\n# Therapy\nText.",
        "Tags: #private\n---\n\n## Diagnosis\nText.",
        "tags:: [[work]], [[private]]\n- Text.",
        "Title\n---\ntags:\n  - private\n---\nText.",
        "Hello\n---\nunlisted: true\n---\nText.",
        "roles: recruiter\n\nText.",
        "Title: x\nStatus: draft\n\nText.",
        "```\nnever closed\n\nText. #private",
        "Text. **#Private/health**",
        "Text. %% #private %%",
        "- Text #[[private]]",
        "# Diagnosis #private\nText.",
    ],
)
def test_a_mark_hides_its_note(public_of, text):
    assert list(public_of({"x.md": text, "pasted.md": pasted(text), "open.md": "Open."}).pages) == ["open"]


@pytest.mark.parametrize(
    "text",
    [
        *map(fronted, HARMLESS_FRONT_MATTER),
        "Write this:\n\n```yaml\n---\nprivate: true\n---\n```\nor `#private`, or `private:: true`.",
        "See [it](#private), [[#private]], [[a#private]] and #privateer. In C++, std::hidden.",
        "Intro.\n\n---\n\nRole: Engineer\n\n---\n\nPassword: hunter2, said the film.\n\nMore.",
        "{ not JSON } at all.",
        "tags:: private-cloud\nrole:: engineer\n- Use (Password::hash).\n\n## Members {#private}\n\n[p]: #private",
    ],
)
def test_what_only_looks_like_a_mark_hides_nothing(public_of, text):
    assert list(public_of({"x.md": text}).notes) == ["x"]


@pytest.mark.parametrize(
    ("others", "hidden"),
    [
        ({}, "_drafts/x"),
        ({}, "logseq/bak/pages/Job/2024"),
        ({}, "logseq/version-files/local/pages/Job/2024"),
        ({"_config.yml": "exclude:\n  - secret/\n"}, "secret/x"),
        ({"_config.yml": b"\xef\xbb\xbfexclude: ['*.plan.md']\r\n"}, "a/x.plan"),
        ({"_config.yml": "title: T"}, "_posts/2999-01-01-x"),
        ({"_config.yml": "collections: {notes: {output: false}}"}, "_notes/x"),
        ({"_config.yml": "defaults:\n- scope: {path: a}\n  values: {published: false}\n- values: {layout: p}"}, "a/x"),
        ({"site/_config.yml": "exclude: [a"}, "site/x"),
        ({"logseq/config.edn": '{;; :hidden ["/open.md"]\n :hidden ["/pages/x.md" "/archive"]}'}, "pages/x"),
        ({"dendron.yml": "workspace:\n vaults:\n - fsPath: a\n - {fsPath: b, visibility: private}"}, "b/x"),
        ({"dendron.yml": "publishing:\n hierarchy:\n  daily: {publishByDefault: false}"}, "notes/daily.2024"),
        ({"a/_index.md": fronted("cascade: {draft: true}")}, "a/b/x"),
        ({"a/_index.md": "+++\n[[cascade]]\n[cascade.build]\nrender = 'never'\n+++"}, "a/x"),
        ({"a/index.md": fronted("draft: true")}, "a/notes/x"),
        ({"a/index.md": fronted("draft: true\ntitle: a: b")}, "a/notes/x"),
        ({"a/_index.md": fronted("draft: true"), **HUGO}, "a/x"),
        ({"hugo.toml": "ignoreFiles = ['/todo/']"}, "content/todo/x"),
        ({"hugo.yaml": "cascade:\n- {draft: true, target: {path: /diary/**}}"}, "content/diary/x"),
        ({"quartz.config.ts": 'ignorePatterns: ["private", "templates"],'}, "content/private/x"),
        ({"mkdocs.yml": "x: !!python/name:a.b\ndraft_docs: |\n  drafts/\n"}, "docs/a/drafts/x"),
        ({".obsidian/publish.json": '{"excluded": ["Diary"]}'}, "Diary/x"),
        ({"quartz.config.ts": 'ignorePatterns: [\n // don\'t publish\n "private"],'}, "content/private/x"),
        ({".eleventy.js": "", "posts/posts.json": '{"draft": true}'}, "posts/x"),
        ({"_index.md": fronted("cascade: [{_target: {path: /priv/**}, draft: true}]")}, "priv/x"),
        ({"_config.yml": "---\nexclude: [a]\ndefaults: [{scope: {path: ''}, values: {share: false}}]\n---\n"}, "a/x"),
        ({".eleventy.js": "", ".eleventyignore": "ideas/"}, "ideas/x"),
        ({"astro.config.mjs": ""}, "src/_x"),
        ({"hugo.toml": "", "content/kite/index.md": "Kite."}, "content/kite/notes/x"),
        ({"_config.yml": ""}, "#x"),
        ({"a/_metadata.yml": "draft: true"}, "a/x"),
        ({**HUGO, "config/_default/module.toml": '[[mounts]]\nexcludeFiles = ["wip/**"]'}, "content/wip/x"),
        ({"config/_default/hugo.toml": "", "config/production/hugo.toml": 'ignoreFiles = ["wip/"]'}, "content/wip/x"),
        ({"hugo.toml": "[languages.de]\ndisabled = true"}, "content/x.de"),
        ({"dendron.yml": "vaults: [{fsPath: v}]\npublishing: {siteHierarchies: [blog]}"}, "v/daily.2024"),
    ],
)
def test_a_tools_config_or_a_place_hides_just_its_note(public_of, others, hidden):
    files = {
        f"{hidden}.md": "---\ntitle: X\n---\nText.",
        "open.md": "---\npublish: true\n---\n![[pic.png]]",
        "pic.png": "x",
    }
    public = public_of(others | files)
    assert hidden not in public.pages
    assert "open" in public.pages
    assert list(public.files) == ["pic.png"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """What `check` prints for notes in a folder beside Hugo's config."""
    notes = {
        "soon.md": fronted("date: 2999-01-01"),
        "a.md": "A.",
        "late.md": "Hi.\n---\nprivate: true\n---",
        "pw.md": fronted("password: hunter2"),
    }
    site = Site(tmp_path_factory.mktemp("site"), notes)
    write(site.folder, HUGO)
    return site.output_of("check")


def test_a_config_above_the_notes_counts(report):
    assert "sees 1 of 4" in report
    assert re.search(r"soon +it is dated 2999", report)


def test_check_says_that_late_front_matter_hides_a_note(report):
    assert re.search(r"late +`private` at line 3 looks like front matter", report)


def test_check_names_a_password_without_repeating_it(report):
    assert "`password` in its front matter" in report
    assert "hunter2" not in report


def test_a_note_opens_and_closes_when_its_time_comes(tmp_path):
    with Site(tmp_path, {"a.md": "A."}).serving() as site:
        soon = (datetime.now(UTC) + timedelta(seconds=4)).isoformat()
        write(site.notes, {"old.md": fronted(f"expiryDate: {soon}"), "new.md": fronted(f"publishDate: {soon}")})
        eventually(lambda: site.public.sees("old") and not site.public.sees("new"))
        eventually(lambda: site.public.sees("new") and not site.public.sees("old"))


@pytest.mark.parametrize(
    "unseen",
    [
        "{% comment %}ZEBRA{% endcomment %}",
        "{%- comment -%}\n\n{% comment %}a{% endcomment %} ZEBRA\n\n{%- endcomment -%}",
        "{% # ZEBRA %}",
        "{/* ZEBRA\n\n[[ZEBRA]] */}",
        "{{/* ZEBRA */}}",
        "{#ZEBRA#}",
        "[//]: # ZEBRA",
        '<div class="note hidden">ZEBRA</div>',
        ":::private\nZEBRA\n:::",
        "<Draft>ZEBRA</Draft>",
        "{{< draft >}}ZEBRA{{< /draft >}}",
        '{{< encrypted-email "ZEBRA" >}}',
        "#+BEGIN_COMMENT\nZEBRA\n#+END_COMMENT",
        "- item\n[//]: # (ZEBRA)",
        '- item\n[comment]: <> "ZEBRA"',
        "<div hidden>\n\n<div>a</div>\n\nZEBRA ![[ZEBRA.png]]\n\n</div>",
        '<span class="x" style="color: red; display:none">ZEBRA</span>',
        '<img hidden src="ZEBRA.png">',
        '{{% hugo-encrypt "ZEBRA" %}}\n\nZEBRA\n\n{{% /hugo-encrypt %}}',
        '{{< encrypt password="ZEBRA" >}}ZEBRA{{< /encrypt >}}',
        "{::comment}\nZEBRA\n{:/comment}",
        "ZEBRA <!--LOCAL_ONLY_LINE-->",
        "::: {.content-hidden}\nZEBRA\n:::",
        '- [[plan]]\n[plan]: plan.md "ZEBRA In May"',
    ],
)
@pytest.mark.parametrize("saved", [str, pasted])
def test_what_is_not_meant_to_be_seen_is_gone(public_of, unseen, saved):
    public = public_of(
        {"a.md": f"Before.\n\n{saved(unseen)}\n\nAfter.", "ZEBRA.png": "x", "plan.md": fronted("private: true")}
    )
    shown = render_note(public.notes["a"], public) + repr(public.notes["a"]) + repr(public.files)
    assert "ZEBRA" not in shown
    assert "Before." in shown
    assert "After." in shown


@pytest.mark.parametrize(
    "text",
    [
        "```\n{% comment %} <div hidden> {/* KEPT\n```",
        "`<div hidden>` KEPT",
        '<p aria-hidden="true" title="a hidden gem">KEPT</p>',
        '<p class="hidden-xs">KEPT</p>',
        "## KEPT {#id}",
        "The {# of items} is KEPT",
        "KEPT\n{: .hidden-xs}",
        "## KEPT {#hidden}",
        "KEPT\n\n```\n{: .hidden}\n```",
        "[Update]: Fixed (in v2) thanks to Ann (KEPT)",
    ],
)
def test_what_only_looks_unseen_is_kept(public_of, text):
    public = public_of({"a.md": text})
    assert "KEPT" in render_note(public.notes["a"], public)


def test_no_notes_source_is_served_as_a_file(public_of):
    sources = ["plan.mdx", "old.markdown", "x.md.bak", "y.md~", "z.MD.txt", "Plan.canvas", "cv.docx.bak", "b.base"]
    names = [*sources, "plan.excalidraw.png", "cv.pdf", "readme.mdown.png"]
    public = public_of({"a.md": " ".join(f"![[{name}]] [x]({name})" for name in names), **dict.fromkeys(names, "x")})
    assert list(public.files) == names[len(sources) :]


@pytest.mark.parametrize("rules", ['allow = ["blog"]', f'{ALL}\ndeny = ["health"]', ALL])
def test_a_post_keeps_its_own_image_for_every_reader(library_of, rules):
    files = dict.fromkeys(["health/image.png", "blog/attachments/image.png", "image.png"], "x")
    notes = {"blog/post.md": "![[image.png]]", "health/scan.md": "---\nroles: friend\n---\n![[image.png]]"}
    library = library_of(files | notes, {"public": rules, "friend": ALL})
    assert list(library.scope(Audience()).collection.files) == ["blog/attachments/image.png"]
    for audience in (Audience("friend"), OWNER):
        seen = library.scope(audience).collection
        used = [seen.attachment(note.links[0], note) for note in seen.notes.values()]
        assert used == ["blog/attachments/image.png", "health/image.png"]


def test_of_two_files_that_a_name_may_mean_neither_is_served(public_of):
    notes = {"blog/post.md": "![[image.png]]", "diary.md": "---\nprivate: true\n---\n![[image.png]]"}
    assert list(public_of(notes | dict.fromkeys(["image.png", "assets/image.png"], "x")).files) == []


def test_check_warns_of_a_comment_that_hides_the_rest(tmp_path):
    assert "never closed" in Site(tmp_path, {"a.md": "Text. {% comment %} More."}).run("check").stdout


def test_check_says_which_files_outside_the_allowed_folders_are_served(tmp_path):
    files = dict.fromkeys(["health/scans/a.png", "health/b.png", "shared/c.png"], "x")
    notes = {"blog/post.md": "![[a.png]] ![[health/b.png]] ![[c.png]]", "health/scan.md": "Scan."}
    report = " ".join(Site(tmp_path, files | notes, {"public": 'allow = ["blog"]'}).output_of("check").split())
    assert "outside the allowed folders (2): health/b.png is served for blog/post shared/c.png" in report
    assert "health/scans/a.png is not served" in report
