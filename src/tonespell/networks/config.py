"""The settings that networks read. A field's alias is its key in recipes, model.json and checkpoints."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from tonespell.inference.model import WINDOW_SIZE

#: A window, with its start and end tokens.
MAX_SEQUENCE_LENGTH = WINDOW_SIZE + 2
Ratio = Annotated[float, Field(ge=0, le=1)]
#: "local" is the convolutional network, "transformer" the BERT-fused Transformer, and "fused" its variant.
NetworkKind = Literal["channel", "local", "spellbert", "bert", "transformer", "fused"]


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_by_name=True, serialize_by_alias=True)


class NetworkConfig(Config):
    kind: NetworkKind = "channel"
    layer_count: Annotated[PositiveInt, Field(alias="layers")]
    hidden_size: Annotated[PositiveInt, Field(alias="width")]
    head_count: Annotated[PositiveInt, Field(alias="heads")] = 1
    intermediate_size: Annotated[PositiveInt, Field(alias="inner")]
    head_dim: Annotated[PositiveInt, Field(alias="head_width")] = 64
    #: The size of the embeddings of phonetic and glyph features.
    feature_size: Annotated[PositiveInt, Field(alias="form")] = 256
    #: Candidates are scored only at tokens whose error probability exceeds this.
    detection_threshold: Annotated[Ratio, Field(alias="suspicion")] = 0.002
    #: For each of the last layers, the router probability below which a token skips it.
    skip_thresholds: Annotated[list[Ratio], Field(alias="shortcuts")] = []
    #: For an encoder-decoder: the decoder's depth, a Hugging Face encoder's name, and how many of its layers to run.
    decoder_layer_count: Annotated[PositiveInt, Field(alias="decoder_layers")] = 2
    bert: str | None = None
    bert_layer_count: Annotated[PositiveInt | None, Field(alias="bert_layers")] = None
    #: For the kind "transformer": a longer text is decoded in spans of at most so many words.
    max_span_words: Annotated[PositiveInt, Field(alias="span")] = WINDOW_SIZE
    #: For the kind "fused": where BERT's states enter.
    fusion: Literal["input", "attention"] = "input"

    @property
    def insertion_threshold(self) -> float:
        """The detection threshold for missing tokens, which are seldom predicted correctly."""
        return 2 * self.detection_threshold


class PruningConfig(Config):
    head_count: Annotated[PositiveInt, Field(alias="heads")]
    intermediate_size: Annotated[PositiveInt, Field(alias="inner")]
    #: The size of the sample on which the remaining weights are refitted.
    token_count: Annotated[PositiveInt, Field(alias="tokens")] = 25_000


class StageOptions(Config):
    """The settings of a training stage that datasets and losses read."""

    #: In rows of MAX_SEQUENCE_LENGTH tokens.
    batch_size: Annotated[PositiveInt, Field(alias="rows")] = 16
    masking_ratio: Annotated[Ratio, Field(alias="masking")] = 0.0
    #: Counted from the lowest layer.
    frozen_layer_count: Annotated[NonNegativeInt, Field(alias="frozen")] = 0
    train_channel_only: Annotated[bool, Field(alias="priming")] = False
    train_insertion_head_only: Annotated[bool, Field(alias="filling")] = False
    teacher: str | None = None
    hidden_loss_weight: Annotated[NonNegativeFloat, Field(alias="imitation")] = 0.0
    pruning: Annotated[PruningConfig | None, Field(alias="prune")] = None
    #: Add layer skips with these thresholds, and train only them.
    skip_thresholds: Annotated[list[Ratio], Field(alias="shortcuts")] = []
    #: Files of confusion sets. They select SpellBERT's pretraining loss.
    confusion_files: Annotated[list[str], Field(alias="confusion")] = []
    label_smoothing: Annotated[Ratio, Field(alias="smoothing")] = 0.1
    dropout: Ratio = 0.0
    drop_net: Ratio = 0.0

    @property
    def tokens_per_batch(self) -> int:
        return self.batch_size * MAX_SEQUENCE_LENGTH
