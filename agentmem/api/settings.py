"""Change settings, including recall by meaning, which needs a model and a vector index first."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from agentmem.base.errors import AgentmemError
from agentmem.base.host import Host
from agentmem.base.settings import (
    SEMANTIC_ENABLED,
    SEMANTIC_MODEL,
    SOURCES_ENABLED,
    ProjectList,
    Setting,
    load_settings,
)
from agentmem.base.settings_writer import parse_list, parse_value, save_settings
from agentmem.project.patterns import with_absolute_folders
from agentmem.rules import consent
from agentmem.store.search import embedding_model, model_files
from agentmem.store.store import Store
from agentmem.store.write.validation import check_no_secret

# Takes a label, and gives a context in which a function reports how many of how many are done.
ProgressBar = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]


class SemanticStatus(NamedTuple):
    """The state of recall by meaning."""

    enabled: bool
    model: str
    indexed: int = 0  # memories in this project's vector index, set by `enable_semantic`
    problem: AgentmemError | None = None  # why the model does not load


def change_setting(host: Host, setting: Setting[Any], text: str) -> None:
    """Save a value as a person typed it. A secret is refused."""
    check_no_secret("value", text)
    value: object
    if isinstance(setting, ProjectList):
        value = with_absolute_folders(host, parse_list(text))
    else:
        value = parse_value(setting, text)
    save_settings(host, {setting: value})
    if setting is SOURCES_ENABLED:  # typing a source's name is a yes to it
        named = SOURCES_ENABLED.check(value)
        for name in consent.PRIVATE_SOURCES:
            consent.record(host, [name], agreed=name in named)


def semantic_status(host: Host) -> SemanticStatus:
    """Say whether recall by meaning is on, and whether its model loads. Nothing is downloaded."""
    settings = load_settings(host)
    status = SemanticStatus(settings.get(SEMANTIC_ENABLED), settings.get(SEMANTIC_MODEL))
    if status.enabled:
        try:
            embedding_model.load(host, status.model)
        except AgentmemError as error:
            return status._replace(problem=error)
    return status


def enable_semantic(
    host: Host,
    model: str | None = None,
    *,
    show_download: bool = False,
    progress_bar: ProgressBar = lambda label: nullcontext(lambda done, total: None),
) -> SemanticStatus:
    """Fetch the model and index this project. The settings change only once that has worked."""
    embedding_model.require_extra()
    name = load_settings(host).get(SEMANTIC_MODEL) if model is None else _as_setting(host, model)
    loaded = _load_or_download(host, name, show_progress=show_download)
    from agentmem.store.search.similarity import VectorIndex  # needs the extra

    with Store(host) as store, progress_bar("Indexing memories") as progress:
        rows = VectorIndex.of(store.index, host, loaded, progress=progress).rows
    if model is not None:
        save_settings(host, {SEMANTIC_MODEL: name})
    save_settings(host, {SEMANTIC_ENABLED: True})
    return SemanticStatus(True, name, indexed=len(set(rows.tolist())))


def disable_semantic(host: Host) -> None:
    save_settings(host, {SEMANTIC_ENABLED: False})


def _as_setting(host: Host, model: str) -> str:
    """Make a folder's path absolute, so that it means the same wherever a hook runs."""
    is_path = model.startswith((".", "~")) or (model and host.resolve(model).is_dir())
    return str(host.resolve(model)) if is_path else model


def _load_or_download(
    host: Host, name: str, *, show_progress: bool
) -> embedding_model.EmbeddingModel:
    try:
        return embedding_model.load(host, name)
    except AgentmemError:
        if model_files.is_folder(name):
            raise
    load_settings(host).refuse_if_invalid()
    model_files.download(host, name, show_progress=show_progress)
    return embedding_model.load(host, name)
