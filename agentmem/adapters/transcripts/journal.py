"""Our own transcript, for an agent that offers none: a line for each prompt and each answer."""

import json
from pathlib import Path

from agentmem.base.files import make_private_dir


def append(path: Path, speaker: str, text: str) -> None:
    if text:
        make_private_dir(path.parent)
        with open(path, "ab") as file:
            file.write(json.dumps({"speaker": speaker, "text": text}).encode() + b"\n")
