"""What a file seems to be when it is not lore."""

from lorestone.formats import archives, png
from lorestone.formats.source import Source

_STRIPPED = "Chat apps often strip the card from a picture: download the original file."
_AS_TEXT = "Save it as DOCX, and import that."
_AS_EPUB = "Import a copy as EPUB, with no DRM."
_UNPACK = "Unpack it, and import the files in it."
_BY_START = (
    ((png.SIGNATURE,), f"has no character card in it. {_STRIPPED}"),
    (
        (b"\xff\xd8\xff", b"GIF87a", b"GIF89a"),
        f"is a picture that is no PNG, so it has no card in it. {_STRIPPED}",
    ),
    ((b"{\\rtf",), f"is a rich text document. {_AS_TEXT}"),
    ((b"\xd0\xcf\x11\xe0",), "is an old Office file. Save it as DOCX or CSV, and import that."),
    ((b"SQLite format 3",), "is a database. If it is a codex, open it with --codex."),
    (
        (b"\x1f\x8b", b"BZh9", b"7z\xbc\xaf"),
        f"is an archive that is damaged, or holds no wiki export. {_UNPACK}",
    ),
    ((b"Rar!\x1a",), f"is an archive. {_UNPACK}"),
    ((b"\xeaDRMION",), f"is a Kindle book with DRM. {_AS_EPUB}"),
    ((b"version https://git-lfs",), "is a Git LFS pointer, and not the file itself. Download the file."),
)
_BY_MEMBER = {
    "xl/workbook.xml": "is an Excel workbook. Save the sheet as CSV, and import that.",
    "content.xml": "is an OpenDocument file. Save it as DOCX or CSV, and import that.",
}
_BY_FIELD = {
    "a preset of samplers or prompts": "temperature temp top_p prompt_order prompts rep_pen presetVersion",
    "an instruct or context template": "input_sequence story_string",
    "a regex script": "findRegex",
    "a set of quick replies": "qrList",
    "a theme": "main_text_color blur_strength",
    "a list of personas": "personas",
    "a program's settings": "extension_settings main_api",
}


def describe(source: Source) -> str:
    """What the file is and what to do, to follow its name."""
    if said := _by_signature(source) or _describe_bytes(source) or source.json_error:
        return said
    if source.json is not None:
        return _describe_json(source)
    return "is in no format that Lorestone reads. If it is notes or a table, name it .md, .txt or .csv."


def is_plain_text(source: Source) -> bool:
    """For readers that go by a file's name. Its first bytes may say that it only passes for text."""
    return source.json is None and bool(source.text.strip()) and not _by_signature(source)


def _by_signature(source: Source) -> str | None:
    return next((said for starts, said in _BY_START if source.data.startswith(starts)), None)


def _describe_bytes(source: Source) -> str | None:
    if source.data[8:12] == b"WEBP":
        return f"is a WebP picture, so it has no card in it. {_STRIPPED}"
    if source.data[60:68] == b"BOOKMOBI":
        return f"is a Kindle book. {_AS_EPUB}"
    if b"<fulfillmentToken" in source.data[:200]:
        return "is a ticket for a book with DRM, which only Adobe's reader opens. Import a copy with none."
    if source.data.startswith(b"PK"):
        names = archives.archived_names(source)
        if not names:
            return "is a ZIP archive that is cut short or empty. Download it again."
        known = (said for name, said in _BY_MEMBER.items() if name in names)
        return next(known, f"is a ZIP archive with no card.json. {_UNPACK}")
    if not source.data.strip(b" \t\r\n\xef\xbb\xbf\xff\xfe"):
        return "is empty. Export or download it again."
    if not source.text:
        return "is not text, a PNG card or a CHARX. Export the lore as JSON, and import that."
    if source.text.lstrip()[:20].lower().startswith(("<!doctype html", "<html")):
        return "is a web page, and not the file itself. Use the page's download button, or name it .html."
    return None


def _describe_json(source: Source) -> str:
    for kind, signs in _BY_FIELD.items():
        if not source.fields.keys().isdisjoint(signs.split()):
            return f"seems to be {kind}, and not lore. Export the lorebook or the card itself."
    found = (
        f"Its fields are {', '.join(name[:30] for name in list(source.fields)[:5])}. "
        if source.fields
        else ""
    )
    return f"is JSON, but holds no lorebook, card or chat. {found}Export the lorebook or the card itself."
