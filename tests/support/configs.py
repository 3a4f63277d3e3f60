"""Generated config texts, written the many ways that people and programs write them."""

import json

WORDS = [
    "a",
    "theme",
    "x y",
    "//no",
    "/* no */",
    "é中🚀",
    'q"q',
    "back\\",
    "#",
    "[x]",
    "},",
    "a: b",
]
LINE_ENDINGS = (" // a, }", " /* 1\n2 */", " ")


def scalar(rng):
    return rng.choice([rng.choice(WORDS), rng.randint(-5, 10**18), True, False])


def data(rng, depth=0):
    kind = rng.random()
    if depth > 2 or kind < 0.5:
        return scalar(rng)
    if kind < 0.7:
        return [data(rng, depth + 1) for _ in range(rng.randint(0, 3))]
    return table(rng, depth + 1)


def table(rng, depth=0):
    return {key: data(rng, depth) for key in rng.sample(WORDS, rng.randint(0, 3))}


def shuffled(rng, members):
    return dict(rng.sample(list(members.items()), len(members)))


def finish(rng, text, newlines=("\n", "\r\n")):
    """A line end style, perhaps a BOM, and none, one or several final line ends."""
    text += rng.choice(["", "\n", "\n", "\n\n"])
    return rng.choice(["", "", "\ufeff"]) + text.replace("\n", rng.choice(newlines))


def jsonc(rng, root):
    unit = rng.choice(["  ", "    ", "\t"])
    comments, trailing = rng.choice([0, 0, 0.3]), rng.choice([0, 0, 0.5])
    spread, space = rng.choice([0, 0.7, 1]), rng.choice(["", " "])

    def comment(*forms):
        return rng.choice(forms) if rng.random() < comments else ""

    def write(value, margin):
        if not isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=rng.random() < 0.5)
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        pairs = value.items() if isinstance(value, dict) else ((None, item) for item in value)
        members = [
            ("" if key is None else json.dumps(key) + ":" + space) + write(item, margin + unit)
            for key, item in pairs
        ]
        commas = [","] * (len(members) - 1) + ["," if rng.random() < trailing else ""]
        members = [m + comment(" /* , */") + c for m, c in zip(members, commas, strict=False)]
        if rng.random() >= spread:
            pad = rng.choice(["", " "])
            return opening + pad + space.join(members) + comment("/* } */") + pad + closing
        lines = [f"\n{margin}{unit}{m}{comment(*LINE_ENDINGS)}" for m in members]
        below = comment(f'\n{margin}{unit}// "agentmem": {{', "\n")
        return f"{opening}{comment(' // [')}{''.join(lines)}{below}\n{margin}{closing}"

    body = "" if root is None else write(root, "")
    return finish(
        rng, comment("// top\n") + body + comment(" // end", "\n/* end */"), ("\n", "\r\n", "\r")
    )


def toml_text(rng, value):
    return rng.choice([json.dumps(value, ensure_ascii=False), f"'{value}'"])


def toml(rng, root):
    def key(name):
        return name if name.isascii() and name.replace("_", "").isalpha() else toml_text(rng, name)

    def value(item):
        if isinstance(item, dict):
            pad = rng.choice(["", " "])
            return (
                "{" + pad + ", ".join(f"{key(k)} = {value(v)}" for k, v in item.items()) + pad + "}"
            )
        if isinstance(item, list):
            if rng.random() < 0.5:
                return "[" + ", ".join(map(value, item)) + "]"
            return "[\n" + "".join(f"  {value(v)}, # ]\n" for v in item) + "]"
        if isinstance(item, str):
            return rng.choice(
                [toml_text(rng, item), f"'''{item}'''", '"""\n[mcp_servers.agentmem]\n""""']
            )
        return json.dumps(item)

    def dotted(path, item):
        if isinstance(item, dict) and item and rng.random() < 0.5:
            return [line for k, v in item.items() for line in dotted([*path, k], v)]
        name = rng.choice([".", " . "]).join(map(key, path))
        return [f"{name} = {value(item)}{rng.choice(['', ' # note', '  '])}"]

    def sections(path, members):
        apart = [k for k, v in members.items() if isinstance(v, dict) and rng.random() < 0.6]
        own = [line for k, v in members.items() if k not in apart for line in dotted([k], v)]
        header = [f"[{'.'.join(map(key, path))}]"] if path and (own or not apart) else []
        found = [[*(rng.choice([[], [""], ["# [x]"]]) if header else []), *header, *own]]
        return found + [part for k in apart for part in sections([*path, k], members[k])]

    top, *rest = sections([], root or {})
    rng.shuffle(rest)
    lines = [line for section in (top, *rest) for line in section]
    ending = rng.choice(
        [[], [], ["# the end"], ["[[list]]", "when = 1979-05-27 07:32:00", "n = nan"]]
    )
    return finish(rng, "\n".join(lines + ending))


def yaml(rng, root):
    unit = rng.choice(["  ", "    "])

    def note():
        return rng.choice(["", "", " # note: x"])

    def key(name):
        return name if name.isascii() and name.isalpha() else json.dumps(name, ensure_ascii=False)

    def member(head, item, margin):
        if item is None:
            return [f"{head}{rng.choice(['', ' null', ' ~'])}{note()}"]
        if isinstance(item, str) and rng.random() < 0.3:
            return [f"{head} {rng.choice(['|', '>-', '|+'])}", f"{margin}{unit}{item}"]
        if not (item and isinstance(item, dict | list)) or rng.random() < 0.25:
            return [f"{head} {json.dumps(item, ensure_ascii=False)}{note()}"]
        if isinstance(item, list):
            inner = margin + (unit if head.endswith("-") else rng.choice(["", unit]))
            return [head + note(), *(line for v in item for line in member(inner + "-", v, inner))]
        return [head + note(), *block(item, margin + unit)]

    def block(members, margin):
        return [
            line
            for name, item in members.items()
            for line in (
                *rng.choice([[], [], ["# a comment"]]),
                *member(f"{margin}{key(name)}:", item, margin),
            )
        ]

    head = rng.choice([[], [], ["---"], ["# Goose", ""]])
    return finish(rng, "\n".join([*head, *block(root or {}, ""), *rng.choice([[], ["# end"]])]))
