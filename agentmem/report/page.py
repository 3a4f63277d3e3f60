"""Builds the report as one self-contained HTML document."""

import base64
import hashlib
import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from agentmem.base.files import make_private_dir, write_atomically
from agentmem.base.host import Host
from agentmem.base.jsondata import parse_object
from agentmem.project.identity import Project, is_about
from agentmem.state.paths import reports_dir

# Later scripts use what earlier ones declare.
_SCRIPTS = ("elements.js", "layout.js", "graph.js", "views.js", "app.js")


def build_page(contents: dict[str, Any]) -> str:
    style, script = _read_asset("style.css"), "\n".join(map(_read_asset, _SCRIPTS))
    # The policy allows only this style and script, no requests, and no text parsed as HTML.
    policy = (
        f"default-src 'none'; style-src {_csp_hash(style)}; script-src {_csp_hash(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    data = json.dumps(contents, separators=(",", ":")).replace("<", "\\u003c")
    template = Template(_read_asset("page.html"))
    return template.substitute(policy=policy, style=style, data=data, script=script)


def has_private_memories(contents: dict[str, Any]) -> bool:
    return any(each["scope"] in ("local", "global") for each in contents["memories"])


def why_keep_page(project: Project, new: dict[str, Any], old: str) -> str:
    """Say why a file with the text `old` should not be replaced by a report of `new`, or ""."""
    data = old.partition('<script id="data" type="application/json">')[2].partition("</script>")[0]
    contents = parse_object(data)
    if contents is None or "<title>agentmem report</title>" not in old:
        return "exists, and is not an agentmem report"
    if not is_about(contents, project):
        return "is the report of another project"
    if contents.get("scope") == "team" and has_private_memories(new):
        return "is a page to share, and this one holds private memories"
    return ""


def _read_asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text("utf-8")


def _csp_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def save_report(host: Host, project: Project, scope: str | None, page: str) -> Path:
    """Write the project's report for one scope or for all, replacing the previous one."""
    folder = make_private_dir(reports_dir(host))
    write_atomically(folder / ".gitignore", b"*\n")  # the home folder may be a repository
    path = folder / (f"{project.id}-{scope}.html" if scope else f"{project.id}.html")
    write_atomically(path, page.encode(), mode=0o600)
    return path
