"""tonespell lsp"""

from typing import Annotated

from typer import Option

from tonespell.cli.options import MODEL_OPTIONS, SharedOptions, add_shared_options
from tonespell.extras import require_extra


@add_shared_options(*MODEL_OPTIONS, "ignore", "config")
def run_command(
    options: SharedOptions,
    _: Annotated[bool, Option("--stdio", hidden=True, help="Some editors always pass it.")] = False,
) -> None:
    """Run a language server on standard input and output."""
    require_extra("lsp", "the language server")
    from tonespell.serving.lsp.server import create_server
    from tonespell.serving.lsp.stdio import run_on_stdio

    run_on_stdio(create_server(options.settings, options.config))
