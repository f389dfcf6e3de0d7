"""Set up the peer correctors under build/, on first use."""

import subprocess
import venv
from pathlib import Path

from tonespell.languages.vietnamese.syllable import load_syllable_counts

BERT = "google-bert/bert-base-chinese"
_BUILD_DIRECTORY = Path("build")


def install_pycorrector():
    """Return the Python of a virtual environment that has pycorrector."""
    directory = _BUILD_DIRECTORY / "pycorrector"
    if not any(directory.glob("lib/*/site-packages/pycorrector")):
        venv.create(directory, with_pip=True)
        for package in ("torch", "pycorrector==1.1.4"):
            subprocess.run([directory / "bin/python", "-m", "pip", "install", "--quiet", package], check=True)
    return directory / "bin/python"


def export_plain_int8():
    """Export BERT with its masked-LM head by ONNX Runtime's quantization guide, and return the directory."""
    directory = _BUILD_DIRECTORY / "plain-int8"
    if not (directory / "int8.onnx").exists():
        import torch
        import transformers
        from onnxruntime.quantization import quantize_dynamic
        from onnxruntime.transformers.optimizer import optimize_model

        tokenizer = transformers.AutoTokenizer.from_pretrained(BERT)
        tokenizer.save_pretrained(directory)
        model = transformers.AutoModelForMaskedLM.from_pretrained(BERT, attn_implementation="eager").eval()
        inputs = tokenizer(["你好", "早上好"], padding=True, return_tensors="pt", return_token_type_ids=False)
        names, float_path = list(inputs), directory / "float.onnx"
        axes = {name: {0: "batch", 1: "length"} for name in names}
        torch.onnx.export(model, tuple(inputs.values()), float_path, input_names=names, dynamic_axes=axes, dynamo=False)
        head_count, hidden_size = model.config.num_attention_heads, model.config.hidden_size
        optimized_model = optimize_model(str(float_path), "bert", head_count, hidden_size, opt_level=0)
        optimized_model.save_model_to_file(str(float_path))
        quantize_dynamic(float_path, directory / "int8.onnx", extra_options={"DefaultTensorType": 1})
        float_path.unlink()
    return directory


def write_syllable_frequencies():
    """Write the bundled syllable counts as a symspellpy dictionary, and return its path."""
    path = _BUILD_DIRECTORY / "syllables.txt"
    _BUILD_DIRECTORY.mkdir(exist_ok=True)
    lines = (f"{syllable} {count}\n" for syllable, count in load_syllable_counts().items())
    path.write_text("".join(lines), encoding="utf-8")
    return path
