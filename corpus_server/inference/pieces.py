"""DeBERTa's vocabulary in SentencePiece's own form, which gives the same tokens in a quarter of the memory."""

import base64
from pathlib import Path

import msgspec
from msgspec import Struct
from sentencepiece import SentencePieceProcessor

PIECES = "spm.model"


class _Unigram(Struct):
    unk_id: int
    vocab: list[tuple[str, float]]


class _Step(Struct):
    precompiled_charsmap: str = ""


class _Normalizer(Struct):
    normalizers: list[_Step]


class _Tokenizer(Struct):
    model: _Unigram
    normalizer: _Normalizer


def write_pieces(tokenizer_file: Path) -> None:
    """Write the vocabulary beside a tokenizer's file, if the tokenizer is of that kind."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    try:
        tokenizer = msgspec.json.decode(tokenizer_file.read_bytes(), type=_Tokenizer)
    except msgspec.ValidationError:
        return
    kinds = ModelProto.SentencePiece
    written = ModelProto()
    special = {"[PAD]": kinds.CONTROL, "[CLS]": kinds.CONTROL, "[SEP]": kinds.CONTROL, "[UNK]": kinds.UNKNOWN}
    if special.keys() <= {piece for piece, _ in tokenizer.model.vocab}:
        for piece, score in tokenizer.model.vocab:
            written.pieces.add(piece=piece, score=score, type=special.get(piece, kinds.NORMAL))
        charsmap = "".join(step.precompiled_charsmap for step in tokenizer.normalizer.normalizers)
        written.normalizer_spec.precompiled_charsmap = base64.b64decode(charsmap)
        tokenizer_file.with_name(PIECES).write_bytes(written.SerializeToString())


class Pieces:
    def __init__(self, file: Path) -> None:
        self._processor = SentencePieceProcessor(model_file=str(file))

    def encode(self, text: str) -> list[int]:
        return list(self._processor.encode(text))

    def pair(self, first: str, second: str, limit: int) -> list[int]:
        """Return the tokens of two texts as one input. If they pass the limit, the first is cut short."""
        opening, between = map(self._processor.piece_to_id, ("[CLS]", "[SEP]"))
        ending = [between, *self.encode(second), between]
        return [opening, *self.encode(first)][: limit - len(ending)] + ending
