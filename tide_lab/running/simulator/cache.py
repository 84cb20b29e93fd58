"""What a simulated user has said before, so that two runs hear the same words until their agents differ."""

import base64
import hmac
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from tide_lab.records import files
from tide_lab.records.base import canonical


def remembered(folder: Path, key: bytes, situation: Any, say: Callable[[], str]) -> str:
    """The reply that was given in this situation, or else `say()`. Of two runs at once, the first to finish wins.

    A reply is not masked, so it is encrypted under the situation: only someone who has the unmasked goal and
    conversation can read it.
    """
    from cryptography.fernet import Fernet, InvalidToken

    text = canonical(situation).encode()
    name, secret = (hmac.digest(key, purpose + text, "sha256") for purpose in (b"name", b"secret"))
    path, cipher = folder / name.hex()[:32], Fernet(base64.urlsafe_b64encode(secret))

    def stored() -> str | None:
        try:
            return cipher.decrypt(path.read_bytes()).decode()
        except (FileNotFoundError, InvalidToken):
            return None

    if reply := stored():
        return reply
    reply = say()
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "writing.lock"):
        if earlier := stored():
            return earlier
        files.replace(path, cipher.encrypt(reply.encode(errors="replace")).decode())
    return reply
