"""Turns text into HTML. Whatever a user, an agent or a tool wrote stays text."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import nh3
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from tide_lab.display.marks import Mark, with_marks

INDEX_MIME = "application/vnd.tide-lab.index+json"
_HERE = Path(__file__).parent
# No raw HTML, and no pictures: one would be a request to whatever address the text names.
# No link definitions: a masked line such as "[ID_3]: $250" would be read as one, and vanish.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable(["image", "reference"])
)


class Html:
    """HTML that shows itself in a cell or a report, in Tide Lab's style.

    Args:
        body: Trusted HTML. It is not escaped, so put users' text through `tl.page.say` and the like.
        index_data: Figures for the index of reports, which travel beside the HTML in the cell's output.
    """

    def __init__(self, body: str, *, index_data: dict[str, Any] | None = None) -> None:
        self.body, self.index_data = body, index_data

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        data = {INDEX_MIME: self.index_data} if self.index_data else {}
        return {"text/html": self._repr_html_(), **data}

    def _repr_html_(self) -> str:
        script = script_tag() if "data-figure=" in self.body else ""
        return f'{style_tag()}<div class="tide mathjax_ignore tex2jax_ignore">{self.body}</div>{script}'

    def __repr__(self) -> str:
        return "<shown as HTML in a notebook>"


@cache
def style_tag() -> str:
    return f"<style>{(_HERE / 'tide.css').read_text(encoding='utf-8')}</style>"


@cache
def script_tag() -> str:
    return f"<script>{(_HERE / 'trace.js').read_text(encoding='utf-8')}</script>"


def markdown(text: str, marks: Sequence[Mark] = ()) -> Markup:
    html = nh3.clean(_MARKDOWN.render(text), attributes={"a": {"href"}, "ol": {"start"}})
    return Markup(with_marks(html, text, marks) if marks else html)


def commands(text: str) -> Markup:
    """Escapes text, and sets as code each `tide-lab` command that a message has put in backticks."""
    return Markup(re.sub(r"`(tide-lab [^`]+)`", r'<code class="command">\1</code>', str(escape(text))))


def render(template: str, **values: Any) -> Html:
    return Html(_environment().get_template(template).render(values))


def macros(template: str) -> Any:
    """A template's macros, as functions that return HTML."""
    return _environment().get_template(template).module


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader([_HERE / "templates", _HERE.parent]),  # a feature names its own by folder
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"commands": commands, "markdown": markdown, "percent": "{:.0%}".format}
    return environment
