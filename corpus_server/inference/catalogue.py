"""The models that askme uses. The fitted weights in `search/` hold for exactly these files."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from corpus_server.settings import Settings

ADAPTERS = Path(__file__).with_name("adapters")


class PublishedModel(Struct, frozen=True, omit_defaults=True):
    name: str  # on Hugging Face
    revision: str = "main"
    sha256: str = ""  # of its weights
    adapter: str = ""  # the file in ADAPTERS that is merged into them
    never_overflows: bool = False  # its weights are rounded a little further, to run quicker on older processors


EMBEDDER = PublishedModel(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
)
RERANKER = PublishedModel(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    "reranker.safetensors",
    never_overflows=True,  # not for the retriever, where it cost two points of right answers on `designer`
)
RETRIEVER = replace(EMBEDDER, adapter="embedder.safetensors")
ENTAILER = PublishedModel(
    "cross-encoder/nli-deberta-v3-xsmall",
    "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
)


def embedder_for(settings: Settings) -> PublishedModel:
    """Return the general embedder. The setting's default names an export of the same model as EMBEDDER."""
    chosen = settings.semantic and settings.semantic_model != Settings().semantic_model
    if chosen:
        return PublishedModel(settings.semantic_model)
    return EMBEDDER


def retriever_for(settings: Settings) -> PublishedModel:
    """Return the embedder that finds answers: the general one with its trained adapter, unless the owner chose another.

    The general one is still used to tell questions apart, for which the training does not help.
    """
    embedder = embedder_for(settings)
    return RETRIEVER if embedder == EMBEDDER else embedder


def entailer_for(settings: Settings) -> PublishedModel:
    if settings.entailment_model in ("", ENTAILER.name):
        return ENTAILER
    return PublishedModel(settings.entailment_model)


def wanted_by(settings: Settings) -> tuple[PublishedModel, ...]:
    return entailer_for(settings), embedder_for(settings), retriever_for(settings), RERANKER
