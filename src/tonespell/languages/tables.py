"""Load a language's bundled tables. The scripts under tools/ build them."""

import json
import lzma
from functools import cache
from pathlib import Path
from typing import Any


def get_table_path(package: str, name: str) -> Path:
    return Path(__file__).parent / package / "tables" / f"{name}.json.xz"


@cache
def load_table(package: str, name: str) -> Any:
    return json.loads(lzma.decompress(get_table_path(package, name).read_bytes()))
