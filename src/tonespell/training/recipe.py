"""A recipe specifies a training run. A field's alias is its TOML key, which docs/training.md describes."""

# ruff: noqa: RUF012 (pydantic copies mutable defaults)

import glob
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError, model_validator

from tonespell.edits import EDIT_KINDS
from tonespell.errors import TonespellError
from tonespell.evaluation.metrics import METRICS
from tonespell.inference.calibration import OTHER_KINDS
from tonespell.inference.vocabulary import ERROR_SOURCES
from tonespell.io.files import read_text
from tonespell.languages import get_language
from tonespell.networks.config import Config, NetworkConfig, Ratio, StageOptions

#: Glob patterns under the data directory, with the sampling weight of their lines. A later pattern overrides.
FileWeights = dict[str, NonNegativeFloat]


class InitConfig(Config):
    """The initial weights: those of a Hugging Face encoder or a tonespell model, or else random."""

    pretrained: str | None = None
    #: The architecture to build on `pretrained`, and how many of its first layers to keep.
    kind: Literal["channel", "spellbert", "bert"] = "channel"
    layer_count: Annotated[PositiveInt | None, Field(alias="layers")] = None
    model: str | None = None
    network: Annotated[NetworkConfig | None, Field(alias="shape")] = None
    vocabulary_size: Annotated[PositiveInt, Field(alias="units")] = 8_000
    feature_count: Annotated[PositiveInt, Field(alias="features")] = 16_000

    @model_validator(mode="after")
    def _validate_origin(self) -> Self:
        if (self.pretrained and self.model) or not (self.pretrained or self.model or self.network):
            raise ValueError("give pretrained or model, or a shape, or one of those two with a shape")
        return self


class NoiseConfig(Config):
    """One component of the mixture of generated examples."""

    profile: str
    weight: Annotated[PositiveFloat, Field(alias="share")]
    error_source: Annotated[str, Field(alias="source")] = "typing"
    #: The probability of discarding an error that forms only unseen trigrams, which a writer tends to notice.
    rejection_probability: Annotated[Ratio, Field(alias="caught")] = 0.0


class SamplingConfig(Config):
    #: Also seeds the sampling.
    name: str = Field(pattern=r"^[\w-]+$")
    pair_ratio: Annotated[Ratio, Field(alias="pairs")] = 0.0
    #: Multipliers of the profile's error rate, for clean text and for the sources of real pairs.
    noise_scale: Annotated[NonNegativeFloat, Field(alias="noise")] = 1.0
    pair_noise_scale: Annotated[NonNegativeFloat, Field(alias="pairs_noise")] = 0.0
    #: If set, each line of clean text is cropped to a span of at most so many words.
    max_span_words: Annotated[PositiveInt | None, Field(alias="span")] = None
    #: Overrides the recipe's.
    noise_mix: Annotated[list[NoiseConfig], Field(alias="mix")] = []


class Stage(SamplingConfig, StageOptions):
    max_tokens: Annotated[PositiveInt | None, Field(alias="tokens")] = None
    max_minutes: Annotated[PositiveFloat | None, Field(alias="minutes")] = None
    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat
    #: The final fraction of the stage, over which the learning rate decays linearly to zero.
    decay_ratio: Annotated[Ratio, Field(alias="cooling")] = 0.7
    #: For the parameters that a pretrained encoder lacks.
    new_parameter_lr_multiplier: Annotated[PositiveFloat, Field(alias="fresh_pace")] = 8
    #: If set, the stage ends with the exponential moving average of its weights.
    ema_window_tokens: Annotated[PositiveInt | None, Field(alias="averaging")] = None
    weight_decay: NonNegativeFloat = 0.01

    @model_validator(mode="after")
    def _validate_limits(self) -> Self:
        if self.max_tokens is None and self.max_minutes is None:
            raise ValueError("give tokens, minutes or both")
        return self


class RerankerConfig(SamplingConfig):
    name: str = "referee"
    token_count: Annotated[PositiveInt, Field(alias="tokens")]
    noise_scale: Annotated[PositiveFloat, Field(alias="noise")] = 1.0


class DevSet(Config):
    file: str
    metric: Annotated[str, Field(alias="measure")]
    error_source: Annotated[str, Field(alias="source")] = "typing"
    max_lines: Annotated[PositiveInt, Field(alias="lines")] = 1_000


class Recipe(Config):
    language: str
    seed: int = 0
    threshold: Ratio = 0.5
    weight_bits: Annotated[float, Field(alias="bits", ge=2, le=7)] = 7
    #: Overrides the network's in the exported model.
    detection_threshold: Annotated[Ratio | None, Field(alias="suspicion")] = None
    calibration: dict[str, dict[str, tuple[float, float]]] = {}
    init: Annotated[InitConfig, Field(alias="start")]
    text: FileWeights = {}
    terms: FileWeights = {}
    pairs: FileWeights = {}
    noise_mix: Annotated[list[NoiseConfig], Field(alias="mix")] = [NoiseConfig(profile="typing", weight=1)]
    reranker: Annotated[RerankerConfig | None, Field(alias="referee")] = None
    dev_sets: Annotated[list[DevSet], Field(alias="dev")] = []
    stages: list[Stage] = Field(min_length=1)

    @model_validator(mode="after")
    def _validate_references(self) -> Self:
        language = get_language(self.language)
        noise_configs = [noise for table in (self, *self.stages, self.reranker) if table for noise in table.noise_mix]
        for noise in noise_configs:
            language.noise_class(noise.profile)  # Raises for an unknown profile.
        if len({stage.name for stage in self.stages}) < len(self.stages):
            raise ValueError("two stages have the same name")
        if self.reranker and self.init.network and self.init.network.kind in ("transformer", "fused"):
            raise ValueError(f"a network of the kind {self.init.network.kind} does not support referee")
        if not self.text and not self.pairs:
            raise ValueError("give text, pairs or both")
        if self.text and self.pairs and not any(stage.pair_ratio for stage in self.stages):
            raise ValueError("no stage would use the pairs: set their ratio in a stage, as in pairs = 0.2")
        for value, allowed_values in (
            *((noise.error_source, ERROR_SOURCES) for noise in noise_configs),
            *((dev_set.error_source, ERROR_SOURCES) for dev_set in self.dev_sets),
            *((error_source, ERROR_SOURCES) for error_source in self.calibration),
            *((kind, (*EDIT_KINDS, OTHER_KINDS)) for kinds in self.calibration.values() for kind in kinds),
            *((dev_set.metric, tuple(METRICS)) for dev_set in self.dev_sets),
        ):
            if value not in allowed_values:
                raise ValueError(f"{value!r} is not one of {', '.join(allowed_values)}")
        return self


def read_recipe(path: Path, pair_files: Sequence[Path] = ()) -> Recipe:
    """`pair_files`, if any, replace the recipe's pairs."""
    overrides = {"pairs": {glob.escape(str(file.absolute())): 1.0 for file in pair_files}} if pair_files else {}
    text = read_text(path)
    try:
        return Recipe.model_validate(tomllib.loads(text) | overrides, by_name=False)
    except (tomllib.TOMLDecodeError, TonespellError) as error:
        raise TonespellError(f"{path}: {error}") from error
    except ValidationError as error:
        details = error.errors()[-1]
        key = ".".join(map(str, details["loc"])) or "recipe"
        raise TonespellError(f"{path}: {key}: {details['msg']}") from error
