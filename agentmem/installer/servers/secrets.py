"""Find the literal secrets in a server's values.

This suspects far more than `base.secrets`, which reads prose: a value in a server entry that
has a secret's name or looks random usually is one.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from agentmem.adapters.servers.definition import ServerDefinition, Slot
from agentmem.adapters.servers.values import Placeholder, Template, TemplatePart, Variable, template
from agentmem.base.secrets import redact

# Stands in a template for a secret that was taken out.
HIDDEN = Placeholder("…")

_REDACTED = "[redacted]"  # as `redact` writes it
_REFERENCE = r"\$\{\ue000(\d{1,6})\}"  # stands for a part that is not text, by its position
_SECRET_WORD = (
    r"token|secret|passw|passphrase|credential|cookie|authorization|bearer|signature|webhook"
    r"|(?:api|access|private|auth|license)key"
    r"|(?:^|_)(?:keys?|pass|pwd|pw|pin|pat|auth|creds?|dsn|sig|jwt|session)(?:_|$)"
)
_ABOUT_A_SECRET = (
    r"^no_|_(?:file|path|dir|url|uri|endpoint|host|port|type|mode|method|name|user|username"
    r"|env|var|ttl|timeout|limit|scopes?)$|(?:max|num)_.*tokens"
)
_NOT_A_SECRET = (
    r"(?i:true|false|yes|no|on|off|none|null|[01]|oauth2?|basic|bearer)"
    r"|\$[A-Z_]+|\$?\{(?:\w+:)?\w+\}|%\w+%|(?:~|\.{1,2}|[A-Za-z]:)[\\/].*|/(?:[\w .-]+/)+[a-z_.-]+"
)
_SCHEME = r"(?i:bearer|basic|token|bot|api-?key) +"
# The value is in a lookahead, so that a name inside it is found too.
_NAMED_VALUE = (
    r"(?<![\w./@-])(?P<name>[\w.-]{1,80})[\"']?(?P<sign> ?[=:] ?| )"
    rf"""(?=(?:{_SCHEME})?(?P<value>"[^"]{{1,4096}}"|'[^']{{1,4096}}'|[^\s"'&;]{{1,4096}}))"""
)
_URL_LOGIN = r"://(?:[^\s:/@]{0,200}:(?!\d{1,5}/)([^\s]{1,400})|(?<=[ps]://)([^\s:/@]{12,400}))@"
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_PATH = r"(?:--?[\w-]+=)?(?:~|\.{1,2}|[A-Za-z]:)?[\\/][^\s?=]*(?: [^\s?=-]+)*"


class SecretFinder:
    """Takes secrets out of values. It also knows those that the environment holds."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        # The variable of each secret. A shell may have put its value where `${…}` was meant.
        self.known = {
            value: name
            for name, value in environment.items()
            if len(value) >= 8 and is_secret_name(name) and _may_be_secret(value)
            if not value.startswith("/") and "SESSION" not in name and name != "PWD"
            if not (value.isalpha() and value.islower())  # `postgres` is in package names too
        }

    def without_secrets(self, server: ServerDefinition) -> ServerDefinition:
        """Return the server with HIDDEN in place of each secret."""
        return server.map(lambda slot, value: self.hide(value, _label(server, slot)))

    def slots(self, server: ServerDefinition) -> list[Slot]:
        """Return where the server holds a literal secret."""
        values = server.values()
        return [slot for slot, value in values if self.hide(value, _label(server, slot)) != value]

    def is_in(self, data: object, label: str) -> bool:
        """Return whether a value of any shape holds a secret."""
        if isinstance(data, dict):
            return any(self.is_in(item, key) for key, item in data.items())
        if isinstance(data, list):
            return any(self.is_in(item, "") for item in data)
        return isinstance(data, str) and HIDDEN in self.hide((data,), label)

    def hide(self, value: Template, label: str = "") -> Template:
        """Replace each secret with HIDDEN. `label` is the value's name, or the flag before it."""
        flat = "".join(p if isinstance(p, str) else f"${{\ue000{n}}}" for n, p in enumerate(value))
        for secret in sorted(self.known, key=len, reverse=True):
            flat = flat.replace(secret, _REDACTED)
        parts: list[TemplatePart] = []
        for index, piece in enumerate(re.split(_REFERENCE, _redact_value(flat, label))):
            if index % 2:
                parts.append(self._hide_default(value[int(piece) % len(value)], label))
            else:
                first, *rest = piece.split(_REDACTED)
                parts += [first, *(part for text in rest for part in (HIDDEN, text))]
        return template(parts)

    def variable_for(self, name: str, server: ServerDefinition, slot: Slot) -> str:
        """Suggest the variable that should hold the secret in this slot of the named server."""
        text = "".join(part for part in dict(server.values())[slot] if isinstance(part, str))
        if held := next((self.known[secret] for secret in self.known if secret in text), None):
            return held
        label = _label(server, slot).removeprefix("X-")
        is_telling = is_secret_name(label) and label.lower() != "authorization"
        suffix = label if is_telling else f"SECRET_{slot.key}" if slot[0] == "command" else "TOKEN"
        return variable_name(label if slot.field == "env" else f"{name} {suffix}")

    def _hide_default(self, part: TemplatePart, label: str) -> TemplatePart:
        if not (isinstance(part, Variable) and part.default):
            return part
        default = (part.default,)
        is_secret = any(self.hide(default, name) != default for name in (label, part.name))
        return part._replace(default=HIDDEN.text) if is_secret else part


@lru_cache(maxsize=1024)
def is_secret_name(name: str) -> bool:
    """Return whether a variable, header, flag or parameter of this name would hold a secret."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).strip("_").lower()
    return bool(re.search(_SECRET_WORD, words)) and not re.search(_ABOUT_A_SECRET, words)


def variable_name(text: str) -> str:
    """Make the name of an environment variable from the words of a text."""
    return re.sub(r"^(?=\d|$)", "MCP_", "_".join(re.findall(r"[A-Za-z0-9]+", text)).upper())


def flag_of(word: Template) -> str:
    """Return the word if it is a flag that leaves its value to the next word, or else ""."""
    is_flag = len(word) == 1 and isinstance(word[0], str) and re.fullmatch(r"--?[\w.-]+", word[0])
    return str(word[0]) if is_flag else ""


def _label(server: ServerDefinition, slot: Slot) -> str:
    if isinstance(slot.key, str):
        return slot.key
    return flag_of(server.command[slot.key - 1]) if slot.key else ""


@lru_cache(maxsize=4096)  # most servers stand in several agents
def _redact_value(text: str, label: str) -> str:
    if label.startswith("-") and text.startswith("--"):  # the flag before it took no value
        label = ""
    is_credential = is_secret_name(label) or re.fullmatch(r"(?:Bearer|Basic) \S+", text)
    spans = list(_named_spans(text, 0) if is_credential else ())
    if login := label in ("-u", "--user") and re.fullmatch(r"[^:]+:(?!\d+$)(.+)", text):
        spans += _named_spans(login[1], login.start(1))
    spans += _assigned_spans(text)
    for found in re.finditer(_URL_LOGIN, text) if "@" in text else ():
        spans += _named_spans(found[found.lastindex or 1], found.start(found.lastindex or 1))
    if len(text) >= 16 and not re.fullmatch(_PATH, text) and not re.search(r"(?i)[_-]id$", label):
        spans += _random_spans(text)

    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        pieces += [text[done:start], _REDACTED] if start > done or not pieces else []
        done = max(done, end)
    rest = "".join(pieces) + text[done:]
    return redact(rest) if re.search(r"[\w+/-]{20}|BEGIN |curl ", rest) else rest


def _may_be_secret(text: str) -> bool:
    return bool(text.strip()) and not re.fullmatch(_NOT_A_SECRET, text)


def _named_spans(text: str, offset: int) -> Iterator[tuple[int, int]]:
    """Yield the secret parts of a value that has a secret's name."""
    start = scheme.end() if (scheme := re.match(_SCHEME, text)) else 0
    if not re.search(_REFERENCE, text):
        yield from [(offset + start, offset + len(text))] * _may_be_secret(text[start:])
    elif not re.fullmatch(_REFERENCE + _PATH, text):
        # Around a reference, text is mostly a scheme or a name, as in `session=${ID}`.
        blanked = re.sub(rf"{_REFERENCE}|[\w-]{{1,80}}[= ]", lambda m: " " * len(m[0]), text)
        for word in re.finditer(r"[^\s:;,]{4,}", blanked):
            yield offset + word.start(), offset + word.end()


def _assigned_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the secrets of `NAME=value`, `Name: value` and `--name value` inside a text."""
    whole = re.fullmatch(r"(?s)(-[\w.-]+)=(.+)|([\w.-]+)(?:=|: )([^=\"'][^=]*)", text)
    if whole and is_secret_name(whole[1] or whole[3]):  # the value may hold any character
        yield from _named_spans(whole[2] or whole[4], whole.start(2 if whole[1] else 4))
    for found in re.finditer(_NAMED_VALUE, text):
        name, sign, value = found["name"], found["sign"], found["value"]
        is_image = sign == ":" and re.match(r"(?!x-|authorization)[a-z\d_.-]+:", found[0])
        is_prose = sign == " " and (not name.startswith("-") or value.startswith("--"))
        if is_secret_name(name) and not (is_image or is_prose):
            quoted = value[0] in "\"'"
            yield from _named_spans(value[1:-1] if quoted else value, found.start("value") + quoted)


def _random_spans(text: str) -> Iterator[tuple[int, int]]:
    for found in re.finditer(r"[\w+-]{16,}=*", text):
        is_revision = text.endswith(("sha256:", "#", "@"), 0, found.start())
        if not is_revision and _looks_random(found[0]):
            yield found.span()


def _looks_random(word: str) -> bool:
    """Return whether a word is a UUID, or changes between digits and cases as names do not."""
    longest = max(re.findall(r"[A-Za-z0-9]+", word), key=len, default="")
    switches = len(re.findall(r"(?=[A-Za-z]\d|\d[A-Za-z])", longest))
    humps = len(re.findall(r"[a-z][A-Z]", longest))
    is_mixed = len(longest) >= 12 and (switches >= 3 or (switches + humps) * 4 >= len(longest))
    return is_mixed or re.search(_UUID, word) is not None
