"""`agentmem semantic`: turn recall by meaning on or off."""

import sys

from agentmem.base.errors import AgentmemError, UsageError
from agentmem.base.host import Host
from agentmem.base.settings import SEMANTIC_ENABLED, SEMANTIC_MODEL, load_settings
from agentmem.base.settings_writer import save_settings
from agentmem.base.text import count
from agentmem.cli import output
from agentmem.cli.command import Args, Result, arg, command
from agentmem.store.search import embedding_model, model_files
from agentmem.store.store import Store


@command(
    arg("switch", nargs="?", choices=("on", "off"), help="leave out to see which it is"),
    arg("--model", metavar="NAME", help="with `on`: a Hugging Face name, or a folder"),
    example="agentmem semantic on",
)
def semantic(args: Args, host: Host) -> Result:
    if args.switch == "on":
        return turn_on(host, args.model)
    if args.model is not None:
        raise UsageError("--model goes with `on`", "Run: agentmem semantic on --model NAME")
    if args.switch == "off":
        save_settings(host, {SEMANTIC_ENABLED: False})
    return _status(host)


def available() -> bool:
    """Whether this installation can recall by meaning."""
    return embedding_model.is_installed()


def turn_on(host: Host, chosen: str | None = None) -> Result:
    """Fetch the model and index this project. The settings change only once that has worked."""
    embedding_model.require_extra()
    name = load_settings(host).get(SEMANTIC_MODEL) if chosen is None else _as_setting(host, chosen)
    loaded = _load_or_download(host, name)
    from agentmem.store.search.similarity import VectorIndex

    with Store(host) as store, output.progress("Indexing memories") as progress:
        indexed = len(
            set(VectorIndex.of(store.index, host, loaded, progress=progress).rows.tolist())
        )
    if chosen is not None:
        save_settings(host, {SEMANTIC_MODEL: name})
    save_settings(host, {SEMANTIC_ENABLED: True})
    return Result(
        {"enabled": True, "model": name, "indexed": indexed},
        f"Recall by meaning is on, with {host.display(name)}.\n"
        f"Indexed {count(indexed, 'memory')}. Other projects are indexed as you use them.",
    )


def _as_setting(host: Host, chosen: str) -> str:
    """A folder becomes its full path, so that it means the same wherever a hook runs."""
    is_path = chosen.startswith((".", "~")) or (chosen and host.resolve(chosen).is_dir())
    return str(host.resolve(chosen)) if is_path else chosen


def _load_or_download(host: Host, name: str) -> embedding_model.EmbeddingModel:
    try:
        return embedding_model.load(host, name)
    except AgentmemError:
        if model_files.is_folder(name):
            raise
    model_files.download(host, name, show_progress=sys.stderr.isatty())
    return embedding_model.load(host, name)


def _status(host: Host) -> Result:
    settings = load_settings(host)
    name = settings.get(SEMANTIC_MODEL)
    data = {"enabled": settings.get(SEMANTIC_ENABLED), "model": name}
    if not data["enabled"]:
        return Result(data, "Recall by meaning is off: memories are found by their words.")
    try:
        embedding_model.load(host, name)
    except AgentmemError as error:
        view = f"Recall by meaning is on, but only words are used: {error}"
        return Result({**data, "problem": error.cause}, view, ok=False)
    return Result(data, f"Recall by meaning is on, with {host.display(name)}.")
