"""The secret filter's two error rates, on outside data.

    python -m benchmarks.secret_filter --rules FOLDER... --docs FOLDER...

Secrets are the first example of each rule of a scanner, in the YAML of Nosey Parker and Kingfisher.
Ordinary texts are the paragraphs of Markdown files that mention a password, key, token or secret.
A hash of each file's name puts it in the half for tuning or the half for measuring, and only the
errors of the first can be shown.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML

from agentmem.base.secrets import find_secret
from agentmem.base.text import one_line, short_hash

ON_TOPIC = r"(?i)passw|secret|token|key|credential"


def files(folder: Path, pattern: str, *, tuning: bool) -> list[Path]:
    found = sorted(folder.rglob(pattern))
    return [path for path in found if (int(short_hash(path.name), 16) % 2 == 0) == tuning]


def secrets(rules: Path, *, tuning: bool) -> Iterator[str]:
    for path in files(rules, "*.yml", tuning=tuning):
        for rule in YAML(typ="safe").load(path)["rules"]:
            # Other rules find an id or a host name.
            is_secret = rule.get("visible", True) and "secret" in rule.get("categories", ["secret"])
            if is_secret and rule.get("examples"):
                yield str(rule["examples"][0])


def ordinary(folders: list[Path], *, tuning: bool) -> Iterator[str]:
    for folder in folders:
        for path in files(folder, "*.md", tuning=tuning):
            paragraphs = re.split(r"\n\s*\n", path.read_text(encoding="utf-8"))
            yield from (each for each in paragraphs if re.search(ON_TOPIC, each))


def measure(label: str, texts: set[str], *, are_secret: bool, show: bool) -> None:
    """Print the share of `texts` that the filter gets wrong."""
    wrong = sorted(text for text in texts if bool(find_secret(text)) != are_secret)
    for text in wrong if show else ():
        print(f"  {one_line(text, 200)}")
    print(f"{label}: {len(wrong)} of {len(texts)} ({len(wrong) / len(texts):.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=Path, nargs="+", required=True, help="folders of rules")
    parser.add_argument("--docs", type=Path, nargs="+", required=True, help="Markdown folders")
    parser.add_argument("--tuning", action="store_true", help="use that half, and show its errors")
    args = parser.parse_args()
    for rules in args.rules:
        examples = set(secrets(rules, tuning=args.tuning))
        measure(f"secrets missed in {rules}", examples, are_secret=True, show=args.tuning)
    texts = set(ordinary(args.docs, tuning=args.tuning))
    measure("ordinary texts refused", texts, are_secret=False, show=args.tuning)


if __name__ == "__main__":
    main()
