"""Split a prompt into parts, so that courtesies or a pasted log do not outweigh the question."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# People put their question before or after what they paste, so a huge prompt's middle is skipped.
_READ_AT_EACH_END = 16_000
_PART_CHARACTERS = 600
_SENTENCES_AT_EACH_END = 3
_MIDDLE_PARTS = 4

_FENCE = "```"
# Chat often leaves out the full stop before a courtesy.
_SENTENCE_END = (
    r"(?<=\S[.!?])\s+(?=[^a-z\s])|(?<=[a-z]{3}[.!?])\s+|(?<=[。！？])\s*"
    r"|\s(?=(?:Thanks|Thank you|Please|Here|Sorry|Any|Let me|No rush)\b)"
)
_LOG_LINE = (
    r"\s*at \S+ ?\(|File \"|Traceback |Caused by|Exception in|npm |goroutine |\[|\d[\d/:.-]{6}"
    r"|[$#>] ?\d|[\w.$]*(?:Error|Exception|ERROR|WARN|INFO|DEBUG|FATAL)\b"
    r"|(?:error|fatal|panic)[:\[]|\S+:\d"
)
_LIST_ITEM = r"\s*(?:[-*]|\d\d?[.)]) [^\W\d]"
_ERROR = r"(?i)error|exception|fatal|panic|fail|denied|refused|cannot|ERR!"
_FRAME = r"\s*(?:at |File \"|Traceback |raise |throw |except |catch )"
_PLAIN_WORD = r"[(\"']?[^\W\d_]+(?:['’-]\w+)?[)\"',.:;!?]*"


class Part(NamedTuple):
    text: str
    # Program output or code, which the person did not write as a question.
    pasted: bool = False


def split(prompt: str) -> list[Part]:
    """Return a bounded number of parts of bounded length. One sentence gives one part."""
    written: list[str] = []
    pasted: list[str] = []
    for line in _lines(_without_middle(prompt)):
        (pasted if line.pasted else written).append(line.text)

    sentences = [each for line in written for each in re.split(_SENTENCE_END, line) if each]
    texts = _grouped(sentences)
    if len(sentences) > 1:
        texts.append(" ".join(sentences))
    parts = [Part(text) for text in texts]
    parts += [Part(text, pasted=bool(written)) for text in _key_lines(pasted)]
    return list(dict.fromkeys(part._replace(text=part.text[:_PART_CHARACTERS]) for part in parts))


def unsplit(text: str) -> list[Part]:
    """Return the start of `text` as a single part."""
    return [Part(" ".join(text.split())[:_PART_CHARACTERS])]


def error_lines(lines: list[str]) -> list[str]:
    """Return the lines of a program's output that report an error, without stack frames."""
    return [line for line in lines if re.search(_ERROR, line) and not re.match(_FRAME, line)]


def _without_middle(prompt: str) -> str:
    if len(prompt) <= 2 * _READ_AT_EACH_END:
        return prompt
    fences = prompt.count(_FENCE, _READ_AT_EACH_END, -_READ_AT_EACH_END) % 2
    return f"{prompt[:_READ_AT_EACH_END]}\n{_FENCE * fences}\n{prompt[-_READ_AT_EACH_END:]}"


def _lines(prompt: str) -> Iterator[Part]:
    if len(prompt.strip().splitlines()) < 2:
        yield Part(prompt.strip())
        return
    for place, block in enumerate(prompt.strip().split(_FENCE)):
        for line in block.splitlines():
            if line.strip():
                yield Part(line.strip(), pasted=place % 2 == 1 or _looks_pasted(line))


def _looks_pasted(line: str) -> bool:
    line = line[:_PART_CHARACTERS].rstrip()
    if re.match(_LIST_ITEM, line):
        return False
    if re.match(_LOG_LINE, line):
        return True
    words = line.split()
    plain = sum(not word.isascii() or bool(re.fullmatch(_PLAIN_WORD, word)) for word in words)
    if line[:1].isspace():  # code, unless it reads as a sentence
        return plain < max(4, len(words) * 0.8)
    return plain < min(3, len(words) / 2 + 0.5)


def _grouped(sentences: list[str]) -> list[str]:
    """Keep the first and last sentences apart, and join those between into a few groups."""
    ends = _SENTENCES_AT_EACH_END
    middle = sentences[ends:-ends]
    if len(middle) <= _MIDDLE_PARTS:
        return list(sentences)
    step = -(-len(middle) // _MIDDLE_PARTS)
    runs = [" ".join(middle[start : start + step]) for start in range(0, len(middle), step)]
    return [*sentences[:ends], *runs, *sentences[-ends:]]


def _key_lines(pasted: list[str]) -> list[str]:
    """Return the first and last error messages, or with none, all of the pasted text."""
    if errors := error_lines(pasted):
        return [errors[0], errors[-1]]
    return [" ".join(pasted)] if pasted else []
