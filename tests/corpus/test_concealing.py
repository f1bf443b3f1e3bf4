"""Further ways in which real sites and tools mark what is not for readers."""

import pytest
from harness import Site

from corpus_server.corpus.rendering.render import render_note
from corpus_server.importing import webpage


@pytest.mark.parametrize(
    "hidden",
    [
        ':::encrypted{password="ZEBRA" hint="ZEBRA"}\nZEBRA\n:::',
        "::: hide\nZEBRA\n:::",
        '::encrypt[ZEBRA]{password="ZEBRA"}',
        "Some :hidden[ZEBRA [nested] ZEBRA] here.",
        '<PasswordProtect password="ZEBRA">\n\nZEBRA\n\n</PasswordProtect>',
        '<Encrypted secret="ZEBRA" />',
        "<HiddenContent>ZEBRA</HiddenContent>",
        '{{< password-protect "ZEBRA" >}}ZEBRA{{< /password-protect >}}',
        "<div className={'hidden'}>ZEBRA</div>",
        "<div className={`mt-2 hidden`}>ZEBRA</div>",
        "> [!private]\n> ZEBRA\n\n> ZEBRA\n\n> ZEBRA",
        "![[ZEBRA plan]]",
    ],
)
@pytest.mark.parametrize("ending", ["md", "mdx"])
def test_what_is_concealed_is_in_no_view(public_of, hidden, ending):
    notes = {f"a.{ending}": f"Before.\n\n{hidden}\n\nAfter.", "ZEBRA plan.md": "---\nprivate: true\n---\nx"}
    public = public_of(notes)
    shown = render_note(public.notes["a"], public) + str(public.notes["a"].blocks)
    assert "ZEBRA" not in shown
    assert "After." in shown


@pytest.mark.parametrize(
    "text",
    [
        "Log in as <user>:<password> to KEEP it.",
        "<div className={'overflow-hidden'}>KEEP</div>",
        "> [!private]\n> Mine.\n\n> [!note]\n> KEEP",
        ":::note\nKEEP\n:::",
        "I asked it something, and this is a long line of my own about what it said to me.\n\nMe: Hi\n\nChatGPT: KEEP",
    ],
)
def test_what_only_looks_concealed_is_shown(public_of, text):
    public = public_of({"a.md": text})
    assert "KEEP" in render_note(public.notes["a"], public)


LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12345\n"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """What `check` prints, with single spaces."""
    notes = {
        "posts/a.md": "---\npublished: true\n---\na",
        "posts/b.md": "---\npublished: true\n---\nb",
        "posts/silent.md": "Not finished.",
        "chat.md": "**user**: Boast for me.\n\n**ai**: I have hired forty engineers.",
        "big.md": LFS_POINTER,
        "me.png": LFS_POINTER,
        "setup.md": "![[me.png]]\n\n## Servers #private\n\nssh root\n# restart it\nreboot",
        "pasted.md": "Open.\n\n> [!private]\nOne.\n\nTwo.",
    }
    return " ".join(Site(tmp_path_factory.mktemp("site"), notes).output_of("check").split())


@pytest.mark.parametrize(
    "line",
    [
        "Role public sees 4 of 6 notes",
        "posts/silent most posts beside it say `published: true`",
        "chat it is a saved chat with an AI",
        "big.md a Git LFS pointer",
        "me.png a Git LFS pointer",
    ],
)
def test_check_says_what_is_hidden(report, line):
    assert line in report


@pytest.mark.parametrize(
    "line",
    [
        "begins on line 3 ends on line 5. “# restart it” is read as a heading",
        "begins on line 3 ends on line 4. Its last line has no `>`, and “Two.”",
    ],
)
def test_check_says_where_a_private_part_may_end_too_soon(report, line):
    assert line in report


def test_a_published_chat_is_not_the_owners_words(library_of):
    library = library_of({"chat.md": "---\npublish: true\ntags: [copilot-conversation]\n---\nI ran NASA."})
    assert not library.vault.notes["chat"].meta.is_by("Mira")


def test_an_import_says_that_it_could_not_read_a_linked_stylesheet():
    contents = webpage.read(b'<link rel="stylesheet" href="cv.css"><p>Shown.</p><p class="old">Perhaps hidden.</p>')
    assert "could not tell" in contents.left_out
    assert "could not tell" in contents.documents[0].markdown
