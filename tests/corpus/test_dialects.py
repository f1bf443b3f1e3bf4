"""Folders that belong to other tools: Hugo, Jekyll, Astro, Logseq, Dendron, Notion and their like."""

import re

import pytest
from harness import Site

from corpus_server.access.scope import Audience
from corpus_server.console.auditing import unread
from corpus_server.corpus.rendering.render import render_note

HUGO = {"hugo.toml": 'title = "Kites"\n[params]\nauthor = "Ada Wren"'}
JEKYLL = {"_config.yml": "include: [_pages]\ncollections: {publications: {output: true}}", "Gemfile": ""}
ASTRO = {"astro.config.mjs": "export default {}"}
LOGSEQ = {"logseq/config.edn": '{:default-home {:page "Start here"}}'}
DENDRON = {"dendron.yml": "workspace:\n  vaults:\n    - fsPath: vault"}
ID = "0123456789abcdef0123456789abcdef"
UUID = "64f1a2b3-1111-4222-8333-444455556666"


def titled(title, body="Words.", more=""):
    return f"---\ntitle: {title}\n{more}---\n{body}"


def page_of(notes, path):
    return re.sub(r' id="p-\w+"', "", render_note(notes.notes[path], notes))


def words_of(notes, path):
    return [block.prose for block in notes.notes[path].blocks]


def linked(notes, path):
    return [edge.target.path for edge in notes.outgoing(notes.notes[path])]


def test_other_endings_are_notes(public_of):
    assert linked(public_of({"a.markdown": "See [b](b.mdx).", "b.mdx": "Bee."}), "a") == ["b"]


def test_a_glob_may_name_another_ending(public_of):
    notes = public_of({"a.markdown": "A.", "c.markdown": "Sea."}, {"public": 'allow = ["**"]\ndeny = ["c.markdown"]'})
    assert list(notes.notes) == ["a"]


@pytest.fixture
def mdx(public_of):
    source = """import Chart from "./chart"
import kite from "./kite.png"

export const meta = {
  title: "Box kites",

  budget: 900,
}

<Callout type="tip">
    I build **box** kites{" "}by hand.
</Callout>

<Chart data={{a: [1, 2]}} />

<Image src={kite} alt="A kite" />

It flew {height * 2} high, said <Link href="/b">Bee</Link>.

```js
import x from "y"
<Chart />
```
"""
    return public_of({"a.mdx": source, "b.md": "Bee.", "kite.png": b"png"})


def test_mdx_gives_the_title_that_it_exports(mdx):
    assert mdx.notes["a"].title == "Box kites"


def test_mdx_keeps_the_text_of_components(mdx):
    assert words_of(mdx, "a")[0] == "I build box kites by hand."


def test_mdx_keeps_its_code_blocks(mdx):
    assert words_of(mdx, "a")[-1] == 'import x from "y"\n<Chart />'


def test_mdx_shows_none_of_its_script(mdx):
    assert not re.search('budget|chart"|height|data=', page_of(mdx, "a"))


def test_mdx_keeps_the_links_and_pictures_of_components(mdx):
    assert linked(mdx, "a") == ["b"]
    assert list(mdx.files) == ["kite.png"]


@pytest.mark.parametrize(
    ("config", "post", "machinery"),
    [
        (HUGO, "content/posts/kite.md", ["themes/t/exampleSite/content/a.md", "public/a.md", "archetypes/default.md"]),
        (JEKYLL, "_posts/2024-03-05-kite.markdown", ["vendor/bundle/g/a.md", "_site/a.md", "_includes/a.md"]),
        (ASTRO, "src/content/blog/kite.mdx", ["dist/a.md", "docs/a.md"]),
    ],
)
def test_of_a_generators_files_only_the_pages_are_notes(library_of, config, post, machinery):
    others = dict.fromkeys([*machinery, "node_modules/left-pad/README.md"], titled("Not mine"))
    library = library_of({**config, post: titled("Kite"), **others, "README.md": "Run it.", "TODO.md": "Fix it."})
    notes = library.scope(Audience()).collection
    (note,) = notes.notes.values()
    assert note.file == post
    assert notes.url(note).startswith("/writings/")
    named_as_skipped = tuple(row.subject for row in unread.skipped(library))
    for file in (*others, "README.md", "TODO.md"):
        assert file.startswith(named_as_skipped)


def test_a_plain_vault_keeps_its_readme_its_themes_and_its_braces(public_of):
    files = {"README.md": "About {{ me }}.", "themes/grief.md": "A {% theme %}.", "vendor/acme.md": "key:: value"}
    notes = public_of(files)
    assert [words_of(notes, name.removesuffix(".md")) for name in files] == [[text] for text in files.values()]


@pytest.mark.parametrize(
    ("files", "home"),
    [
        ({**HUGO, "content/_index.md": titled("Ada"), "content/posts/_index.md": titled("Posts")}, "content/_index"),
        ({"content/_index.md": titled("Ada")}, "content/_index"),
        ({**JEKYLL, "_pages/about.md": titled("Ada", more="permalink: /\n")}, "_pages/about"),
        ({"Start.md": titled("Ada", more="dg-home: true\n"), "b.md": "Bee."}, "Start"),
        ({**LOGSEQ, "pages/Start here.md": "- Hello"}, "pages/Start here"),
        ({**DENDRON, "vault/root.md": titled("Ada")}, "vault/root"),
    ],
)
def test_the_home_note_is_the_tools_own(library_of, files, home):
    assert library_of(files).scope(Audience()).home.path == home


def test_a_file_named_page_is_the_home_note_only_on_next(public_of):
    assert public_of({"next.config.js": "", "app/page.md": "Hello."}).notes["app/page"].meta.home
    assert not public_of({**ASTRO, "src/pages/page.md": "Hello."}).notes["src/pages/page"].meta.home


def test_the_owners_name_comes_from_the_config(library_of):
    assert library_of({**HUGO, "content/a.md": "Words."}).scope(Audience()).owner_name == "Ada Wren"


@pytest.mark.parametrize(
    ("config", "file", "title", "date"),
    [
        (HUGO, "content/posts/kite/index.en.md", "kite", ""),
        (JEKYLL, "_posts/2024-03-05-box-kites.md", "Box Kites", "2024-03-05"),
        (LOGSEQ, "journals/2024_03_05.md", "Mar 5th, 2024", "2024-03-05"),
        (LOGSEQ, "pages/Kites___Box.md", "Kites/Box", ""),
        (LOGSEQ, "pages/Why%3F.md", "Why?", ""),
        (DENDRON, "vault/kites.box-kites.md", "Box Kites", ""),
        ({}, f"Box kites {ID}.md", "Box kites", ""),
    ],
)
def test_a_note_with_no_title_is_titled_as_its_tool_would(public_of, config, file, title, date):
    (note,) = public_of({**config, file: "Words."}).notes.values()
    assert note.title == title
    assert note.meta.date == date


@pytest.mark.parametrize(
    ("keys", "field", "value"),
    [
        ("pubDate: Mar 5 2024", "date", "2024-03-05"),
        ("created: 1709640000000", "date", "2024-03-05"),
        ("excerpt: A <b>box</b> kite", "description", "A box kite"),
        ("desc: A box kite", "description", "A box kite"),
        ("author: {name: Ada, email: ada@example.org}", "author", "Ada"),
        ("cover: {alt: A kite, image: kite.png}", "image", "kite.png"),
        ('aliases: ["Washington, D.C."]', "aliases", ("Washington, D.C.",)),
    ],
)
def test_other_tools_keys(public_of, keys, field, value):
    note = public_of({"a.md": f"---\n{keys}\n---\nWords."}).notes["a"]
    assert getattr(note.meta, field) == value
    assert "example.org" not in str(note)


@pytest.mark.parametrize("key", ["slug: box", "dg-permalink: /posts/box/", "aliases: [/posts/box/]"])
def test_a_link_finds_the_address_that_the_note_had(public_of, key):
    assert linked(public_of({"a.md": "[It](/posts/box/)", "b.md": f"---\n{key}\n---\nWords."}), "a") == ["b"]


def test_a_publication_with_no_body_shows_its_venue_and_paper(public_of):
    keys = "venue: Journal of Kites\npaperurl: https://example.org/p.pdf\n"
    page = page_of(public_of({**JEKYLL, "_publications/p.md": titled("Lift", "", keys)}), "_publications/p")
    assert "Journal of Kites" in page
    assert 'href="https://example.org/p.pdf"' in page


@pytest.mark.parametrize(
    ("config", "source", "shown"),
    [
        (HUGO, '{{< figure src="kite.png" alt="A kite" >}}', r'<img [^>]*src="/[^"]*kite.png"'),
        (HUGO, '[Bee]({{< ref "b.md" >}})', r'<a [^>]*href="/[^"]*-b"[^>]*>Bee'),
        (HUGO, "## Lift {#up}", r'<h2 id="up">Lift'),
        (HUGO, "{{< highlight go >}}\nx := 1\n{{< /highlight >}}", r"<pre"),
        (HUGO, '{{% fancy a="b" %}}\nInner **words**.\n{{% /fancy %}}', r"^<p>Inner <strong>words</strong>.</p>\s*$"),
        (HUGO, "`{{< figure >}}`", r"<code>{{&lt; figure &gt;}}</code>"),
        (JEKYLL, "[Bee]({% post_url 2024-03-05-b %})", r'<a [^>]*href="/[^"]*-b"[^>]*>Bee'),
        (JEKYLL, "![A kite]({{ site.baseurl }}/kite.png)", r'<img [^>]*src="/[^"]*kite.png"'),
        (JEKYLL, "{% highlight ruby %}\nputs 1\n{% endhighlight %}", r"<pre"),
        (JEKYLL, "Mind the wind.\n{: .notice}", r"^<p>Mind the wind.</p>\s*$"),
        (JEKYLL, "{% fancy %}Inner words.{% endfancy %}", r"^<p>Inner words.</p>\s*$"),
        (JEKYLL, "Kept. {% if site.hiring %}I want a job.{% endif %}", r"^<p>Kept.</p>\s*$"),
        (JEKYLL, "{% raw %}{{ name }}{% endraw %}", r"<p>{{ name }}</p>"),
        (JEKYLL, "I have {{ 'now' | date: '%Y' | minus: 2012 }} years.", "I have … years."),
        (JEKYLL, "![A kite]({{ '/kite.png' | relative_url }})", r'<img [^>]*src="/[^"]*kite.png"'),
        (HUGO, "I have {{< param years >}} years.", "I have … years."),
        (HUGO, "{{< strike >}}I sell kites.{{< /strike >}}", "<del>I sell"),
    ],
)
def test_template_tags_become_markdown_and_are_never_run(public_of, config, source, shown):
    folder = "content/" if config is HUGO else ""
    other = titled("Bee", more="slug: b\n")
    files = {f"{folder}a.md": titled("A", source), f"{folder}_posts/2024-03-05-b.md": other, f"{folder}kite.png": b"p"}
    assert re.search(shown, page_of(public_of(config | files), f"{folder}a"))


@pytest.mark.parametrize(
    ("config", "source"),
    [
        (HUGO, "{{< box >}}\n> [!private]\n> SECRET\n{{< /box >}}\n\nSeen."),
        (JEKYLL, "{% raw %}\n%% SECRET %%\n{% endraw %}\n\nSeen."),
        (JEKYLL, "{% capture pay %}SECRET{% endcapture %}\n\nSeen."),
        (LOGSEQ, "- Seen.\n- %% SECRET %%"),
        (LOGSEQ, "- CANCELED Move\n  SECRET\n\t- SECRET\n- Seen."),
        (JEKYLL, "SECRET\n{: .hidden}\n\nSeen."),
        (JEKYLL, 'Seen.\n\n{: style="display: none"}\nSECRET'),
        (JEKYLL, "Seen.\n\n```\nSECRET\n```\n{:.wide .d-none}"),
        (JEKYLL, "Seen.\n\n```\n{% comment %}SECRET{% endcomment %}{% if false %}SECRET{% endif %}\n```"),
        (JEKYLL, "{% capture pay %}SECRET{% endcapture %}{{ pay | size }}\n\nSeen."),
        (HUGO, "Seen.\n\n```\n{{< comment >}}SECRET{{< /comment >}}\n```"),
        (HUGO, "## SECRET {.hidden}\n\nSeen."),
        ({"docusaurus.config.js": ""}, "export const pay = 'SECRET'\n\n{false && <p>SECRET</p>}\n\nSeen."),
    ],
)
def test_no_dialect_opens_what_is_private(public_of, config, source):
    (note,) = public_of({**config, "content/a.md": titled("A", source)}).notes.values()
    assert "Seen." in str(note.blocks)
    assert "SECRET" not in str([block.text for block in note.blocks])


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("a.mdx", 'export const meta = { title: "A", published: false }\n\nWords.'),
        ("a.mdx", 'export const metadata = { status: "draft" }\n\nWords.'),
        (f"A {ID}.md", "# A\n\nTags: kites\nStatus: Draft\n\nWords."),
        (f"A {ID}.md", "# A\n\nPublished: No\n\nWords."),
    ],
)
def test_a_tools_own_kind_of_front_matter_hides_a_note(public_of, file, source):
    assert list(public_of({file: source, f"B {ID}.md": "# B\n\nRole: Maker\nStatus: Done"}).notes) == [f"B {ID}"]


def test_a_tools_own_kind_of_front_matter_never_opens_a_note(public_of):
    files = {"a.mdx": "export const meta = { publish: true }\n\nWords.", f"B {ID}.md": "# B\n\nPublish: Yes"}
    assert not public_of(files, {"public": "allow = []"}).notes


def test_mdx_changes_no_sentence_without_a_sign(public_of):
    source = "export const meta = { title: 'It\\'s over :(' }\n\nI was {`not`} sacked after {10} years at {firm} Ltd."
    notes = public_of({"a.mdx": source})
    assert notes.notes["a"].title == "It's over :("
    assert words_of(notes, "a") == ["I was not sacked after 10 years at … Ltd."]


@pytest.mark.parametrize(
    "source", ["title:: Jobs\nfirm:: Acme\n\n- Then Globex", "- title:: Jobs\n  firm:: Acme\n- Then Globex"]
)
def test_a_logseq_page_keeps_the_facts_in_its_properties(public_of, source):
    assert words_of(public_of({**LOGSEQ, "pages/a.md": source}), "pages/a") == ["firm: Acme", "Then Globex"]


@pytest.fixture
def logseq(public_of):
    page = f"""alias:: Boxes, [[Box, large]]
tags:: flying
role:: recruiter

- DONE Sew the sail
  :LOGBOOK:
  CLOCK: [2024-03-05 Tue 10:00]
  :END:
- Bamboo is best
  id:: {UUID}
  collapsed:: true
- CANCELED Sell the workshop
"""
    other = f"- As I said, (({UUID}))\n- {{{{embed (({UUID}))}}}}\n- See [[Kites/Box]] and [[Boxes]]"
    return public_of({**LOGSEQ, "pages/Kites___Box.md": page, "pages/b.md": other})


def test_logseq_page_properties_are_front_matter_but_open_nothing(logseq):
    note = logseq.notes["pages/Kites___Box"]
    assert note.meta.aliases == ("Boxes", "Box, large")
    assert note.tags == ("flying",)
    assert note.meta.roles is None


def test_logseq_shows_none_of_its_bookkeeping(logseq):
    assert not re.search("::|LOGBOOK|CLOCK|collapsed|Sell", " ".join(words_of(logseq, "pages/Kites___Box")))


def test_logseq_references_and_embeds_lead_to_their_block(logseq):
    assert page_of(logseq, "pages/b").count("Bamboo is best") == 2
    assert set(linked(logseq, "pages/b")) == {"pages/Kites___Box"}


def test_a_reference_to_a_hidden_block_shows_nothing_of_it(public_of):
    hidden = f"public:: false\n\n- SECRET\n  id:: {UUID}"
    notes = public_of({**LOGSEQ, "pages/a.md": hidden, "pages/b.md": f"- (({UUID}))\n- {{{{embed (({UUID}))}}}}"})
    assert "SECRET" not in page_of(notes, "pages/b")


def test_notion_keeps_its_callouts_links_and_folder_names(public_of):
    page = f"# Kites\n\n<aside>\n💡 Mind the wind.\n\n</aside>\n\n[Box](Kites%20{ID}/Box%20{ID[::-1]}.md)"
    notes = public_of({f"Kites {ID}.md": page, f"Kites {ID}/Box {ID[::-1]}.md": "Words."})
    assert 'class="callout' in page_of(notes, f"Kites {ID}")
    assert linked(notes, f"Kites {ID}") == [f"Kites {ID}/Box {ID[::-1]}"]
    assert notes.folders[f"Kites {ID}"].name == "Kites"


def test_dendron_puts_a_links_words_first(public_of):
    notes = public_of({**DENDRON, "vault/a.md": "[[my kites|kites.box]]", "vault/kites.box.md": "Words."})
    assert words_of(notes, "vault/a") == ["my kites"]
    assert linked(notes, "vault/a") == ["vault/kites.box"]


def test_a_note_is_read_again_when_its_tool_appears(library_of):
    library = library_of({"content/a.md": "{{< fancy >}}Words."})
    (library.notes_folder / "hugo.toml").write_text("")
    library.refresh()
    assert words_of(library.scope(Audience()).collection, "content/a") == ["Words."]


@pytest.fixture
def hugo_site(tmp_path):
    files = {**HUGO, "content/a.md": "Words.", "content/b.org": "* Org", "static/cv.pdf": b"%PDF", "themes/t/a.md": "A"}
    return Site(tmp_path / "old", files)


def test_init_names_the_tool(tmp_path, hugo_site):
    assert "Hugo (hugo.toml)" in hugo_site.run("init", tmp_path / "new", "--notes", hugo_site.notes).stdout


@pytest.mark.parametrize(
    "words", ["Read as Hugo (hugo.toml)", "Hugo's own folder, not notes (1 file)", "b.org", "askme import"]
)
def test_check_says_how_each_file_was_read(hugo_site, words):
    assert words in hugo_site.output_of("check")
