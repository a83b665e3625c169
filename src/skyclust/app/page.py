"""The report's front end with the controls that make it live."""

from pathlib import Path

from skyclust.report.pages import front_end

ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("steering", "downloads", "settings", "welcome", "toolbar", "live")


def live_front_end(host: str) -> tuple[str, str]:
    """A script that ends with this host's file, and its style."""
    script, style = front_end()
    scripts = [(ASSETS / f"{name}.js").read_text("utf-8") for name in (*_SCRIPTS, host)]
    return "\n".join([script, *scripts]), style + (ASSETS / "live.css").read_text("utf-8")
