"""What the widgets share: panes of HTML that go to the browser, and actions that come back."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from tide_lab.errors import TideError

_PACKAGE = Path(__file__).parents[1]


def _read(*names: str) -> str:
    return "\n".join((_PACKAGE / name).read_text(encoding="utf-8") for name in names)


def script(*names: str) -> str:
    return _read("display/trace.js", "display/widget.js", *names)


def styles(*names: str) -> str:
    return _read("display/tide.css", *names)


def pane() -> Any:
    """HTML for the element with this trait's name in `data-pane`. Only a pane that changed is sent."""
    return traitlets.Unicode("").tag(sync=True)


class Widget(anywidget.AnyWidget):
    """The message {"do": "move", "by": 1} calls `_do_move(by=1)`, and every message is answered."""

    _css = styles("display/widget.css")

    def __init__(self) -> None:
        """Call it after the first `_show`, so that the browser gets the first view together with the widget."""
        super().__init__()
        self.on_msg(lambda _widget, message, _buffers: self._answer(dict(message)))

    def _do_ping(self) -> None:
        """Its answer tells the browser that the kernel still has this widget."""

    def _answer(self, message: dict[str, Any]) -> None:
        ticket, problem = message.pop("ticket", None), ""
        try:
            with self.hold_sync():
                getattr(self, f"_do_{message.pop('do')}")(**message)
                self._show()
        except (TideError, OSError) as error:
            problem = str(error)
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            raise
        finally:
            self.send({"ticket": ticket, "problem": problem})

    def _show(self) -> None:
        raise NotImplementedError
