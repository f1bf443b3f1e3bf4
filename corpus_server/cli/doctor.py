"""`askme doctor`: tries each part for real, and says how to mend it."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import click
from filelock import Timeout
from msgspec.structs import replace

from corpus_server.access.scope import Audience
from corpus_server.cli.common import open_library, open_state, run, say, with_settings
from corpus_server.corpus.text import counted
from corpus_server.errors import AskmeError
from corpus_server.settings import Settings

MIN_FREE_BYTES = 200_000_000


@click.command()
@with_settings
def doctor(settings: Settings) -> None:
    """Check the folders, the engine, the sandbox, the local models, the provider, the calendar and deliveries."""
    # Each check returns a few words on what it found, or raises an error that says what to mend.
    checks: dict[str, Callable[[Settings], str]] = {
        "notes": _notes,
        "data": _data,
        "engine": _engine,
        "sandbox": _sandbox,
        "models": _models,
        "provider": _provider,
    }
    if settings.provider != "quote":
        checks["second opinion"] = _second_opinion
    if settings.notes_git:
        checks["repository"] = _repository
    if settings.busy_calendar:
        checks["calendar"] = _calendar
    if settings.smtp_url or settings.webhook_url or settings.actions:
        checks["deliveries"] = _deliveries
    healthy = True
    for name, check in checks.items():
        try:
            say(f"ok    {name}: {check(settings)}")
        except (AskmeError, OSError) as error:
            healthy = False
            say(f"MEND  {name}: {error}")
    if not healthy:
        sys.exit(1)


def _notes(settings: Settings) -> str:
    with open_library(settings) as library:
        vault = library.vault
        public = library.scope(Audience()).collection.notes
    if not public:
        raise AskmeError(
            f"none of {counted(len(vault.notes), 'note')} is public. List folders in public.toml's `allow`."
        )
    skipped = f"; {len(vault.problems)} skipped, see `askme check`" if vault.problems else ""
    return f"{len(vault.notes)}, of which {len(public)} public{skipped}"


def _repository(settings: Settings) -> str:
    from corpus_server.repository.clone import Clone
    from corpus_server.repository.layout import arranged

    clone = Clone(settings)
    clone.look()
    with suppress(Timeout), clone.claimed(seconds=0):  # a running server has the claim, and applies commits itself
        clone.apply()
    warnings = [*filter(None, [clone.unapplied]), *arranged(settings).warnings]
    if warnings:
        raise AskmeError(" ".join(warnings))
    return f"{clone.git.origin.address}, branch {clone.branch}"


def _data(settings: Settings) -> str:
    with open_state(settings) as state:
        if state.rows("PRAGMA quick_check") != [("ok",)]:
            raise AskmeError(f"{state.path} is damaged. Use `askme restore` with a backup.")
    if shutil.disk_usage(settings.data).free < MIN_FREE_BYTES or not os.access(settings.data, os.W_OK):
        raise AskmeError(f"{settings.data} is nearly full or not writable. Free some space, or pass --data DIR.")
    return str(Path(settings.data).resolve())


def _start_empty_site(settings: Settings) -> tuple[str, str]:
    """Start an empty site, which leaves a running server alone, and return its engine and its confinement."""
    from corpus_server.site import open_site

    async def start(empty: Settings) -> tuple[str, str]:
        async with open_site(empty) as site:
            return site.finder.engine, site.sandbox.confinement

    with tempfile.TemporaryDirectory() as folder:
        empty = replace(
            settings, notes=folder, notes_git="", git_token="", roles=folder, data=f"{folder}/.data", provider="quote"
        )
        return run(start(replace(empty, require_sandbox=False, local_models=False)))


def _engine(settings: Settings) -> str:
    """Say which search engine is in use, after trying it."""
    from corpus_server.index.meili.client import Meili
    from corpus_server.index.meili.supervisor import FAILURES, HOW_TO_GET, own_index
    from corpus_server.state import data_folder

    if settings.meili_url and settings.search != "sqlite":
        try:
            others = Meili(
                settings.meili_url.rstrip("/"), settings.meili_key, own_index(data_folder(settings))
            ).others()
        except FAILURES:
            raise AskmeError(
                f"{settings.meili_url} does not answer or refuses the key. Check ASKME_MEILI_KEY."
            ) from None
        strays = f". It also holds {', '.join(others)}: delete any that is no other site's" if others else ""
        return f"Meilisearch at {settings.meili_url}{strays}"
    engine, _ = _start_empty_site(settings)
    if engine == "meilisearch":
        return "Meilisearch"
    return f"SQLite FTS5. For Meilisearch: {HOW_TO_GET}"


def _sandbox(settings: Settings) -> str:
    _, mechanism = _start_empty_site(replace(settings, search="sqlite"))
    if mechanism == "none":
        raise AskmeError("the tool process is not confined. Use Linux 5.13 or later, and install libseccomp2.")
    return mechanism


def _lacking_models(settings: Settings) -> list[str]:
    from corpus_server.inference.catalogue import wanted_by
    from corpus_server.inference.store import ModelStore

    return ModelStore(settings.models_dir).lacking(wanted_by(settings))


def _models(settings: Settings) -> str:
    from corpus_server.inference.models import LocalModels
    from corpus_server.inference.store import ModelStore

    if not settings.local_models:
        return "off, so answers go by words alone. Unset local_models for better ones."
    store = ModelStore(settings.models_dir)
    lacking = _lacking_models(settings)
    if lacking:
        raise AskmeError(
            f"{', '.join(lacking)}: missing or damaged in {store.folder}. Until `askme setup models` or the server "
            "has fetched them, answers are less exact."
        )
    with closing(LocalModels(settings)) as models:
        run(models.load())
    if models.problem:
        raise AskmeError(models.problem)
    return f"loaded from {store.folder}"


def _calendar(settings: Settings) -> str:
    from corpus_server.actions.calls.slots import calendar_trouble

    trouble = calendar_trouble(settings)
    if trouble:
        raise AskmeError(trouble)
    return settings.busy_calendar


def _deliveries(settings: Settings) -> str:
    from corpus_server.actions.delivery.outbox import Outbox
    from corpus_server.actions.delivery.webhook import reference_signer
    from corpus_server.actions.registry import Registry

    with open_state(settings) as state:
        registry = Registry(settings, state)
        trouble = " ".join([Outbox(state).trouble(), *map(registry.obstacle, registry.all().values())]).strip()
        if trouble:
            raise AskmeError(trouble)
    if settings.webhook_url and not reference_signer(settings.webhook_secret):
        raise AskmeError(
            "webhook_secret is not Base64, so a Standard Webhooks library cannot take it. "
            "Make one with `echo whsec_$(openssl rand -base64 32)`."
        )
    return "none has failed"


def _provider(settings: Settings) -> str:
    """Try one real turn, over made-up notes, so that nothing of the owner's is sent."""
    from corpus_server.trying.trial_turn import ProviderFailedError, trial_turn

    if settings.provider == "quote":
        return "none, so answers are quotations. Set ASKME_PROVIDER for worded ones."
    fetched = not _lacking_models(settings)
    try:
        report = run(trial_turn(replace(settings, local_models=settings.local_models and fetched)))
    except ProviderFailedError as error:
        raise AskmeError(f"{error}. Check ASKME_API_KEY, ASKME_MODEL and ASKME_BASE_URL.") from error
    return f"{settings.provider} {report}"


def _second_opinion(settings: Settings) -> str:
    from corpus_server.trying.trial_turn import trial_of_judge

    if settings.second_opinion == "off":
        return "off, so the local model alone decides, and about one true sentence in five is left out."
    score = run(trial_of_judge(settings))
    if score.passed:
        return f"the model passed the test: {score}."
    if settings.second_opinion == "on":
        raise AskmeError(f"the model failed the test: {score}. Set second_opinion to auto, or choose a larger model.")
    return f"not used, since the model failed the test: {score}. The local model decides alone."
