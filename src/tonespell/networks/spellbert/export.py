"""Export SpellBERT."""

import numpy as np

from tonespell.inference.vocabulary import ACTIONS
from tonespell.networks.base import MASKED_LOGIT
from tonespell.networks.export import Distributions, OnnxExporter
from tonespell.networks.spellbert.model import NEIGHBOUR_RADIUS, SpellBert


class SpellBertExporter(OnnxExporter[SpellBert]):
    def _predict_distributions(self) -> tuple[Distributions, Distributions]:
        graph, add_constant = self._graph, self._graph.add_constant
        self._add_matrix("radicals")
        self._add_matrix("pinyin")
        distinct_embeddings = graph.gather_rows("token_embeddings", "token_ids")
        embeddings = graph("Gather", distinct_embeddings, "inverse_indices")
        if self._network.relations:
            embeddings = graph("Add", embeddings, self._convolve_graph(distinct_embeddings))
        logits = self._project_to_vocabulary(self._run_layers(embeddings))
        source_ids = graph("Gather", "token_ids", graph("Reshape", "inverse_indices", add_constant([-1, 1])))
        source_logits = graph("GatherElements", logits, source_ids, axis=1)
        action_logits = graph("Add", source_logits, add_constant([0.0] + [MASKED_LOGIT] * (len(ACTIONS) - 1)))
        masked_logits = graph("Add", source_logits, add_constant(MASKED_LOGIT))
        token_logits = graph("ScatterElements", logits, source_ids, masked_logits, axis=1)
        probabilities = graph("Softmax", graph("Concat", action_logits, token_logits, axis=1))
        keep_probabilities = graph("Gather", probabilities, add_constant([0]), axis=1)
        error_probabilities = graph("Sub", add_constant(1.0), keep_probabilities)
        errors = self._find_indices_above(error_probabilities, self._config.detection_threshold)
        empty = graph("Slice", errors, add_constant([0]), add_constant([0]))
        return (errors, graph("Gather", probabilities, errors)), (empty, graph("Gather", probabilities, empty))

    def _convolve_graph(self, distinct_embeddings: str) -> str:
        graph, add_constant = self._graph, self._graph.add_constant
        messages = self._apply_linear("relations.self_loop", distinct_embeddings)
        for name, nodes in (("radicals", self._network.radicals), ("pinyin", self._network.pinyin)):
            edges = nodes.edges.numpy()
            edge_weights = (edges > 0) / np.maximum(1, (edges > 0).sum(1, keepdims=True))
            embeddings = graph.gather_rows(name, graph("Gather", add_constant(edges.astype(np.int32)), "token_ids"))
            weighted = graph("Mul", embeddings, graph("Gather", add_constant(edge_weights[:, :, None]), "token_ids"))
            mean = graph("ReduceSum", weighted, add_constant([1]), keepdims=0)
            messages = graph("Add", messages, self._apply_linear(f"relations.{name}", mean))
        # The linear map commutes with the mean, so it is applied first, to the distinct tokens only.
        projected = graph("Gather", self._apply_linear("relations.neighbours", distinct_embeddings), "inverse_indices")
        one = add_constant([[[1.0]]])
        ones = graph("Expand", one, graph("Concat", graph("Shape", "inverse_indices"), add_constant([1]), axis=0))
        neighbours = graph("Div", self._sum_neighbours(projected), self._sum_neighbours(ones))
        return graph("Relu", graph("Add", graph("Gather", messages, "inverse_indices"), neighbours))

    def _sum_neighbours(self, values: str) -> str:
        graph, radius = self._graph, NEIGHBOUR_RADIUS
        padded = graph("Pad", values, graph.add_constant([0, radius, 0, 0, radius + 1, 0]))
        slices = ([[shift], [shift - 2 * radius - 1], [1]] for shift in range(2 * radius + 1) if shift != radius)
        return graph("Sum", *(graph("Slice", padded, *map(graph.add_constant, bounds)) for bounds in slices))
