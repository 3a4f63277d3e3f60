"""A teammate's release 0.1.0 ignores the newer keys, and must then block only a guard's `files`."""

from pathlib import Path

# The keys, with their synonyms, from which 0.1.0 takes what a guard covers.
KEYS_OF_0_1_0 = ("guard:", "guards:", "files:", "file:")
RULES = (
    *("--when", "files: src", "--command", "npm install", "--text", "files: **"),
    *("--reads", ".env", "--require", "make test", "--within", "src", "--except", "make db"),
)


def test_without_the_newer_keys_a_guard_covers_only_its_files(home, cli):
    for title, files in (("Rules", ()), ("Schema", ("--files", "db"))):
        path = Path(cli("add", title, "--team", "--guard", "block", *RULES, *files)["path"])
        header = path.read_text().split("---\n")[1].splitlines()
        assert all(line.partition(":")[0].isidentifier() for line in header), "one line per key"
        known = [line for line in header if line.startswith(KEYS_OF_0_1_0)]
        assert known == ["guard: block", *(["files: db"] if files else [])]
        path.write_text("\n".join(["---", *known, "---", title]))

    assert cli.edits("db/a.sql") == "deny"
    assert [cli.edits(name) for name in ("src/a.py", ".env", "package.json")] == [None] * 3
    assert cli.runs("npm install; cat .env; echo x > src/a.py") is None
