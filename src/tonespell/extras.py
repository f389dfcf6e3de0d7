"""The optional extras of the package, and the modules that each requires."""

from importlib.util import find_spec

from tonespell.errors import TonespellError

_MODULES_BY_EXTRA = {
    "eval": ("sacrebleu",),
    "train": ("torch", "transformers", "onnx", "pydantic", "safetensors"),
    "server": ("fastapi", "fastapi_offline", "uvicorn", "prometheus_client"),
    "lsp": ("pygls",),
    "batch": ("pyarrow",),
    "ray": ("ray", "pyarrow"),
}


def find_missing_modules(extra: str) -> list[str]:
    return [name for name in _MODULES_BY_EXTRA[extra] if find_spec(name) is None]


def require_extra(extra: str, purpose: str) -> None:
    if missing := find_missing_modules(extra):
        raise TonespellError(
            f"{purpose} needs {missing[0]}: install tonespell with its {extra} extra, as in '.[{extra}]'"
        )
