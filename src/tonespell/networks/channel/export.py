"""Export the channel network, with its layer skips."""

from onnx import TensorProto

from tonespell.networks.base import MASKED_LOGIT
from tonespell.networks.channel.model import (
    BYPASS_RANK,
    ERROR_COLUMN,
    INSERTION_COLUMN,
    NEIGHBOUR_RADIUS,
    NEIGHBOUR_THRESHOLD,
    ROUTER_SIZE,
    ChannelNetwork,
)
from tonespell.networks.encoder import RELU_QUANTIZER, SIGNED_QUANTIZER
from tonespell.networks.export import PRESCALED_QUANTIZER, Distributions, OnnxExporter
from tonespell.networks.onnx_graph import Floats


class ChannelExporter(OnnxExporter[ChannelNetwork]):
    #: [rows, length], for the latest layer that has a skip.
    _is_routed: str | None = None

    def _predict_distributions(self) -> tuple[Distributions, Distributions]:
        graph = self._graph
        feature_vectors = self._embed_source_features()
        embeddings = graph.gather_rows("token_embeddings", "token_ids")
        embeddings = graph("Add", embeddings, self._apply_linear("feature_projection", feature_vectors))
        states = self._compute_states(embeddings)
        action_logits = self._apply_linear("action_head", states)
        error_probabilities = self._compute_detection(action_logits, ERROR_COLUMN)
        insertion_probabilities = self._compute_detection(action_logits, INSERTION_COLUMN)
        errors = self._find_indices_above(error_probabilities, self._config.detection_threshold)
        insertions = self._find_indices_above(insertion_probabilities, self._config.insertion_threshold)
        missing = graph("Softmax", self._apply_lm_head("insertion_head", graph("Gather", states, insertions)))
        return (
            (errors, graph("Softmax", self._score_candidates(states, feature_vectors, action_logits, errors))),
            (insertions, graph("Mul", missing, graph("Gather", insertion_probabilities, insertions))),
        )

    def _compute_detection(self, action_logits: str, column: int) -> str:
        graph = self._graph
        mask = self._is_routed and graph("Cast", graph("Flatten", self._is_routed, axis=2), to=TensorProto.FLOAT)
        probabilities = graph("Sigmoid", graph("Gather", action_logits, graph.add_constant([column]), axis=1))
        return graph("Mul", probabilities, mask) if mask else probabilities

    def _embed_source_features(self) -> str:
        self._add_matrix("feature_embeddings")
        embeddings = self._graph.gather_rows("feature_embeddings", "feature_ids")
        return self._graph("ReduceSum", embeddings, self._graph.add_constant([1]), keepdims=0)

    def _compute_keys(self) -> Floats:
        return self._network.embed_features(self._network.vocabulary_feature_ids).detach().numpy()

    def _compute_states(self, distinct_embeddings: str) -> str:
        graph = self._graph
        attributes = graph("Gather", self._add_weight("attribute_embeddings.weight"), "attribute_ids")
        return self._run_layers(graph("Add", graph("Gather", distinct_embeddings, "inverse_indices"), attributes))

    def _score_candidates(self, states: str, feature_vectors: str, action_logits: str, indices: str) -> str:
        graph, add_constant = self._graph, self._graph.add_constant
        states, action_logits = graph("Gather", states, indices), graph("Gather", action_logits, indices)
        inverse_indices = graph("Gather", graph("Reshape", "inverse_indices", add_constant([-1])), indices)
        feature_vectors = graph("Gather", feature_vectors, inverse_indices)
        source_ids = graph("Unsqueeze", graph("Gather", "token_ids", inverse_indices), add_constant([1]))
        intermediate = graph("Gelu", self._apply_linear("channel_up", feature_vectors))
        queries = graph("Add", feature_vectors, self._apply_linear("channel_down", intermediate))
        queries = graph("Add", queries, self._apply_linear("state_query", states))
        context_logits, token_logits = self._compute_token_logits(states, queries)
        source_logits = graph("GatherElements", context_logits, source_ids, axis=1)
        masked_logits = graph("Add", source_logits, add_constant(MASKED_LOGIT))
        token_logits = graph("ScatterElements", token_logits, source_ids, masked_logits, axis=1)
        action_logits = graph("Gather", action_logits, add_constant(range(ERROR_COLUMN)), axis=1)
        return graph("Concat", graph("Add", source_logits, action_logits), token_logits, axis=1)

    def _compute_token_logits(self, states: str, queries: str) -> tuple[str, str]:
        keys = self._graph.add_matrix("keys", self._compute_keys(), transpose=True)
        context_logits = self._apply_lm_head("lm_head", states)
        return context_logits, self._graph("Add", context_logits, self._graph.matmul_dynamic(queries, *keys))

    def _apply_lm_head(self, name: str, states: str) -> str:
        logits = self._project_to_vocabulary(self._transform_states(name, states))
        return self._graph("Add", logits, self._add_weight(f"{name}.bias"))

    def _transform_states(self, name: str, states: str) -> str:
        return self._apply_norm(f"{name}.norm", self._graph("Gelu", self._apply_linear(f"{name}.dense", states)))

    def _run_layer(self, index: int, states: str) -> str:
        graph, config = self._graph, self._config
        if (skip_index := index - config.layer_count + len(config.skip_thresholds)) < 0:
            return super()._run_layer(index, states)
        layer, skip = f"layers.{index}", f"layer_skips.{skip_index}"
        projection, shared_down = f"{layer}.query_key_value", f"{skip}.shared_down"
        # Both modules read the same states, which are quantized once.
        self._input_scales[shared_down] = self._input_scales[projection]
        quantized = self._quantize_input(shared_down, states)
        projection_weights = (*self._add_matrix(projection), self._add_weight(f"{projection}.bias"))
        graph.add_constant(1 / self._input_scales[projection], f"{projection}.inverse_input_scales")
        skip_weights = (*self._add_matrix(shared_down), self._add_weight(f"{shared_down}.bias"))
        reduced = graph.matmul_quantized(quantized, PRESCALED_QUANTIZER, *skip_weights)
        sizes = graph.add_constant([ROUTER_SIZE, BYPASS_RANK])
        router_input, bypass_input = graph.add_node("Split", 2, reduced, sizes, axis=-1)
        self._is_routed = self._route_tokens(skip, router_input, config.skip_thresholds[skip_index])
        indices = graph("Transpose", graph("NonZero", self._is_routed))

        def project_states(values: str, role: int) -> str:
            """`role` is 0 for queries, 1 for keys and 2 for values."""
            size = config.head_count * config.head_dim
            bounds = [graph.add_constant([bound]) for bound in (role * size, (role + 1) * size, -1)]
            weights = (graph("Slice", weight, *bounds) for weight in projection_weights)
            return graph.matmul_quantized(values, PRESCALED_QUANTIZER, *weights)

        key, value = project_states(quantized, 1), project_states(quantized, 2)
        # Skipped tokens use their keys as placeholder queries, and their attention outputs are discarded.
        query = graph("ScatterND", key, indices, project_states(graph("GatherND", quantized, indices), 0))
        attention = graph("MultiHeadAttention", query, key, value, num_heads=config.head_count)
        attention = graph("GatherND", attention, indices)
        residual = graph("Mul", states, self._add_weight(f"{skip}.residual_scale"))
        bypass_states = graph("Add", residual, self._apply_linear(f"{skip}.bypass_up", bypass_input, SIGNED_QUANTIZER))
        routed_states = self._compute_output(layer, graph("GatherND", states, indices), attention)
        return graph("ScatterND", bypass_states, indices, routed_states)

    def _route_tokens(self, name: str, router_input: str, threshold: float) -> str:
        graph, radius = self._graph, NEIGHBOUR_RADIUS
        logits = graph("Transpose", self._apply_linear(f"{name}.router", router_input, RELU_QUANTIZER), perm=[0, 2, 1])
        probabilities = graph("Sigmoid", logits)
        neighbour_maxima = graph("MaxPool", probabilities, kernel_shape=[2 * radius + 1], pads=[radius, radius])
        is_uncertain = graph("Greater", probabilities, graph.add_constant(threshold))
        is_neighbour = graph("Greater", neighbour_maxima, graph.add_constant(NEIGHBOUR_THRESHOLD))
        return graph("Flatten", graph("Or", is_uncertain, is_neighbour))
