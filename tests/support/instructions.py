"""A project's instruction file of an ordinary size: 19 sections, in about 26 KB."""


def marks():
    """One phrase from each section."""
    return [f"Rule number {n:02} holds." for n in range(19)]


def instruction_file():
    return "".join(
        f"## Topic {n}\n\n{f'Sentence about subject{n}. ' * 52}\n\n{mark}\n\n"
        for n, mark in enumerate(marks())
    )
