"""One HTML file that needs no network: a template, its style and scripts, and the data as JSON."""

import base64
import hashlib
import html
import json
import os
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from skyclust.base.files import replacing

# Colour-blind readers can tell these apart (Okabe and Ito, 2008). Further clusters change shape.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9b800", "#6f4e9c")
NOISE_COLOUR = "#8b939c"


ASSETS = Path(__file__).with_name("assets")
SIGNATURE = '<meta name="generator" content="skyclust">'


_SCRIPTS = (
    "elements", "state", "map", "charts", "glossary", "clusters", "members", "profile", "handover", "compare",
    "candidates", "shortlist", "summary", "counts", "mount",
)  # fmt: skip


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def front_end() -> tuple[str, str]:
    """The script that defines `mount(root, data, host)`, and its style. Neither touches anything outside `root`."""
    palette = f"const COLOURS = {json.dumps(COLOURS)}, NOISE_COLOUR = {json.dumps(NOISE_COLOUR)};"
    return "\n".join(['"use strict";', palette, *(_asset(f"{name}.js") for name in _SCRIPTS)]), _asset("page.css")


def static_page(data: dict[str, Any]) -> str:
    (script, style), embedded = front_end(), json.dumps(data, separators=(",", ":"), allow_nan=False)
    script += _asset("static.js")
    return Template(_asset("page.html")).substitute(
        signature=SIGNATURE,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        title=html.escape(data["title"]),
        style=style,
        key=hashlib.sha256(embedded.encode()).hexdigest()[:24],
        # With every "<" escaped, no text of the user's can end the script element.
        data=embedded.replace("<", "\\u003c"),
        script=script,
    )


def write_page(path: str | os.PathLike[str], page: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8", newline="\n")


def inline_frame(page: str, summary: Sequence[str]) -> str:
    """A notebook that is not trusted drops the frame, and shows only the summary."""
    # In ASCII, the script keeps its hash whatever encoding the page around it has.
    source = html.escape(page).encode("ascii", "xmlcharrefreplace").decode()
    text = html.escape("\n".join(summary)).encode("ascii", "xmlcharrefreplace").decode()
    return (
        f'<pre style="white-space:pre-wrap">{text}</pre>'
        '<iframe title="skyclust report" sandbox="allow-scripts allow-downloads allow-modals" '
        f'style="width:100%;height:800px;border:0" srcdoc="{source}"></iframe>'
    )
