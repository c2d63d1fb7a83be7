"""Settings of the chat proxy, of the web app, and of what a process keeps in memory."""

import re
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from lorestone.core.settings.group import CODEX_ONLY, Group

# Apps that wrap a browser have schemes of their own, such as `tauri://localhost`.
_ORIGIN = re.compile(r"[a-z][a-z+.-]{1,20}://(?:[a-z0-9_.-]{1,253}|\[[0-9a-f:]+\])(?::[0-9]{1,5})?(?=/|\Z)")


class ProxySettings(Group):
    enabled: bool = True
    """Off makes the proxy a plain relay."""
    paused: bool = Field(False, json_schema_extra=CODEX_ONLY)
    """On makes the proxy a plain relay for every campaign, whatever their own settings."""
    upstream: str = ""
    """The provider's base URL, such as `https://openrouter.ai/api/v1`."""
    context: int = Field(0, ge=0)
    """The model's context in tokens, which the prompt, lore and reply are fitted to. 0 finds it out."""
    sites: list[str] = Field(default_factory=list, json_schema_extra=CODEX_ONLY)
    """Sites whose pages may use the proxy, such as `https://risuai.xyz`. Connect offers to add them."""
    lore_timeout: float = Field(10, gt=0)
    """Seconds that a request waits for its lore before it goes on without. It may queue as long again."""
    provider_timeout: float = Field(600, ge=0)
    """Seconds that the provider may stay silent before the client is told. 0 waits for ever."""
    traces: int = Field(1000, ge=0)
    """How many of a campaign's latest traces are kept. 0 keeps them all."""

    @field_validator("upstream")
    @classmethod
    def _holds_no_key(cls, upstream: str) -> str:
        return checked_address(
            as_base_url(upstream),
            "give an address with a query or a password to `serve --upstream`, and save only a plain one",
        )

    @field_validator("sites")
    @classmethod
    def _as_browsers_name_them(cls, sites: list[str]) -> list[str]:
        origins = [origin_of(site) for site in sites]
        if not all(origins):
            raise ValueError("Each must be a site's address, such as https://risuai.xyz")
        return list(dict.fromkeys(origins))


def origin_of(address: str) -> str:
    """As a browser sends it. Empty for what is no site."""
    found = _ORIGIN.match(address.strip().lower())
    return found[0] if found else ""


def as_base_url(address: str) -> str:
    """People paste the whole address of the route."""
    return re.sub(r"/(?:chat/completions|completions|messages)/?(?=\?|$)", "", address.strip())


def checked_address(address: str, cure: str) -> str:
    """For a setting's validator. `cure` says where a key goes instead."""
    if address and not is_web_address(address):
        raise ValueError("It must be an address that starts with http:// or https://")
    if may_hold_a_key(address):
        raise ValueError(f"A codex holds no keys: {cure}")
    return address


def is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def may_hold_a_key(address: str) -> bool:
    parts = urlsplit(address)
    return bool(parts.query) or "@" in parts.netloc


class CacheSettings(Group):
    megabytes: int = Field(1024, ge=0, json_schema_extra=CODEX_ONLY)
    """About how much a process keeps of campaigns' indexes. Over it, the longest idle are dropped, and
    made again when next used; the one in use always stays. 0 sets no cap."""


class WebSettings(Group):
    phone: bool = Field(False, json_schema_extra=CODEX_ONLY)
    """Whether `serve` also listens on the local network as it starts. Every caller there needs a token."""
    remote_images: bool = Field(False, json_schema_extra=CODEX_ONLY)
    """Show the pictures that entries take from other sites, which then learn that you have looked."""
