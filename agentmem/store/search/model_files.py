"""Locate and download an embedding model's files. Only `agentmem semantic on` downloads."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import AgentmemError, Invalid, NotFound
from agentmem.base.files import make_private_dir
from agentmem.base.host import Host
from agentmem.base.text import one_line

# In order of preference: 8-bit weights recall as well, in half the time and memory.
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_REQUIRED_FILES_HINT = f"A model needs {_TOKENIZER}, and model.onnx or onnx/model.onnx."


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path


def is_folder(name: str) -> bool:
    """Whether `name` is a folder. A relative path is not: a repository could supply it."""
    return name.startswith("~") or os.path.isabs(name)


def folder_of(host: Host, name: str) -> Path:
    if is_folder(name):
        return host.home / name.removeprefix("~").lstrip("/\\") if name[0] == "~" else Path(name)
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise Invalid(
            f"{name!r} is neither a Hugging Face name nor a folder",
            "Give a name such as Xenova/all-MiniLM-L6-v2, or the full path of a folder.",
        )
    return host.cache_dir / "models" / name.replace("/", "--")


def locate(host: Host, name: str) -> ModelFiles:
    folder = folder_of(host, name)
    weights = next((folder / each for each in _WEIGHTS if (folder / each).is_file()), None)
    if weights is not None and (folder / _TOKENIZER).is_file():
        return ModelFiles(weights, folder / _TOKENIZER)
    if is_folder(name):
        raise NotFound(f"there is no model in {host.display(folder)}", _REQUIRED_FILES_HINT)
    raise NotFound(f"{name} is not downloaded", "Run: agentmem semantic on")


def download(host: Host, name: str, *, show_progress: bool) -> None:
    """Fetch a model from the Hugging Face hub, replacing what is there."""
    folder = folder_of(host, name)
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # the library takes this no other way
    from logging import getLogger  # noqa: PLC0415

    from huggingface_hub import errors, hf_hub_download  # noqa: PLC0415
    from huggingface_hub.utils.tqdm import disable_progress_bars  # noqa: PLC0415

    getLogger("huggingface_hub").setLevel("ERROR")
    if not show_progress:
        disable_progress_bars()

    def fetch(file: str) -> bool:
        try:
            hf_hub_download(
                name, file, local_dir=folder, cache_dir=folder / ".cache", force_download=True
            )
        except errors.RemoteEntryNotFoundError:
            return False
        return True

    make_private_dir(folder.parent)
    try:
        weights = next(filter(fetch, _WEIGHTS), None)
        complete = weights and all(map(fetch, [*_external_data(folder, weights), _TOKENIZER]))
    except Exception as error:  # the library raises its own errors, its HTTP client's and others
        # With `force_download`, the library wraps the hub's answer in a ValueError.
        if any(
            isinstance(each, errors.RepositoryNotFoundError) for each in (error, error.__cause__)
        ):
            raise AgentmemError(
                f"the Hugging Face hub has no model {name}, or it is private or gated",
                "Check the name. For a gated model, accept its terms and set HF_TOKEN.",
                code="download",
            ) from error
        raise AgentmemError(
            f"could not download {name}: {one_line(str(error.__cause__ or error), 200)}",
            "Check the name and the network, or use a copy: agentmem semantic on --model FOLDER",
            code="download",
        ) from error
    if not complete:
        raise NotFound(f"{name} has no ONNX export on the Hugging Face hub", _REQUIRED_FILES_HINT)


def _external_data(folder: Path, weights: str) -> list[str]:
    """Return the file beside `weights` in which the export keeps its tensors, if it names one."""
    data = f"{weights}_data"
    return [data] if Path(data).name.encode() in (folder / weights).read_bytes() else []
