"""Find and redact credentials, so that none is saved or sent to a model.

detect-secrets and its like flag every commit hash and UUID, which memories are full of.
Every pattern here is bounded, so the time taken is linear in the text.
"""

import re
from collections.abc import Iterator

from agentmem.base.errors import AgentmemError, explain

# The patterns are compiled on first use: that takes longer than importing the rest of agentmem.
_START = r"(?<![A-Za-z0-9])"
_TOKENS = {
    "an Anthropic key": r"sk-ant-[\w-]{20,400}",
    "an API key": r"sk-(?:proj-|svcacct-|admin-|or-v1-)[\w-]{20,400}|sk-[A-Za-z0-9]{20,400}"
    r"|(?:gsk_|xai-|pplx-|r8_|lin_api_|dop_v1_|shp(?:at|ss|ca)_|ntn_)[A-Za-z0-9]{30,200}",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{20,255}|github_pat_\w{22,255}",
    "a GitLab token": r"gl(?:pat|dt|rt|ptt)-[\w-]{20,200}",
    "an AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    "a Google key": r"AIza[\w-]{30,100}|ya29\.[\w-]{30,400}|GOCSPX-[\w-]{20,100}",
    "a Slack token": r"x(?:ox[abeprs]|app)-[A-Za-z0-9-]{10,255}"
    r"|hooks\.slack\.com/services/T\w{6,20}/B\w{6,20}/\w{16,60}",
    "a Stripe key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,255}|whsec_[A-Za-z0-9+/=]{24,100}",
    "a package registry token": r"npm_[A-Za-z0-9]{30,100}|pypi-AgE[\w-]{40,1000}"
    r"|hf_[A-Za-z0-9]{30,100}|dckr_pat_[\w-]{20,100}",
    "a SendGrid key": r"SG\.[\w-]{16,64}\.[\w-]{16,100}",
    "a Vault token": r"hv[sb]\.[\w-]{24,400}",
    "a JSON web token": r"eyJ[\w-]{8,1000}\.eyJ[\w-]{8,8000}\.[\w-]{8,2000}",
}
_TOKEN = _START + "(?:" + "|".join(f"({pattern})" for pattern in _TOKENS.values()) + ")"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?P<body>[\w+/=:,.\s\\]*(?:-(?!----)[\w+/=:,.\s\\]*)*)"
    r"(?:-----END [A-Z0-9 ]{1,50}-----)?"
)
_URL_PASSWORD = (
    r"(?:://[^\s:/@]{0,200}:|curl [^\n|;]{0,200}?(?:-u|--user) [\"']?[^\s:]{1,100}:)"
    r"(?P<value>(?:(?!\d{1,5}[/?#])[^\s/]{1,200}(?=@[\w\[])|[^\s/@\"']{1,200}(?=[\s\"']|$)))"
)
_BEARER = (
    r"(?:(?i:\bbearer |authorization: {0,3}(?:basic|token) )|https?://(?=[\w-]{20,200}@))"
    r"(?P<value>[\w+/=.~-]{16,})"
)
_ASSIGNMENT = (
    r"(?P<option>--(?:[a-z]{1,20}-)?)?"
    r"(?:(?P<password>(?i:pass(?:word|wd|phrase))|_PASS|_PWD|Pwd)|(?P<any_key>_KEY)"
    r"|(?i:secret|token|credentials?|[_.]pass|_pwd"
    r"|(?:api|access|secret|private|account|signing|encryption)[ _-]?key))"
    r"(?P<suffix>(?:_[A-Z0-9]{1,20}){1,3})?[\"'`*]{0,2}"
    r"(?P<sign>[ \t]{0,9}(?:=>|:=|=|:)(?:\*\*)?[ \t]{0,9}"
    r"|(?: for [\w -]{1,30}?)? is |(?(option) |(?!)))"
    r"""(?:(?P<quote>["'`])(?P<quoted>[^\s"'`]{1,400})|(?P<bare>[^\s"'`,;]{1,400}))"""
)
_PLACEHOLDER = (
    r"(?i)^(?:\$\w+$|\$[{(]|%\w+%|%[s(]|[<{\[(])|\*{3}|x{4}|\.{3}|…|(?<![a-z])(?:your|my)[_-]"
    r"|example|placeholder|redacted|change[_-]?me|dummy|^(?:pass(?:word|wd)?|pwd?|secret|token)$"
    r"|^(?:required|optional|string|hashed|enabled|disabled|undefined)$"
)
# Code or a path, where a value would be: os.environ["X"], settings.token, ~/.netrc.
_REFERENCE = (
    r"[A-Za-z_.]+[(\[].*|[a-z_]+(?:\.[A-Za-z_]\w*)+\W*|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\W*"
    r"|(?:[~.]{0,2}/|\w+://|arn:)[\w./:-]+|[a-z][a-z\d_-]{0,15}(?:/[a-z][a-z\d_.-]{0,15})+"
)
# Words joined into a name or a phrase: dbPassword, OAuth2PasswordBearer, base64-encoded, AES-256.
_WORDS = (
    r"(?:[a-z]{2,}|[A-Z]{1,2}[a-z]{2,}\d?)(?:[A-Z][a-z]{2,})+"
    r"|(?:(?:[A-Z]?[a-z]+|[A-Z]+)\d{0,3}|\d{1,3})(?:[_-](?:[A-Z]?[a-z]+\d?|[A-Z]+|\d{1,3}))+"
    r"|(?i:argon|sha|base|pbkdf|utf|aes|rsa)\d\w{0,4}"
)


def find_secret(text: str) -> str | None:
    """Name the kind of secret in `text`, such as "a GitHub token", but never the secret."""
    return next((kind for kind, _, _ in _secrets(text)), None)


def redact(text: str) -> str:
    """Replace each secret in `text` with `[redacted]`."""
    parts, done = [], 0
    for _, start, end in sorted(_secrets(text), key=lambda found: found[1]):
        if start >= done:
            parts += [text[done:start], "[redacted]"]
        done = max(done, end)
    return "".join(parts) + text[done:]


def explain_safely(error: Exception) -> AgentmemError:
    """Like `explain`, but redacted: an error may quote a bad value that is a secret."""
    explained = explain(error)
    return AgentmemError(redact(explained.cause), redact(explained.hint), code=explained.code)


def _secrets(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield the kind, start and end of each secret."""
    yield from _secrets_by_format(text)
    yield from _secrets_by_context(text)


def _secrets_by_format(text: str) -> Iterator[tuple[str, int, int]]:
    kinds = list(_TOKENS)
    for found in re.finditer(_TOKEN, text):
        if not re.search(r"(?i)x{8}|your[_-]|[_-]here$|placeholder", found[0]):
            yield kinds[(found.lastindex or 1) - 1], *found.span()
    for found in re.finditer(_PRIVATE_KEY, text):
        # A sentence may mention the BEGIN line with no key after it.
        has_key = re.search(r"^\r?(?:\n|\\n)[\w+/=]{4}|[\w+/=]{20}", found["body"])
        if has_key or "END" in found[0] or (not found["body"].strip() and found.end() == len(text)):
            yield "a private key", *found.span()


def _secrets_by_context(text: str) -> Iterator[tuple[str, int, int]]:
    for found in re.finditer(_URL_PASSWORD, text):
        is_password = found[0].startswith("curl") or text.startswith("@", found.end())
        if is_password and not _is_placeholder(found["value"]):
            yield "a password in a URL", *found.span("value")
    for found in re.finditer(_BEARER, text):
        if _looks_random(found["value"]) and not _is_placeholder(found["value"]):
            yield "an access token", *found.span("value")
    for found in re.finditer(_ASSIGNMENT, text):
        if _assigns_secret(found):
            yield (
                "a password or key in an assignment",
                *found.span("quoted" if found["quote"] else "bare"),
            )


def _assigns_secret(found: re.Match[str]) -> bool:
    value = (found["quoted"] or found["bare"]).rstrip(".)")
    is_metadata = re.search(
        r"_(?:ID|NAME|FILE|PATH|URL|HASH|ALGO\w*|TYPE|SHA\d*)$", found["suffix"] or ""
    )
    if len(value) < 6 or is_metadata or _is_placeholder(value):
        return False
    if not found["password"]:
        return len(value) >= (20 if found["any_key"] else 12) and _looks_random(value)
    # A password may be an ordinary word, so judge by the syntax around it.
    in_quotes = found["quote"] in ('"', "'") and " is " not in found["sign"]
    is_shell_variable = found["sign"] == "=" and found["password"].isupper()
    if (
        in_quotes
        or is_shell_variable
        or (found["sign"] == "=" and value.isalpha() and value.islower())
    ):
        return True
    return _looks_random(value)


def _is_placeholder(value: str) -> bool:
    return bool(re.search(_PLACEHOLDER, value) or re.fullmatch(_REFERENCE, value))


def _looks_random(value: str) -> bool:
    """Whether `value` mixes letters and digits, or changes case too often to be a name."""
    if re.fullmatch(_WORDS, value):
        return False
    mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return bool(mixed) or len(re.findall("[a-z][A-Z]", value)) * 5 > len(value)
