"""A transcript of our own, for an agent that offers none: a line for each prompt and answer."""

import json
from pathlib import Path

from agentmem.base.files import make_private_dir


def append(path: Path, prompt: str, answer: str) -> None:
    """Append a line in the format of Windsurf's older transcripts, so one reader serves both."""
    if prompt or answer:
        line = {"user_input": {"user_response": prompt}, "planner_response": {"response": answer}}
        make_private_dir(path.parent)
        with open(path, "ab") as file:
            file.write(json.dumps(line).encode() + b"\n")
