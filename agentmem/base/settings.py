"""The settings, and reading them. `settings_writer.py` changes the file."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar, cast

from agentmem.base.errors import AgentmemError, Invalid, Refused, did_you_mean
from agentmem.base.files import read_limited
from agentmem.base.host import Host
from agentmem.base.limits import CONFIG_FILE, MIB
from agentmem.base.text import decode, encoding_problem, one_line

T = TypeVar("T")

SETTINGS: dict[str, "Setting[Any]"] = {}

_UNTIL_CORRECTED = "Until that is corrected, nothing is captured, sent, synced or cleaned up."


class Setting(Generic[T]):
    """One key of the settings file. Its default also gives its type."""

    def __init__(self, key: str, default: T, about: str, choices: tuple[str, ...] = ()) -> None:
        self.key = key
        self.default = default
        self.about = about
        self.choices = choices
        SETTINGS[key] = self

    # Checked by hand: every hook reads the settings, and jsonschema takes 140 ms to import.
    def check(self, value: object) -> T:
        """Return `value` if this setting can take it, and otherwise raise Invalid."""
        if isinstance(self.default, tuple):
            if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
                if self.choices and (unknown := [x for x in value if x not in self.choices]):
                    raise Invalid(f"{self.key} must be {self.expected}, not {unknown[0]!r}")
                return cast(T, tuple(value))
        elif type(value) is type(self.default):
            negative = isinstance(value, int) and value < 0
            if not negative and (not self.choices or value in self.choices):
                return value
        raise Invalid(f"{self.key} must be {self.expected}, not {value!r}")

    @property
    def expected(self) -> str:
        if self.choices:
            how_many = "any" if isinstance(self.default, tuple) else "one"
            return f"{how_many} of {', '.join(self.choices)}"
        kinds = {bool: "true or false", int: "a whole number, 0 or more", str: "text"}
        return kinds.get(type(self.default), "a list of texts")


class ProjectList(Setting[tuple[str, ...]]):
    """A setting that lists projects by name, remote or folder."""

    def check(self, value: object) -> tuple[str, ...]:
        items = super().check(value)
        for item in items:
            if item.strip().replace("\\", "/").partition("/")[0] in (".", ".."):
                cause = f"{self.key} has the relative folder {item!r}"
                raise Invalid(cause, "Write its full path, or start it with ~.")
        return items


_NO_ITEMS: tuple[str, ...] = ()

RECALL_LIMIT = Setting("recall.limit", 3, "Memories that a prompt can recall; 0 turns recall off")
NOTICES = Setting("notices", True, "Show you one line when a hook recalls memories")
SEARCH_PROJECTS = Setting(
    "search.projects",
    _NO_ITEMS,
    "Projects that --all-projects may search: names, ids or globs such as `*`",
)
SOURCE_NAMES = RULES, ADR, CLAUDE_MEMORY = ("rules", "adr", "claude-memory")
SOURCES_ENABLED = Setting(
    "sources.enabled", _NO_ITEMS, "What is read in place; see `agentmem sources`", SOURCE_NAMES
)
SEMANTIC_ENABLED = Setting("semantic.enabled", False, "Recall by meaning; see `agentmem semantic`")
SEMANTIC_MODEL = Setting(
    "semantic.model", "Xenova/all-MiniLM-L6-v2", "Embedding model: a Hugging Face name or a folder"
)
CAPTURE_ENABLED = Setting("capture.enabled", True, "Save what a session learned when it ends")
CAPTURE_EXCLUDE = ProjectList(
    "capture.exclude", _NO_ITEMS, "Projects that are never captured: names, folders or globs"
)
CAPTURE_DAILY_LIMIT = Setting(
    "capture.daily_limit", 20, "Model runs a day; 0 keeps only the capture that needs no model"
)
CAPTURE_DEBOUNCE = Setting(
    "capture.debounce_seconds", 600, "Least time between captures started by the end of a turn"
)
SYNC_EXCLUDE = ProjectList(
    "sync.exclude", _NO_ITEMS, "Projects that are never synced: names, folders or globs"
)
MODEL_BACKEND = Setting(
    "model.backend",
    "agent",
    "Language model: the session's own agent, an API, or none",
    choices=("agent", "anthropic", "openai", "none"),
)
MODEL_AGENT = Setting("model.agent", "", "Agent to run as the model; empty means the session's own")
MODEL_NAME = Setting("model.name", "", "Model to ask for; empty means the back end's default")
MODEL_URL = Setting("model.url", "", "Base URL of the API, such as Ollama's")
MODEL_KEY_VARIABLE = Setting(
    "model.key_variable", "", "Environment variable that holds the API key, if not the usual one"
)
MODEL_TIMEOUT = Setting("model.timeout_seconds", 120, "Time that one model run may take")
CODE_EXCLUDE = Setting("code.exclude", _NO_ITEMS, "Paths left out of the index, as in .gitignore")
CODE_MAX_FILE_BYTES = Setting("code.max_file_bytes", MIB, "Larger source files are not indexed")
CODE_BUDGET = Setting("code.budget", 6000, "Tokens in one code context answer")
CODE_FILE_BUDGET = Setting("code.file_budget", 800, "Tokens that one file may take of that")
CODE_NARROW = Setting("code.narrow", False, "Let the language model drop irrelevant symbols")


class Settings(NamedTuple):
    """The values that the file sets (`chosen`), and what was wrong with it."""

    chosen: Mapping[str, object]
    warnings: tuple[str, ...] = ()
    # Why the file may say something that was not understood. Any mistake could be in a line that
    # was meant to turn something off, so whatever sends, syncs or deletes asks this first.
    error: str = ""

    def get(self, setting: Setting[T]) -> T:
        return cast(T, self.chosen.get(setting.key, setting.default))

    def allow(self, setting: Setting[bool]) -> bool:
        """Whether a switch that sends, syncs or deletes is on, in a file with no error."""
        return self.get(setting) and not self.error

    def refuse_if_invalid(self, kind: type[AgentmemError] = Refused) -> None:
        """Raise that kind of error if nothing may be sent, synced or deleted."""
        if self.error:
            raise kind(f"the settings are in doubt: {self.error}", code="settings_in_doubt")


def settings_path(host: Host) -> Path:
    return host.config_dir / "config.toml"


def setting_named(key: str) -> Setting[Any]:
    if key not in SETTINGS:
        hint = did_you_mean(key, SETTINGS) or "`agentmem config` lists the settings."
        raise Invalid(f"there is no setting {key}", hint)
    return SETTINGS[key]


def load_settings(host: Host) -> Settings:
    """Read the settings file. Never fails: a bad value gives its default, a warning and `error`."""
    path = settings_path(host)
    try:
        data = read_limited(path, CONFIG_FILE)
        text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
        pairs = list(flatten(_parse(text)))
    except (FileNotFoundError, NotADirectoryError):
        if is_broken_link(path):
            return _with_error(host, {}, ["its symlink leads nowhere."])
        return Settings({})
    except (OSError, ValueError, RecursionError, AgentmemError) as error:
        return _with_error(host, {}, [f"{error}. Using the default settings."])

    chosen, problems = {}, []
    for key, value in pairs:
        try:
            chosen[key] = setting_named(key).check(value)
        except Invalid as error:
            problems.append(f"{error.cause}. {error.hint}".rstrip())
    if assumed := encoding_problem(data):
        if not problems and repr(chosen).isascii():  # only comments can have been misread
            return Settings(chosen, (f"{host.display(path)}: {assumed}",))
        problems.append(assumed)
    return _with_error(host, chosen, problems) if problems else Settings(chosen)


def is_broken_link(path: Path) -> bool:
    """Whether a file or its folder links to nothing, as when dotfiles have moved."""
    return any(os.path.islink(each) and not os.path.exists(each) for each in (path, path.parent))


def _with_error(host: Host, chosen: Mapping[str, object], problems: list[str]) -> Settings:
    *others, last = (f"{host.display(settings_path(host))}: {each}" for each in problems)
    error = f"{one_line(last, 400)} {_UNTIL_CORRECTED}"
    return Settings(chosen, (*others, error), error)


def _parse(text: str) -> dict[str, Any]:
    import tomllib  # slow to import, and there may be no file  # noqa: PLC0415

    return tomllib.loads(text)


def flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Yield each value of nested tables with its dotted key."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
