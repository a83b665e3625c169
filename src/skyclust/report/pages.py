"""One HTML file that needs no network: a template, its style and scripts, and the data as JSON."""

import base64
import hashlib
import html
import json
import os
from pathlib import Path
from string import Template
from typing import Any

from skyclust.base.files import replacing

# Colour-blind readers can tell these apart (Okabe and Ito, 2008). Further clusters change shape.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#c9b800", "#222222")
NOISE_COLOUR = "#b8b8b8"


ASSETS = Path(__file__).with_name("assets")
SIGNATURE = '<meta name="generator" content="skyclust">'


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def _page(kind: str, parts: list[str], data: dict[str, Any]) -> str:
    script = "\n".join(_asset(f"{part}.js") for part in ["elements", "map", *parts])
    # With every "<" escaped, no text of the user's can end the script element.
    embedded = json.dumps(
        data | {"colours": COLOURS, "noiseColour": NOISE_COLOUR}, separators=(",", ":"), allow_nan=False
    )
    return Template(_asset("page.html")).substitute(
        signature=SIGNATURE,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        title=html.escape(data["verdict"]),
        style=_asset("page.css"),
        body=_asset(f"{kind}.html"),
        data=embedded.replace("<", "\\u003c"),
        script=script,
    )


def shortlist_page(data: dict[str, Any]) -> str:
    return _page("shortlist", ["chosen", "compare", "candidates", "shortlist"], data)


def counts_page(data: dict[str, Any]) -> str:
    return _page("counts", ["counts"], data)


def write_page(path: str | os.PathLike[str], page: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8", newline="\n")


def inline_frame(page: str) -> str:
    return (
        '<iframe title="skyclust report" sandbox="allow-scripts allow-downloads" '
        f'style="width:100%;height:800px;border:0" srcdoc="{html.escape(page)}"></iframe>'
    )
