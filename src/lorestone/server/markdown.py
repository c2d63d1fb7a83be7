"""An entry's text as HTML that is safe to put in a page. Markup in it stays text."""

import re
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from lorestone.formats.obsidian.inline import is_a_name, link_targets, unlinked

# Gives the address of the entry of that name, if there is one.
Resolver = Callable[[str], str | None]

_WIKILINK = re.compile(r"\[\[[^\[\]\n]+\]\]")
_ALLOWED_ADDRESS = re.compile(r"https?://|mailto:|data:image/(png|jpeg|gif|webp);", re.IGNORECASE)
_ELSEWHERE = 'target="_blank" rel="noopener noreferrer nofollow"'


def render(text: str, resolve: Resolver, *, remote_images: bool = False) -> str:
    html: str = _PARSER.render(text, {"resolve": resolve, "remote_images": remote_images})
    return html


def _read_wikilink(state: StateInline, silent: bool) -> bool:
    found = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not (found and link_targets(found[0])):
        return False
    if not silent:
        state.push("wikilink", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _wikilink(token: Token, env: dict[str, Any]) -> str:
    target = link_targets(token.content)[0]
    shown, address = escape(unlinked(token.content)), env["resolve"](target)
    if address is None and not (is_a_name(target) or "|" in token.content):
        return escape(token.content)
    if address is None:
        return f'<span class="wikilink missing" title="No entry has this name">{shown}</span>'
    return f'<a class="wikilink" href="{escape(address)}">{shown}</a>'


def _link(token: Token, _env: dict[str, Any]) -> str:
    return f'<a href="{escape(str(token.attrs["href"]))}" {_ELSEWHERE}>'


def _image(token: Token, env: dict[str, Any]) -> str:
    source, label = escape(str(token.attrs["src"])), escape(token.content)
    if source.startswith("data:") or env["remote_images"]:
        return f'<img src="{source}" alt="{label}" loading="lazy" referrerpolicy="no-referrer">'
    return f'<a class="picture" href="{source}" {_ELSEWHERE}>Picture: {label or source}</a>'


_RULES: dict[str, Callable[[Token, dict[str, Any]], str]] = {
    "wikilink": _wikilink,
    "link_open": _link,
    "image": _image,
    # An entry's headings are no part of the page's outline.
    "heading_open": lambda _token, _env: '<p class="heading">',
    "heading_close": lambda _token, _env: "</p>\n",
    # Alignment would be an inline style, which the content security policy refuses.
    "th_open": lambda _token, _env: "<th>",
    "td_open": lambda _token, _env: "<td>",
}


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False, "breaks": True})
        # Lorebooks indent prose freely, and mean no code by it.
        self.enable(["table", "strikethrough"]).disable("code")
        self.inline.ruler.before("link", "wikilink", _read_wikilink)
        for name in _RULES:
            self.add_render_rule(name, _by_rule)

    def validateLink(self, url: str) -> bool:  # noqa: N802
        return _ALLOWED_ADDRESS.match(url) is not None


def _by_rule(
    _renderer: object, tokens: Sequence[Token], place: int, _options: object, env: dict[str, Any]
) -> str:
    return _RULES[tokens[place].type](tokens[place], env)


_PARSER = _Parser()
