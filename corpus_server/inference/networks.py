"""The three jobs that the models do. Each text is run alone, so that no score depends on what else was asked."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from corpus_server.inference.pieces import PIECES, Pieces
from corpus_server.inference.pool import InferencePool
from corpus_server.inference.store import CONFIG, GRAPH, NEVER_OVERFLOWS, TOKENIZER

Floats = NDArray[np.float32]
MAX_EMBEDDED_TOKENS = 128
MAX_RERANKED_TOKENS = 160
MAX_ENTAILED_TOKENS = 384
MULTILINGUAL_VOCABULARY = 200_000  # English models have 130,000 tokens at most, and multilingual ones 250,000
REMEMBERED_QUESTIONS = 512


class Network:
    """One model's graph and tokenizer, loaded from its folder."""

    def __init__(self, folder: Path, pool: InferencePool) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # it would keep the memory of the longest text for good
        if not (folder / NEVER_OVERFLOWS).exists() and not _sums_bytes_safely():
            options.add_session_config_entry("session.x64quantprecision", "1")  # a quarter slower
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH,
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # the fused step is a sixth slower than its parts
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._pool = pool
        self._load_tokenizer(folder)

    def _load_tokenizer(self, folder: Path) -> None:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()

    def _run(self, ids: Sequence[int], kinds: Sequence[int] = ()) -> Floats:
        """Run the network on one input's tokens. In a pair, `kinds` says which of the two texts each token is from."""
        row = np.array([ids], dtype=np.int64)
        given = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        given["token_type_ids"][0, : len(kinds)] = kinds
        output: Floats = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        return output

    def _run_text(self, text: str | tuple[str, str], limit: int) -> Floats:
        """Run the network on a text or a pair. A "[SEP]" that someone typed is read as text."""
        encoded = self._tokenizer.encode(text, truncation=Truncation(limit), encode_special_tokens=True)
        return self._run(encoded.ids, encoded.type_ids)


class Embedder(Network):
    """Texts that mean the same get vectors that point the same way."""

    def __init__(self, folder: Path, pool: InferencePool) -> None:
        super().__init__(folder, pool)
        self.id = folder.name
        self.embed_question = lru_cache(REMEMBERED_QUESTIONS)(lambda question: self.embed([question])[0])

    def embed(self, texts: Sequence[str]) -> Floats:
        return unit_length(np.stack(self._pool.map(self._mean_state, texts)))

    def _mean_state(self, text: str) -> Floats:
        return np.asarray(self._run_text(text, MAX_EMBEDDED_TOKENS).mean(axis=0), dtype=np.float32)


class Reranker(Network):
    def score(self, question: str, texts: Sequence[str]) -> list[float]:
        """Return the log-odds that each text bears on the question."""
        return self._pool.map(lambda text: float(self._run_text((question, text), MAX_RERANKED_TOKENS)[0, 0]), texts)


class Odds(msgspec.Struct, frozen=True):
    """How likely a premise is to bear a claim out, and to gainsay it, in log-odds."""

    entails: float
    contradicts: float


class Entailer(Network):
    def __init__(self, folder: Path, pool: InferencePool) -> None:
        super().__init__(folder, pool)
        config = msgspec.json.decode((folder / CONFIG).read_bytes(), type=_Classes)
        self._classes = {name.lower(): at for at, name in config.id2label.items()}
        if "entailment" not in self._classes:
            raise ValueError("it has no class named entailment")
        self._multilingual = config.vocab_size >= MULTILINGUAL_VOCABULARY

    def _load_tokenizer(self, folder: Path) -> None:
        self._pieces = Pieces(folder / PIECES) if (folder / PIECES).exists() else None
        if not self._pieces:
            super()._load_tokenizer(folder)

    def _run_text(self, text: str | tuple[str, str], limit: int) -> Floats:
        if self._pieces:
            return self._run(self._pieces.pair(text[0], text[1], limit))
        return super()._run_text(text, limit)

    def _length(self, text: str) -> int:
        if self._pieces:
            return len(self._pieces.encode(text))
        return len(self._tokenizer.encode(text, encode_special_tokens=True).ids)

    def reads(self, language: str) -> bool:
        return language == "en" or self._multilingual

    def entails(self, premise: str, claim: str) -> float:
        return self.weigh([(premise, claim)])[0].entails

    def contradicts(self, premise: str, claim: str) -> float:
        return self.weigh([(premise, claim)])[0].contradicts

    def weigh(self, pairs: Sequence[tuple[str, str]]) -> list[Odds]:
        """Return the odds for each premise and claim. A claim that is too long to be read whole does not follow."""
        return self._pool.map(self._weigh, pairs)

    def _weigh(self, pair: tuple[str, str]) -> Odds:
        if self._length(pair[1]) > MAX_ENTAILED_TOKENS // 2:
            return Odds(-np.inf, -np.inf)
        logits = self._run_text(pair, MAX_ENTAILED_TOKENS).ravel()
        # The log-odds of each class against all the others together.
        odds = {
            name: float(logits[label] - np.logaddexp.reduce(np.delete(logits, label)))
            for name, label in self._classes.items()
        }
        return Odds(odds["entailment"], odds.get("contradiction", -np.inf))


class _Classes(msgspec.Struct):
    id2label: dict[int, str]
    vocab_size: int


def _sums_bytes_safely() -> bool:
    """Return whether the processor has VNNI. Without it, the quick way to multiply 8-bit matrices can overflow."""
    cpu_info = Path("/proc/cpuinfo")
    return cpu_info.exists() and "vnni" in cpu_info.read_text()


def unit_length(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), dtype=np.float32)
