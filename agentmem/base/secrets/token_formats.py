"""Find the secrets that their format gives away: providers' tokens, and private keys.

The prefixes were checked against the rules of gitleaks.
"""

import re
from collections.abc import Iterator

from agentmem.base.secrets.values import Secret, looks_random, matches

# Not inside a word, unless what looks like its start is an escape such as `\n`.
_START = r"(?<!(?<!\\)[A-Za-z0-9])"
# Formats that nothing else has.
_TOKENS = {
    "an Anthropic key": r"sk-ant-[\w-]{20,400}",
    "an API key": r"sk-(?:proj-|svcacct-|admin-|or-v1-)[\w-]{20,400}|sk-[A-Za-z0-9]{20,400}",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{20,255}|github_pat_\w{22,255}",
    "a GitLab token": r"gl(?:pat|dt|rt|ptt|cbt|ffct|ft|imt|agent|oas|soat)-[\w.-]{19,300}\w",
    "an AWS access key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])"
    r"|(?:ABSK|bedrock-api-key-)[\w+/=]{40,4000}",
    "a Google key": r"AIza[\w-]{30,100}|ya29\.[\w.-]{29,400}\w|GOCSPX-[\w-]{20,100}"
    r"|1//0[\w-]{40,200}",
    "an Azure secret": r"[\w~.]{3,4}\dQ~[\w~.-]{31,34}",
    "a Slack token": r"x(?:ox[abeoprscd]|app)-[A-Za-z0-9-]{10,255}",
    "a webhook's secret URL": r"hooks\.slack\.com/(?:services|workflows|triggers)/T[\w/]{30,90}"
    r"|discord(?:app)?\.com/api/webhooks/\d{15,22}/[\w-]{40,100}"
    r"|webhook\.office\.com/webhookb2/[\w@/-]{80,300}",
    "a Stripe key": r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,255}|whsec_[A-Za-z0-9+/=]{24,100}",
    "a package registry token": r"npm_[A-Za-z0-9]{30,100}|pypi-AgE[\w-]{40,1000}"
    r"|hf_[A-Za-z0-9]{30,100}|dckr_[op]at_[\w-]{20,100}",
    "a SendGrid key": r"SG\.[\w-]{16,64}\.[\w-]{16,100}",
    "a Vault token": r"hv[sbr]\.[\w-]{24,400}",
    "a Terraform token": r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,100}",
    "an age key": r"AGE-SECRET-KEY-(?:PQ-)?1[A-Z0-9]{50,100}",
    "a 1Password key": r"A3-[A-Z0-9]{6}-[A-Z0-9-]{11,12}(?:-[A-Z0-9]{5}){3}",
    "a bot token": r"(?:bot)?\d{8,10}:AA[\w-]{30,40}",
    "a password's hash": r"\$(?:2[aby]\$\d\d\$[\w./]{53}"
    r"|(?:[156y]|apr1|argon2i?d?)\$[\w./$=,+]{30,300})",
    "a Twilio key": r"SK[0-9a-f]{32}(?![A-Za-z0-9])",
    "a Mailchimp key": r"[0-9a-f]{32}-us\d{1,2}\b",
    "an Airtable token": r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}",
    "a JSON web token": r"eyJ[\w-]{8,1000}\.eyJ[\w-]{8,8000}\.[\w-]{8,2000}",
}
# Prefixes that a name could have too, so what follows must look random.
_PREFIXES = {
    "a Supabase key": r"sbp_|sb_secret_",
    "a Tailscale key": r"tskey-",
    "a Sentry token": r"sntry[suai]_",
    "a Grafana token": r"glc_|glsa_|eyJrIjoi",
    "a Discord token": r"[MNO](?=[\w-]{23,25}\.[\w-]{6}\.[\w-]{27})",
    "a Doppler token": r"dp\.(?:pt|st|sa|ct|scim|audit)\.",
    "a Fly.io token": r"fo1_|fm[12][ar]?_",
    "a 1Password token": r"ops_eyJ",
    "an Atlassian token": r"AT[AC]TT3|ATBB",
    "a PlanetScale secret": r"pscale_(?:tkn|oauth|pw)_",
    "a Shopify token": r"shp(?:at|ss|ca|pa)_",
    "a Square or Facebook token": r"sq0(?:atp|csp)-|EAA[A-Z]",
    "a registry's token": r"rubygems_|CLOJARS_|AKCp|cmVmd|api_org_|oy2(?=[a-z0-9]{43})",
    "a cloud provider's token": r"do[opr]_v1_|dapi(?=[0-9a-f]{32})|LTAI|HRKU-|sha256~|dt0c01\."
    r"|v1\.0-(?=[0-9a-f]{24}-)|tk-us-|pul-|nf[pcoub]_|rnd_|vc[piark]_|napi_|cfut_|cfat_",
    "an API key": r"sk[_-]|gsk_|xai-|pplx-|r8_|lin_api_|ntn_|secret_|PMAK-|pnu_|rdme_|xkeysib-"
    r"|sgp_|shippo_(?:live|test)_|duffel_(?:live|test)_|EZ[AT]K|FLWSECK|fio-u-|ico-|p8e-|NRAK-"
    r"|sm_[aps]at_|GR1348941|lsv2_|pcsk_|tvly-|nvapi-|fig[dur]_|phx_|sq[uap]_|bkua_|CCIPAT_"
    r"|CFPAT-|tfp_"
    r"|4b1d(?=[0-9a-f]{0,37}[g-zA-Z])|s-s4t2(?:ud|af)-|_gitlab_session=|da2-"
    r"|pat-(?:na|eu)\d-|key-(?=[0-9a-f]{32})|API-(?=[A-Z0-9]{26})|[ps]at\.(?=[\w-]{22}\.)",
}
_AFTER_PREFIX = r"[\w+/=.-]{15,2000}[\w=]"
_ANY_TOKEN = _START + "(?:" + "|".join(f"({each})" for each in _TOKENS.values()) + ")"
_ANY_PREFIX = _START + "(?:" + "|".join(f"({each})" for each in _PREFIXES.values()) + ")"
# No token is shorter, or holds white space.
# A text's shape has an `x` for each character that is no space. A run of those is a literal, which
# is found several times quicker than a run of `\S`.
_SHAPE = bytes(byte if chr(byte).isspace() else ord("x") for byte in range(256))
_LONG_WORD = b"x" * 15 + b"+"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?P<body>[\w+/=:,.\s\\]*(?:-(?!----)[\w+/=:,.\s\\]*)*)"
    r"(?:-----END [A-Z0-9 ]{1,50}-----)?"
)
_ELIDED = r"(?i)x{8}|0{20}|your[_-]|[_-]here$|placeholder|example$|\.{3}"


def find_known_formats(text: str) -> Iterator[Secret]:
    """Yield each token or key in a known format."""
    words = _long_words(text)
    for found in _in_spans(_ANY_TOKEN, text, words):
        if not re.search(_ELIDED, found[0]):
            yield Secret(list(_TOKENS)[(found.lastindex or 1) - 1], *found.span())
    for found in _in_spans(_ANY_PREFIX + _AFTER_PREFIX, text, words):
        prefix = found.lastindex or 1
        if looks_random(text[found.end(prefix) : found.end()]) and not re.search(_ELIDED, found[0]):
            yield Secret(list(_PREFIXES)[prefix - 1], *found.span())
    yield from find_private_keys(text)


def _long_words(text: str) -> list[tuple[int, int]]:
    """Return the spans in which a token has room. Searching only those is much quicker."""
    shape = text.encode("ascii", "replace").translate(_SHAPE)
    return [word.span() for word in re.finditer(_LONG_WORD, shape)]


def _in_spans(pattern: str, text: str, spans: list[tuple[int, int]]) -> Iterator[re.Match[str]]:
    for span in spans:
        yield from re.compile(pattern).finditer(text, *span)


def find_private_keys(text: str) -> Iterator[Secret]:
    for found in matches(_PRIVATE_KEY, text, "private key"):
        # A sentence may mention the BEGIN line with no key after it.
        has_key = re.search(r"^\r?(?:\n|\\n)[\w+/=]{4}|[\w+/=]{20}", found["body"])
        is_cut_off = not found["body"].strip() and found.end() == len(text)
        is_elided = not re.search(r"[A-Za-z0-9]{4}", found["body"])
        if has_key or is_cut_off or ("END" in found[0] and not is_elided):
            yield Secret("a private key", *found.span())
