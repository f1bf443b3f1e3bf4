"""An ONNX graph of a BERT, RoBERTa or DeBERTa-v3 encoder, made from its published weights.

The usual exporters need PyTorch, which is many times the size of everything else here. The graph reads one text with
no padding, and gives token states or a row of class logits, as the model's architecture says.
"""

import math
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
FAMILIES = ("bert", "roberta", "deberta-v2")
_TOKENS = 1  # the axis
_RUNTIMES_OWN = "com.microsoft"  # the domain of ONNX Runtime's further operators
LARGEST_BYTE = 127


class NetworkConfig(Struct, frozen=True):
    model_type: str
    architectures: tuple[str, ...]
    hidden_size: int
    num_attention_heads: int
    num_hidden_layers: int
    max_position_embeddings: int
    layer_norm_eps: float
    pad_token_id: int = 0
    position_buckets: int = 0


def encoder_graph(folder: Path, adapter: Path | None = None, *, never_overflows: bool = False) -> onnx.ModelProto:
    """Return the graph, with the weights of its dense layers as bytes."""
    config = msgspec.json.decode((folder / "config.json").read_bytes(), type=NetworkConfig)
    if config.model_type not in FAMILIES:
        raise ValueError(f"its type is {config.model_type}, not one of {', '.join(FAMILIES)}")
    prefix = config.model_type.removesuffix("-v2") + "."
    weights = {name.removeprefix(prefix): value for name, value in load_file(folder / "model.safetensors").items()}
    changes = load_file(adapter) if adapter else {}
    # An adapter has two thin matrices for each layer that it changes. Their product is added to the layer's weights.
    for layer in {name.rpartition(".")[0] for name in changes}:
        up, down = (changes[f"{layer}.{part}"].astype(np.float32) for part in ("up", "down"))
        weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + up @ down
    kind = _Deberta if config.model_type == "deberta-v2" else _Bert
    return kind(config, weights, never_overflows=never_overflows).model()


def _scales_of(weights: NDArray[np.float32], *, never_overflows: bool) -> NDArray[np.float32]:
    """Return for each column what one step of a byte stands for.

    Without VNNI, an x86 processor adds the products of two neighbouring rows in 16 bits. That cannot overflow while
    the two weights together fit in a byte, which costs about half a bit, and spares a path that is a quarter slower.
    """
    largest = np.abs(weights).max(axis=0)
    if never_overflows:
        largest = np.maximum(largest, np.abs(weights[0::2] + weights[1::2]).max(axis=0))
    return np.asarray(np.maximum(largest, 1e-9) / LARGEST_BYTE, dtype=np.float32)


class _Bert:
    """Builds the graph. A method that returns a string adds nodes, and returns the name of their output."""

    projections = ("query", "key", "value")
    pooler_activation = "Tanh"

    def __init__(self, config: NetworkConfig, weights: dict[str, NDArray[Any]], *, never_overflows: bool) -> None:
        self.config = config
        self._never_overflows = never_overflows
        self.head_size = config.hidden_size // config.num_attention_heads
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        length = self.op("Gather", self.op("Shape", "input_ids"), self.constant(_TOKENS))
        self.positions = self.op("Range", self.constant(0), length, self.constant(1))

    def model(self) -> onnx.ModelProto:
        """Return the whole graph."""
        task = self.config.architectures[0]
        classifies = task.endswith("SequenceClassification")
        states = self.norm(self.embeddings(), "embeddings.LayerNorm")
        for layer in range(self.config.num_hidden_layers):
            # A classifier reads the first token alone, so the last layer need not work out the others.
            last = classifies and layer == self.config.num_hidden_layers - 1
            asking = self.first_token(states) if last else states
            states = self.layer(asking, states, f"encoder.layer.{layer}")
        if classifies and self.config.model_type == "roberta":
            states = self.dense(self.op("Tanh", self.dense(states, "classifier.dense")), "classifier.out_proj")
        elif classifies:
            states = self.dense(self.op(self.pooler_activation, self.dense(states, "pooler.dense")), "classifier")
        self._nodes.append(helper.make_node("Identity", [states], ["output"]))
        used: set[str] = set()
        for node in self._nodes:
            used.update(node.input)
        names = [name for name in ("input_ids", "token_type_ids") if name in used]
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in names]
        output = helper.make_tensor_value_info("output", TensorProto.FLOAT, [1, None, None])
        graph = helper.make_graph(self._nodes, task, inputs, [output], self._constants)
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
        model.opset_import.append(helper.make_opsetid(_RUNTIMES_OWN, 1))
        return model

    def embeddings(self) -> str:
        by_position = self.weight("embeddings.position_embeddings.weight")
        kinds = self.weight("embeddings.token_type_embeddings.weight")
        if self.config.model_type == "roberta":  # it counts from after its padding id, and has one kind of token
            table = by_position[self.config.pad_token_id + 1 :] + kinds[0]
            placed = self.op("Gather", self.constant(table), self.positions)
        else:
            kind = self.op("Gather", self.constant(kinds), "token_type_ids")
            placed = self.op("Add", kind, self.op("Gather", self.constant(by_position), self.positions))
        return self.op("Add", self.words(), placed)

    def words(self) -> str:
        """Add the look-up of each token's vector, which is stored as bytes.

        Each vector has a scale of its own. One scale for all would blur the rare words, whose vectors are short.
        """
        table = self.weight("embeddings.word_embeddings.weight")
        scales = np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-9) / np.iinfo(np.int8).max
        rows = self.op("Gather", self.constant(np.rint(table / scales).astype(np.int8)), "input_ids")
        return self.op(
            "Mul", self.op("Cast", rows, to=TensorProto.FLOAT), self.op("Gather", self.constant(scales), "input_ids")
        )

    def layer(self, asking: str, states: str, name: str) -> str:
        """Add one transformer layer, in which the tokens of `asking` attend to all of `states`."""
        sources = (asking, states, states)
        query, key, value = (
            self.dense(source, f"{name}.attention.self.{projection}")
            for source, projection in zip(sources, self.projections, strict=True)
        )
        attended = self.dense(self.attend(query, key, value, name), f"{name}.attention.output.dense")
        states = self.norm(self.op("Add", attended, asking), f"{name}.attention.output.LayerNorm")
        widened = self.op("Gelu", self.dense(states, f"{name}.intermediate.dense"))
        return self.norm(
            self.op("Add", self.dense(widened, f"{name}.output.dense"), states), f"{name}.output.LayerNorm"
        )

    def attend(self, query: str, key: str, value: str, layer: str) -> str:
        heads = self.config.num_attention_heads
        return self.op("Attention", query, key, value, q_num_heads=heads, kv_num_heads=heads)

    def first_token(self, states: str) -> str:
        return self.op("Gather", states, self.constant([0]), axis=_TOKENS)

    def dense(self, states: str, name: str) -> str:
        weights = self.weight(f"{name}.weight").T
        scales = _scales_of(weights, never_overflows=self._never_overflows)
        rounded = self.constant(np.rint(weights / scales).astype(np.int8))
        bias = self.constant(self.weight(f"{name}.bias"))
        return self.op("DynamicQuantizeMatMul", states, rounded, self.constant(scales), "", bias, domain=_RUNTIMES_OWN)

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


class _Deberta(_Bert):
    """Builds DeBERTa's graph, which has no embeddings of position.

    Each layer's attention weighs how far apart two tokens are instead.
    """

    projections = ("query_proj", "key_proj", "value_proj")
    pooler_activation = "Gelu"

    def embeddings(self) -> str:
        """Add the word embeddings, and the table of distances between tokens that every layer uses."""
        reach = self.config.max_position_embeddings
        column = self.op("Unsqueeze", self.positions, self.constant([1]))
        offsets = self.op("Add", self.op("Sub", column, self.positions), self.constant(reach))
        buckets = self.op("Gather", self.constant(self._buckets(np.arange(-reach, reach))), offsets)
        # A short text uses few of the buckets, and only those are multiplied.
        nearest = self.op("ReduceMin", buckets, keepdims=0)
        end = self.op("Add", self.op("ReduceMax", buckets, keepdims=0), self.constant(1))
        self._used = self.op("Range", nearest, end, self.constant(1))
        heads = np.zeros((1, self.config.num_attention_heads, 1, 1), dtype=np.int64)
        self._distances = self.op("Add", self.op("Sub", buckets, nearest), self.constant(heads))
        self._transposed = self.op("Transpose", self._distances, perm=[0, 1, 3, 2])
        return self.words()

    def _buckets(self, offsets: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the bucket of each distance between tokens: exact when near, and logarithmic when far."""
        span = self.config.position_buckets
        reach = self.config.max_position_embeddings
        near = span // 2
        far = np.ceil(np.log(np.maximum(abs(offsets), near) / near) / math.log((reach - 1) / near) * (near - 1)) + near
        buckets = np.where(abs(offsets) <= near, offsets, far * np.sign(offsets))
        return np.asarray(np.clip(buckets + span, 0, 2 * span - 1), dtype=np.int64)

    def attend(self, query: str, key: str, value: str, layer: str) -> str:
        """Add attention, biased by how far each token is from each other."""
        heads = self.config.num_attention_heads
        scale = (3 * self.head_size) ** -0.5  # a score has three parts: query with key, and each with the distance
        query_name, key_name, _ = (f"{layer}.attention.self.{projection}" for projection in self.projections)
        rows = self.op("Shape", query, start=_TOKENS, end=_TOKENS + 1)

        def asking_rows(square: str) -> str:
            """Keep a row for each token of the query, which in a classifier's last layer is the first alone."""
            return self.op("Slice", square, self.constant([0]), rows, self.constant([2]))

        to_place = self._by_distance(query, key_name, asking_rows(self._distances), scale)
        from_place = self._by_distance(key, query_name, self._transposed, scale)
        bias = self.op("Add", to_place, asking_rows(self.op("Transpose", from_place, perm=[0, 1, 3, 2])))
        return self.op("Attention", query, key, value, bias, q_num_heads=heads, kv_num_heads=heads, scale=scale)

    def _by_distance(self, states: str, projection: str, distances: str, scale: float) -> str:
        """Add, for each head and each two tokens, the first token's score against the vector of their distance.

        Those vectors depend on no input, so they are normalised and projected here, and stored as a constant.
        """
        shape = (self.config.num_attention_heads, self.head_size)
        table = self.weight("encoder.rel_embeddings.weight")
        table = (table - table.mean(1, keepdims=True)) / np.sqrt(
            table.var(1, keepdims=True) + self.config.layer_norm_eps
        )
        table = table * self.weight("encoder.LayerNorm.weight") + self.weight("encoder.LayerNorm.bias")
        projected = (table @ self.weight(f"{projection}.weight").T + self.weight(f"{projection}.bias")) * scale
        used = self.op("Gather", self.constant(projected.reshape(-1, *shape).transpose(1, 0, 2)), self._used, axis=1)
        by_head = self.op("Transpose", self.op("Reshape", states, self.constant([1, -1, *shape])), perm=[0, 2, 1, 3])
        scores = self.op("MatMul", by_head, self.op("Transpose", used, perm=[0, 2, 1]))
        return self.op("GatherElements", scores, distances, axis=3)
