"""A vault behind Obsidian's Local REST API plugin."""

import ssl
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from lorestone.core.errors import UnavailableError
from lorestone.formats import limits
from lorestone.formats.obsidian import files
from lorestone.formats.source import as_object, members
from lorestone.vault.source import Listing, NoteError, check_utf8

_TIMEOUT = 10
_JSON_LOGIC = "application/vnd.olrapi.jsonlogic+json"


class _SlowError(UnavailableError):
    pass


def fetch_certificate(address: str) -> str:
    """The certificate that an address shows now, as PEM. The plugin signs its own."""
    parts = urlsplit(address)
    if parts.scheme != "https":
        return ""
    try:
        return ssl.get_server_certificate((parts.hostname or "", parts.port or 443), timeout=_TIMEOUT)
    except ssl.SSLError:
        raise UnavailableError(f"{address} doesn't speak HTTPS. The plugin's HTTPS port is 27124.") from None
    except (OSError, ValueError) as error:
        raise _no_answer(address, error) from None


class Plugin:
    def __init__(self, address: str, key: str, certificate: str) -> None:
        self._address = address
        self._client = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {key or 'none'}"},
            verify=_trusting_only(certificate),
            timeout=_TIMEOUT,
            trust_env=False,
        )

    def listing(self) -> Listing:
        # The root answers a wrong key with 200 too.
        greeting = as_object(_json(self._call("GET", "/")))
        if "authenticated" not in greeting:
            raise UnavailableError(
                f"{self._address} is not Obsidian's Local REST API plugin. Check the port."
            )
        if not greeting["authenticated"]:
            raise self._wrong_key()
        stamps, listing, waiting = self._stamps(), Listing({}, {}), [""]
        while waiting:
            limits.check_count(self._address, len(listing.stamps) + len(waiting), "notes")
            folder = waiting.pop()
            answer = self._call("GET", _route(folder))
            names = as_object(_json(answer)).get("files")
            # An empty folder is a 404.
            if answer.status_code != 404 and not (
                isinstance(names, list) and folder.count("/") < limits.MAX_NESTING
            ):
                listing.failures[folder] = f"the plugin answered {answer.status_code}"
                continue
            for name in (each for each in members(names) if isinstance(each, str) and each[:1] not in "./"):
                if name.endswith("/"):
                    waiting.append(folder + name)
                elif files.is_read(folder + name):
                    listing.stamps[folder + name] = stamps.get(folder + name, "")
        return listing

    def read(self, path: str) -> str | None:
        answer = self._get(path)
        try:
            return None if answer.status_code == 404 else files.note_text(_succeeded(answer).content)
        except ValueError as error:
            raise NoteError(error) from None

    def replace(self, path: str, old: str | None, new: str | None) -> bool:
        # The plugin's PUT takes no precondition.
        if self.read(path) != old:
            return False
        if new is not None:
            if old is not None:
                check_utf8(self._get(path).content)
            _succeeded(
                self._call(
                    "PUT", _route(path), content=new.encode(), headers={"Content-Type": "text/markdown"}
                )
            )
        elif old is not None:
            _succeeded(self._call("DELETE", _route(path)))
        return True

    def close(self) -> None:
        self._client.close()

    def _get(self, path: str) -> httpx.Response:
        return self._call("GET", _route(path), headers={"Accept": "text/markdown"})

    def _stamps(self) -> dict[str, str]:
        """Every note's time and size, in one call. Without them, each note is read."""
        try:
            answer = self._call(
                "POST", "/search/", content=b'{"var": "stat"}', headers={"Content-Type": _JSON_LOGIC}
            )
        except _SlowError:
            # A search waits five seconds for each note that Obsidian hasn't indexed yet. A read doesn't.
            return {}
        stats = (
            (each.get("filename"), as_object(each.get("result")))
            for each in map(as_object, members(_json(answer)))
        )
        return {str(path): f"{stat['mtime']} {stat.get('size')}" for path, stat in stats if "mtime" in stat}

    def _call(self, method: str, route: str, **request: Any) -> httpx.Response:
        try:
            answer = self._client.request(method, route, **request)
        except httpx.ReadTimeout:
            raise _SlowError(
                f"{self._address} took over {_TIMEOUT} s to answer. Obsidian may still be indexing the vault."
            ) from None
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise UnavailableError(
                    f"The certificate of {self._address} has changed or expired. Once the plugin has a "
                    "new one, `lorestone vault reconnect` trusts it."
                ) from None
            raise _no_answer(self._address, error) from None
        if answer.status_code == 401:
            raise self._wrong_key()
        return answer

    def _wrong_key(self) -> UnavailableError:
        return UnavailableError(
            f"{self._address} refused the key. Give the one in the plugin's settings, with --ask-key."
        )


def _trusting_only(certificate: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # The certificate itself is the identity, whichever name the machine is reached by.
    context.check_hostname = False
    context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    if certificate:
        context.load_verify_locations(cadata=certificate)
    return context


def _route(path: str) -> str:
    return f"/vault/{quote(path)}"


def _json(answer: httpx.Response) -> Any:
    try:
        return answer.json() if answer.is_success else None
    except ValueError:
        return None


def _succeeded(answer: httpx.Response) -> httpx.Response:
    if not answer.is_success:
        raise NoteError(f"the plugin answered {answer.status_code}")
    return answer


def _no_answer(address: str, error: Exception) -> UnavailableError:
    return UnavailableError(
        f"{address} didn't answer ({type(error).__name__}). Open Obsidian, with its REST plugin on."
    )
