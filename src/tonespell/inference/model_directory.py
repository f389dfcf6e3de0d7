"""A network on disk, with its vocabulary, settings and reranker."""

import json
import os
from compression import zstd
from dataclasses import asdict, dataclass
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import Any

from tonespell.errors import TonespellError
from tonespell.inference.calibration import ModelSettings
from tonespell.inference.model import Corrector, Model
from tonespell.inference.reranking.mlp import MLP
from tonespell.inference.stored_model import StoredModel, describe_damage, encode_json, open_manifest, write_directory
from tonespell.inference.vocabulary import Vocabulary
from tonespell.io.files import compress_integers
from tonespell.languages import get_language

FORMAT = 1
MANIFEST, NETWORK, VOCABULARY, RERANKER = "model.json", "network.onnx.zst", "vocabulary.json", "referee.json"
#: Replaces NETWORK for a network that runs in PyTorch.
WEIGHTS = "weights.safetensors"
BUNDLED_DIRECTORY = Path(__file__).parent.parent / "models"
BUNDLED_NAMES = ("default", "fast")


@dataclass(frozen=True)
class ModelDirectory(StoredModel):
    settings: ModelSettings
    #: The manifest's "shape", from which the PyTorch network is rebuilt for further training.
    network_config: dict[str, Any]

    @classmethod
    def from_name(cls, model: str | os.PathLike[str], language: str) -> ModelDirectory:
        """Open the bundled model named `model` for `language`, or else the directory at that path."""
        return cls.from_path(BUNDLED_DIRECTORY / f"{language}-{model}" if model in BUNDLED_NAMES else Path(model))

    @classmethod
    def from_path(cls, path: Path) -> ModelDirectory:
        """Read only the manifest."""
        if not (path / MANIFEST).is_file():
            raise TonespellError(f"{path}: not a model: use {', '.join(BUNDLED_NAMES)} or a directory with {MANIFEST}")
        with open_manifest(path / MANIFEST, FORMAT) as manifest:
            calibration = {
                source: {kind: (float(slope), float(intercept)) for kind, (slope, intercept) in by_kind.items()}
                for source, by_kind in manifest["calibration"].items()
            }
            settings = ModelSettings(float(manifest["threshold"]), calibration)
            language = get_language(manifest["language"]).code
            return cls(path.absolute(), language, dict(manifest["crc32"]), settings, manifest["shape"])

    def open_graph(self) -> BufferedIOBase:
        return zstd.ZstdFile(BytesIO(self.read_file(NETWORK)))

    def read_graph(self) -> bytes:
        return self.open_graph().read()

    def read_vocabulary(self) -> Vocabulary:
        content = json.loads(self.read_file(VOCABULARY))
        return Vocabulary(get_language(self.language), content["units"], content["features"])

    def read_reranker(self) -> MLP | None:
        if RERANKER not in self.checksums:
            return None
        try:
            return MLP.from_json(self.read_file(RERANKER))
        except KeyError as error:
            raise describe_damage(self.path / RERANKER) from error


def write_model(path: Path, model: Model, graph: bytes, config: dict[str, Any]) -> None:
    files = {NETWORK: compress_integers(graph)}  # Quantized weights use only a few bits of each byte.
    if model.reranker:
        files[RERANKER] = encode_json(model.reranker.to_dict())
    write_model_directory(path, model, config, files)


def write_model_directory(path: Path, model: Corrector, config: dict[str, Any], files: dict[str, bytes]) -> None:
    vocabulary = model.vocabulary
    manifest = {"format": FORMAT, "language": vocabulary.language.code, **asdict(model.settings), "shape": config}
    vocabulary_json = encode_json({"units": vocabulary.tokens, "features": vocabulary.features})
    write_directory(path / MANIFEST, manifest, files | {VOCABULARY: vocabulary_json})
