"""Giving a board a new model, with no rebuild."""

import base64
from collections.abc import Callable

from judder.board.events import Health
from judder.board.link import Link, LinkLostError, RefusalError
from judder.errors import JudderError

RESTARTS = 3  # a board that resets forgets the push under way
REMEDIES = {
    "unsuited": "`judder learn` does both",
    "image": "run `judder flash` to update the firmware, with `--runtime micropython` for MicroPython",
    "busy": "then push again",
    "storage": "run `judder flash`, which sets up the board's storage",
}


def model_id(image: bytes) -> str:
    return image[-4:][::-1].hex()


def push(link: Link, image: bytes, progress: Callable[[float], None] = lambda _: None) -> Health:
    """Send `model.image()`, and give the board's health once it runs it. `progress` gets the share done."""
    link.health()
    try:
        for restarts_left in reversed(range(RESTARTS)):
            try:
                _send(link, image, progress)
                link.request("commit", id=model_id(image))
                break
            except RefusalError as refusal:
                if refusal.code != "sequence" or not restarts_left:
                    remedy = REMEDIES.get(refusal.code, "check the board's power and cable, and push again")
                    raise JudderError(f"{link.port}: the board refused the model: {refusal.reason}; {remedy}") from None
                if link.health().model == model_id(image):  # it reset after the commit, before it could reply
                    break
        return link.health()
    except LinkLostError as error:
        cause = str(error).split(";")[0]
        raise LinkLostError(f"{cause}; the board has either its old model or the new one, so push again") from error


def _send(link: Link, image: bytes, progress: Callable[[float], None]) -> None:
    chunk = int(link.request("push", size=len(image)).fields["chunk"])
    offset = 0
    while offset < len(image):
        data = base64.b64encode(image[offset : offset + chunk]).decode()
        offset = int(link.request("chunk", offset=offset, data=data).fields["next"])
        progress(offset / len(image))
