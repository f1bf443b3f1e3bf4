import asyncio
import gc
import os
import shutil
from contextlib import ExitStack, closing, contextmanager

import pytest
from harness import MODELS, Site
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import sync_playwright
from scripted_model import ScriptedModel

from corpus_server import state
from corpus_server.access.scope import Audience
from corpus_server.cli import GC_THRESHOLDS
from corpus_server.inference.catalogue import ENTAILER
from corpus_server.inference.networks import Entailer
from corpus_server.inference.pool import InferencePool
from corpus_server.inference.store import ModelStore
from corpus_server.library.library import Library
from corpus_server.settings import Settings

pytest_plugins = ["model_hub", "webhook_receiver"]

gc.set_threshold(*GC_THRESHOLDS)
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
hypothesis_settings.load_profile("seeded")

for variable in list(os.environ):
    if variable.startswith(("ASKME_", "ANTHROPIC_", "OPENAI_", "MEILI_", "OTEL_")):
        del os.environ[variable]


@pytest.fixture
def library_of(tmp_path_factory):
    """A function from notes and roles to their `Library`, in this process."""
    with ExitStack() as stack:

        def make(notes, roles=None, **more):
            site = Site(tmp_path_factory.mktemp("site"), notes, roles)
            settings = Settings(notes=str(site.notes), roles=str(site.roles), data=str(site.data), **more)
            library = Library(settings, site.folder / "index.db", stack.enter_context(closing(state.connect(settings))))
            stack.enter_context(closing(library)).refresh()
            return library

        yield make


@pytest.fixture
def public_of(library_of):
    """A function from notes and roles to the collection that the public reads."""
    return lambda notes, roles=None: library_of(notes, roles).scope(Audience()).collection


@contextmanager
def serving_the_sample(tmp_path_factory):
    """Serve a copy of the sample site. Its notes' vectors are handed on to the next copy, which saves seconds."""
    site = Site(tmp_path_factory.mktemp("sample"))
    vectors = tmp_path_factory.getbasetemp() / "embeddings.db"
    if vectors.exists():
        site.data.mkdir(mode=0o700)
        shutil.copy(vectors, site.data)
    with site.serving(**MODELS):
        assert site.settled() == "ready", site.log
        yield site
    shutil.copy(site.data / vectors.name, vectors)


@pytest.fixture(scope="session")
def shared_sample(tmp_path_factory):
    with serving_the_sample(tmp_path_factory) as site:
        yield site


@pytest.fixture
def sample(shared_sample):
    """The sample site that all tests share. A test may ask and invite, and fails if it changes the owner's files."""
    files_before = shared_sample.owners_files()
    shared_sample.public = shared_sample.visitor()
    yield shared_sample
    assert shared_sample.owners_files() == files_before, "a test that changes the site needs `own_sample`"


@pytest.fixture(scope="module")
def own_sample(tmp_path_factory):
    """A copy of the sample site for one module, whose tests may change it."""
    with serving_the_sample(tmp_path_factory) as site:
        yield site


@pytest.fixture(scope="session")
def entailer():
    with closing(InferencePool()) as pool:
        yield Entailer(asyncio.run(ModelStore("").get(ENTAILER)), pool)


@pytest.fixture(scope="module")
def model():
    with closing(ScriptedModel()) as scripted:
        yield scripted


@pytest.fixture(scope="module")
def browser():
    """An installed Chromium, or else Playwright's own. The headless shell needs half the processor time of the whole."""
    installed = filter(None, map(shutil.which, ("chromium-headless-shell", "chromium", "google-chrome")))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=next(installed, None), args=["--disable-background-networking"]
        )


@pytest.fixture
def page(browser):
    """Fails the test if a script throws or the page breaks its Content-Security-Policy."""
    faults = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(20_000)
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield opened
    assert faults == []
