"""Each shell's completion script. It asks agentmem for candidates, so it needs no updates."""

import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from agentmem.base.host import Host
from agentmem.cli.completion.candidates import Offer, offer

# The reply's first line is `words`, `files` or `folders`, and each other line is a candidate.
# No script passes a line through eval or `compgen -W`, which would run what is in it.
_BASH = r"""_agentmem() {
    local kind line
    COMPREPLY=()
    {
        read -r kind
        while IFS= read -r line; do COMPREPLY+=("${line%$'\r'}"); done
    } < <(printf '%s\0' "${COMP_WORDS[@]:0:COMP_CWORD}" "${COMP_WORDS[COMP_CWORD]}" |
        command agentmem completion bash --candidates 2>/dev/null)
    case $kind in
        words*) compopt +o default 2>/dev/null ;;
        folders*) compopt +o default -o dirnames 2>/dev/null ;;
    esac
    return 0
}
complete -o default -F _agentmem agentmem"""

_ZSH = r"""#compdef agentmem
_agentmem() {
    local -a lines found
    lines=("${(@f)$(printf '%s\0' "${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}" |
        command agentmem completion zsh --candidates 2>/dev/null)}")
    found=("${(@)lines[2,-1]}")
    case $lines[1] in
        files) compset -P '--*='; _files ;;
        folders) compset -P '--*='; _files -/ ;;
        *) _describe agentmem found ;;
    esac
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _agentmem "$@"
else
    compdef _agentmem agentmem
fi"""

_FISH = r"""function __agentmem_candidates
    set -l typed (commandline -opc)
    set -l word (commandline -ct | string unescape)
    set -l lines (printf '%s\0' $typed "$word" |
        command agentmem completion fish --candidates 2>/dev/null)
    switch "$lines[1]"
        case files
            __fish_complete_path "$word"
        case folders
            __fish_complete_directories "$word"
        case '*'
            string join -- \n $lines[2..]
    end
end
complete -c agentmem -f -a '(__agentmem_candidates)'"""


def _complete_for_bash(host: Host, pieces: list[str]) -> tuple[Offer, list[str]]:
    """Complete for bash, which passes words as typed, split at `=` and `:`, and adds no quoting."""
    words: list[str] = []
    for before, piece in zip(["", *pieces], pieces, strict=False):
        if words and {before, piece} & {"=", ":"}:
            words[-1] += piece
        else:
            words.append(piece)
    found = offer(host, list(map(_unquoted, words)))
    kept = len(words[-1]) - len(pieces[-1].lstrip("=:"))
    endings = [word[kept:] for word in found.words]
    if pieces[-1].startswith(("'", '"')):  # inside quotes, a backslash cannot escape these
        return found, [each for each in endings if not re.search(r"""['"$`!\\]""", each)]
    return found, [re.sub(r"[^\w.,/=:+-]", r"\\\g<0>", each) for each in endings]


def _unquoted(word: str) -> str:
    for closing in ("", "'", '"'):
        with suppress(ValueError):
            return " ".join(shlex.split(word + closing))
    return word


def _complete_for_zsh(host: Host, words: list[str]) -> tuple[Offer, list[str]]:
    found = offer(host, words)
    escaped = ((re.sub(r"[\\:]", r"\\\g<0>", word), about) for word, about in found.words.items())
    return found, [f"{word}:{about}" if about else word for word, about in escaped]


def _complete_for_fish(host: Host, words: list[str]) -> tuple[Offer, list[str]]:
    found = offer(host, words)
    return found, [f"{word}\t{about}" if about else word for word, about in found.words.items()]


class _Shell(NamedTuple):
    script: str
    # Takes the words so far. Returns the offer, and its candidates in this shell's format.
    ask: Callable[[Host, list[str]], tuple[Offer, list[str]]]


SHELLS = {
    "bash": _Shell(_BASH, _complete_for_bash),
    "zsh": _Shell(_ZSH, _complete_for_zsh),
    "fish": _Shell(_FISH, _complete_for_fish),
}
