"""tonespell serve"""

from typing import Annotated

from typer import Option

from tonespell.cli.options import MODEL_OPTIONS, SharedOptions, add_shared_options
from tonespell.errors import TonespellError
from tonespell.extras import require_extra


@add_shared_options(*MODEL_OPTIONS, "ignore", "config")
def run_command(
    options: SharedOptions,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 selects a free port.")] = 8081,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    allowed_hosts: Annotated[
        list[str] | None, Option("--allow-host", metavar="NAME", help="A Host header to accept; may be repeated.")
    ] = None,
    allowed_origins: Annotated[
        list[str] | None, Option("--allow-origin", metavar="URL", help="A browser origin to accept; may be repeated.")
    ] = None,
    api_key: Annotated[
        str | None, Option(metavar="KEY", envvar="TONESPELL_API_KEY", help="Require this key from clients.")
    ] = None,
    max_requests: Annotated[int, Option(metavar="N", min=1, help="The maximum requests in flight.")] = 128,
    max_characters: Annotated[int, Option(metavar="N", min=1, help="The maximum text length.")] = 500_000,
    client_timeout: Annotated[
        float, Option(metavar="SECONDS", min=0.1, max=86_400, help="Disconnect an idle or stalled client.")
    ] = 15,
    shutdown_timeout: Annotated[
        float, Option(metavar="SECONDS", min=0, max=86_400, help="The maximum wait for requests after SIGTERM.")
    ] = 10,
) -> None:
    """Serve a web page, a JSON API and the LanguageTool protocol."""
    require_extra("server", "the server")
    from tonespell.serving.http.access import AccessPolicy
    from tonespell.serving.http.limits import Limits
    from tonespell.serving.http.runner import run_server
    from tonespell.serving.http.service import Service

    if api_key is not None and not (api_key.isascii() and api_key.split() == [api_key]):
        raise TonespellError("the API key must be ASCII, without spaces, and not empty")
    access = AccessPolicy(host, tuple(allowed_hosts or ()), tuple(allowed_origins or ()), api_key)
    limits = Limits(max_requests, max_characters, client_timeout, shutdown_timeout)
    run_server(Service(options.settings, options.config, access, limits), port)
