"""Downloads one model and writes it as an 8-bit ONNX file, in a process of its own that then gives its memory back.

python -m corpus_server.inference.build SOURCE_AS_JSON FOLDER
"""

import logging
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
import onnx

from corpus_server.inference import hub
from corpus_server.inference.catalogue import ADAPTERS, PublishedModel
from corpus_server.inference.graph import encoder_graph
from corpus_server.inference.pieces import write_pieces
from corpus_server.inference.store import CONFIG, GRAPH, NEVER_OVERFLOWS, TOKENIZER, sha256_of
from corpus_server.loopback import bypass_proxies

WEIGHTS = "model.safetensors"


def build(source: PublishedModel, into: Path) -> None:
    """Fetch a model's files, check its weights against their hash, and write its graph into a folder."""
    with tempfile.TemporaryDirectory(dir=into) as scratch:

        def download(file: str) -> Path:
            if Path(source.name).is_dir():
                return Path(source.name, file)
            return hub.download(source, file, scratch)

        shutil.copy(download(TOKENIZER), into / TOKENIZER)
        write_pieces(into / TOKENIZER)
        with suppress(FileNotFoundError):  # an exported embedding model needs none
            shutil.copy(download(CONFIG), into / CONFIG)
        if not source.sha256:
            exported = _exported(download)
            if exported:
                shutil.copy(exported, into / GRAPH)
                return
        weights = download(WEIGHTS)
        if source.sha256 not in ("", sha256_of(weights)):
            raise ValueError("the download is damaged")
        # In a file of their own the weights are mapped, so the rows of words that never come up take no memory.
        adapter = ADAPTERS / source.adapter if source.adapter else None
        graph = encoder_graph(weights.parent, adapter, never_overflows=source.never_overflows)
        onnx.save_model(graph, into / GRAPH, save_as_external_data=True, location=f"{GRAPH}.data")
        if source.never_overflows:
            (into / NEVER_OVERFLOWS).touch()


def _exported(download: Callable[[str], Path]) -> Path | None:
    """Return the ONNX file that a model was published with, if any. A model that the owner names may have one."""
    for file in (f"onnx/{GRAPH}", GRAPH):
        with suppress(FileNotFoundError):
            found = download(file)
            if found.is_file():
                return found
    return None


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    bypass_proxies()
    try:
        build(msgspec.json.decode(sys.argv[1], type=PublishedModel), Path(sys.argv[2]))
    except Exception as error:  # the libraries raise many kinds, and the parent wants one line
        print(" ".join(str(error).split()) or type(error).__name__)
        sys.exit(1)
