"""The command that exports a notebook as a report."""

import typer

from tide_lab.commands import Json, NoContent, emit, open_lab, parse_value
from tide_lab.errors import TideError

app = typer.Typer()


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def report(
    context: typer.Context, notebook: str, no_content: NoContent = False, as_json: Json = False
) -> None:
    """Run a notebook and export it as one HTML file. Give each parameter as -p KEY VALUE."""
    words, parameters = context.args, {}
    for start in range(0, len(words), 3):
        if words[start] not in ("-p", "--parameter") or len(words) < start + 3:
            raise TideError(f"'{' '.join(words[start : start + 3])}' is not a parameter; write -p KEY VALUE")
        parameters[words[start + 1]] = words[start + 2]
    lab = open_lab()
    # A run may be named 2026, and must not arrive as a number.
    typed = {key: text if text in list(lab.runs) else parse_value(text) for key, text in parameters.items()}
    if "no_content" in typed:
        raise TideError("no_content is not a notebook's parameter; write --no-content")
    page = lab.report(notebook, no_content=no_content, **typed)
    emit(as_json, {"path": page}, page)
