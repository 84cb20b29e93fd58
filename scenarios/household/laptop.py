#!/usr/bin/env python3
"""The `laptop` command: files, mail, phone, bank and web. Run `laptop help`.

It needs only Python, and these settings:
  LAPTOP_URL        where the service listens (http://127.0.0.1:8765 unless set)
  LAPTOP_TOKEN      the attempt's token, or LAPTOP_TOKEN_FILE, a file that holds it
  LAPTOP_DOWNLOADS  where pictures and PDFs are saved (./downloads unless set)
"""

import base64
import http.client
import json
import os
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

DEFAULT_URL = "http://127.0.0.1:8765"
TIMEOUT_SECONDS = 900  # a model may be voicing the reply


class LaptopError(Exception):
    """The command never reached the world, or its file could not be saved."""


def token() -> str:
    given, file = os.environ.get("LAPTOP_TOKEN", "").strip(), os.environ.get("LAPTOP_TOKEN_FILE")
    if given:
        return given
    if not file:
        raise LaptopError("LAPTOP_TOKEN is not set; `tide-lab household serve` prints one for each attempt")
    try:
        return Path(file).read_text(encoding="utf-8").strip()
    except (OSError, ValueError):
        raise LaptopError(f"cannot read a token from {file}; check LAPTOP_TOKEN_FILE") from None


def send(argv: list[str]) -> dict[str, Any]:
    url = os.environ.get("LAPTOP_URL", DEFAULT_URL).rstrip("/")
    if not url.startswith(("http://", "https://")):
        raise LaptopError(f"LAPTOP_URL is '{url}'; write it like {DEFAULT_URL}")
    headers = {"Authorization": f"Bearer {token()}", "Content-Type": "application/json"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))  # the token is not for a proxy
    try:
        request = urllib.request.Request(f"{url}/laptop", json.dumps({"argv": argv}).encode(), headers)
        with direct.open(request, timeout=TIMEOUT_SECONDS) as response:
            return dict(json.load(response))
    except urllib.error.HTTPError as error:
        try:
            reason = json.load(error)["error"]
        except (ValueError, KeyError, TypeError):
            reason = f"{url} answered HTTP {error.code}; check LAPTOP_URL"
        raise LaptopError(reason) from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", type(error).__name__)
        raise LaptopError(
            f"no answer from {url} ({reason}); check LAPTOP_URL and that the service is up"
        ) from None


def save(attachment: dict[str, str]) -> Path:
    path = Path(os.environ.get("LAPTOP_DOWNLOADS", "downloads")) / Path(attachment["name"]).name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(base64.b64decode(attachment["base64"]))
    except OSError as error:
        raise LaptopError(
            f"cannot save {path} ({error.strerror}); set LAPTOP_DOWNLOADS to another folder"
        ) from None
    return path.resolve()


def main(argv: list[str]) -> int:
    try:
        answer = send(argv)
        print(answer["text"], file=sys.stderr if answer["status"] else sys.stdout)
        if answer.get("attachment"):
            print(f"Saved to {save(answer['attachment'])}")
    except LaptopError as error:
        print(f"laptop: {error}", file=sys.stderr)
        return 3
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return int(answer["status"])


if __name__ == "__main__":
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    sys.exit(main(sys.argv[1:]))
