"""How a text's words become the terms of the index."""

import pytest

from corpus_server.index.languages import analyse


@pytest.mark.parametrize(("text", "is_the_language"), [("I use Go and gRPC.", True), ("Go and see it.", False)])
def test_go_is_the_language_unless_it_opens_an_order(text, is_the_language):
    assert ("golang" in analyse(text, "en").split()) == is_the_language
