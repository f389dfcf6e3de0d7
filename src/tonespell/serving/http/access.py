"""Access control: the Host header, the origin and the API key."""

import fnmatch
import hmac
import ipaddress
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from starlette.datastructures import Headers

from tonespell.serving.http.responses import HttpError

_HOST_PATTERN = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d+)?")


def _parse_ip_address(hostname: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(hostname)
    return None


def _is_loopback(hostname: str) -> bool:
    address = _parse_ip_address(hostname)
    return address.is_loopback if address else hostname == "localhost"


@lru_cache(maxsize=64)
def _check_host(host: str, bind_address: str, allowed_hosts: tuple[str, ...]) -> None:
    """Prevents DNS rebinding, which needs a domain name: an IP address in the Host header is safe."""
    match = _HOST_PATTERN.fullmatch(host.lower())
    hostname = match[1] or match[2] if match else ""
    is_listed = any(fnmatch.fnmatchcase(hostname, pattern.lower()) for pattern in (*allowed_hosts, bind_address))
    is_remote_address = _parse_ip_address(hostname) and not _is_loopback(bind_address)
    if not (is_listed or is_remote_address or _is_loopback(hostname)):
        raise HttpError(400, f"the host {hostname!r} is not allowed: pass it to --allow-host")


@dataclass(frozen=True)
class AccessPolicy:
    bind_address: str = "127.0.0.1"
    #: Glob patterns, like `allowed_origins`.
    allowed_hosts: tuple[str, ...] = ()
    allowed_origins: tuple[str, ...] = ()
    api_key: str | None = None

    @property
    def is_local_only(self) -> bool:
        """Whether the server is unreachable from other machines, even through a proxy."""
        return _is_loopback(self.bind_address) and not self.allowed_hosts

    @property
    def origin_pattern(self) -> str | None:
        return "|".join(fnmatch.translate(origin.rstrip("/")) for origin in self.allowed_origins) or None

    def check_host(self, headers: Headers) -> None:
        _check_host(headers.get("host", ""), self.bind_address, self.allowed_hosts)

    def check_origin(self, headers: Headers) -> None:
        """A browser posts a cross-site form without a preflight, so CORS headers alone do not block it."""
        origin = headers.get("origin")
        if origin is None:
            is_allowed = headers.get("sec-fetch-site") not in ("cross-site", "same-site")
        else:
            is_same = origin.lower() in (f"{scheme}://{headers['host'].lower()}" for scheme in ("http", "https"))
            is_allowed = is_same or bool(self.origin_pattern and re.fullmatch(self.origin_pattern, origin))
        if not is_allowed:
            raise HttpError(403, f"the origin {origin or 'null'!r} is not allowed: pass it to --allow-origin")

    def is_authorized(self, headers: Headers, form_key: str = "") -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        key = token.strip() if scheme.lower() == "bearer" else form_key
        return not self.api_key or hmac.compare_digest(key.encode(errors="replace"), self.api_key.encode())

    def check_api_key(self, headers: Headers) -> None:
        if not self.is_authorized(headers):
            raise HttpError(401, "the API key is missing or invalid")
