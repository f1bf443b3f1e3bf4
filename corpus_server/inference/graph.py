"""An ONNX graph of a BERT or RoBERTa encoder, made from its published weights.

The usual exporters need PyTorch, which is many times the size of everything else here. The graph reads one text with
no padding, and gives token states, a row of class logits, or start and end logits, as the model's architecture says.
"""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import onnx
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

OPSET = 23
FAMILIES = ("bert", "roberta")
_TOKENS = 1  # the axis


class Config(Struct, frozen=True):
    model_type: str
    architectures: tuple[str, ...]
    num_attention_heads: int
    num_hidden_layers: int
    layer_norm_eps: float
    pad_token_id: int = 0


def encoder_graph(folder: Path) -> onnx.ModelProto:
    config = msgspec.json.decode((folder / "config.json").read_bytes(), type=Config)
    if config.model_type not in FAMILIES:
        raise ValueError(f"its type is {config.model_type}, not one of {', '.join(FAMILIES)}")
    prefix = f"{config.model_type}."
    weights = {name.removeprefix(prefix): value for name, value in load_file(folder / "model.safetensors").items()}
    return _Encoder(config, weights).model()


class _Encoder:
    def __init__(self, config: Config, weights: dict[str, NDArray[Any]]) -> None:
        self.config = config
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        length = self.op("Gather", self.op("Shape", "input_ids"), self.constant(_TOKENS))
        self.positions = self.op("Range", self.constant(0), length, self.constant(1))

    def model(self) -> onnx.ModelProto:
        task = self.config.architectures[0]
        classifies = task.endswith("SequenceClassification")
        states = self.norm(self.embeddings(), "embeddings.LayerNorm")
        for layer in range(self.config.num_hidden_layers):
            # A classifier reads the first token alone, so the last layer need not work out the others.
            last = classifies and layer == self.config.num_hidden_layers - 1
            states = self.layer(self.first_token(states) if last else states, states, f"encoder.layer.{layer}")
        if classifies:
            states = self.dense(self.op("Tanh", self.dense(states, "pooler.dense")), "classifier")
        elif task.endswith("QuestionAnswering"):
            states = self.dense(states, "qa_outputs")
        self._nodes.append(helper.make_node("Identity", [states], ["output"]))
        used = {name for node in self._nodes for name in node.input}
        names = [name for name in ("input_ids", "token_type_ids") if name in used]
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in names]
        output = helper.make_tensor_value_info("output", TensorProto.FLOAT, [1, None, None])
        graph = helper.make_graph(self._nodes, task, inputs, [output], self._constants)
        return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])

    def embeddings(self) -> str:
        places = self.weight("embeddings.position_embeddings.weight")
        kinds = self.weight("embeddings.token_type_embeddings.weight")
        if self.config.model_type == "roberta":  # it counts from after its padding id, and has one kind of token
            placed = self.op("Gather", self.constant(places[self.config.pad_token_id + 1 :] + kinds[0]), self.positions)
        else:
            kind = self.op("Gather", self.constant(kinds), "token_type_ids")
            placed = self.op("Add", kind, self.op("Gather", self.constant(places), self.positions))
        return self.op("Add", self.words(), placed)

    def words(self) -> str:
        """One scale for each word: a common one would blur the rare words, whose vectors are short."""
        table = self.weight("embeddings.word_embeddings.weight")
        scales = np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-9) / np.iinfo(np.int8).max
        rows = self.op("Gather", self.constant(np.rint(table / scales).astype(np.int8)), "input_ids")
        return self.op(
            "Mul", self.op("Cast", rows, to=TensorProto.FLOAT), self.op("Gather", self.constant(scales), "input_ids")
        )

    def layer(self, asking: str, states: str, name: str) -> str:
        sources = (asking, states, states)
        query, key, value = (
            self.dense(source, f"{name}.attention.self.{projection}")
            for source, projection in zip(sources, ("query", "key", "value"), strict=True)
        )
        attended = self.dense(self.attend(query, key, value), f"{name}.attention.output.dense")
        states = self.norm(self.op("Add", attended, asking), f"{name}.attention.output.LayerNorm")
        widened = self.op("Gelu", self.dense(states, f"{name}.intermediate.dense"))
        return self.norm(
            self.op("Add", self.dense(widened, f"{name}.output.dense"), states), f"{name}.output.LayerNorm"
        )

    def attend(self, query: str, key: str, value: str) -> str:
        heads = self.config.num_attention_heads
        return self.op("Attention", query, key, value, q_num_heads=heads, kv_num_heads=heads)

    def first_token(self, states: str) -> str:
        return self.op("Gather", states, self.constant([0]), axis=_TOKENS)

    def dense(self, states: str, name: str) -> str:
        product = self.op("MatMul", states, self.constant(self.weight(f"{name}.weight").T))
        return self.op("Add", product, self.constant(self.weight(f"{name}.bias")))

    def norm(self, states: str, name: str) -> str:
        scale, shift = (self.constant(self.weight(f"{name}.{part}")) for part in ("weight", "bias"))
        return self.op("LayerNormalization", states, scale, shift, epsilon=self.config.layer_norm_eps)

    def weight(self, name: str) -> NDArray[np.float32]:
        return self._weights[name].astype(np.float32)

    def constant(self, value: ArrayLike) -> str:
        self._constants.append(numpy_helper.from_array(np.array(value), f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name
