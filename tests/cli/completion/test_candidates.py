import pytest

from agentmem.cli.completion.candidates import offer
from agentmem.cli.registry import COMMANDS
from tests.support.imports import run


def words(home, line):
    return list(offer(home.host, ["agentmem", *line.split(" ")]).words)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("un", ["uninstall", "unlink", "unpin"]),
        ("--json --project . doc", ["doctor"]),
        ("code call", ["callers", "callees"]),
        ("code outcome 12 ", ["ok", "miss"]),
        ("add --ty", ["--type"]),
        ("add --pin --type g", ["gotcha"]),
        ("add --guard=b", ["--guard=block"]),
        ("uninstall claude --yes cu", ["cursor"]),
        ("install --agents claude,ge", ["claude,gemini"]),
        ("config recall", ["recall.limit"]),
        ("config capture.enabled ", ["true", "false"]),
        ("config model.backend o", ["openai"]),
        ("export ge", ["gemini"]),
        ("hook claude pre-t", ["pre-tool"]),
        ("import --from ser", ["serena", "server-memory"]),
        ("search -- --ty", []),
        ("nonsense ", []),
    ],
)
def test_what_comes_next(home, line, expected):
    assert words(home, line) == expected


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("import ", "files"),
        ("add --files ", "files"),
        ("--project ", "folders"),
        ("show ", "words"),
    ],
)
def test_paths_are_left_to_the_shell(home, line, kind):
    assert offer(home.host, ["agentmem", *line.split(" ")]).kind == kind


def test_every_declared_flag_is_offered(home):
    for name, entry in COMMANDS.items():
        flags = {n for each in entry.load().arguments for n in each.names if n.startswith("-")}
        assert set(words(home, f"{name} -")) == flags | {"--json", "--project", "--help"}


def test_ids_tags_and_the_trash(home):
    for name in ("2026-01-01-use-pnpm", "2026-01-01-twice", "2026-01-02-twice", "--purge", "old"):
        home.write(f".agentmem/{name}.md", "---\ntags: tooling\n---\nText.")
    run(home.host, "rm", "old")
    assert sorted(words(home, "rm ")) == ["2026-01-01-twice", "2026-01-02-twice", "use-pnpm"]
    assert words(home, "link twice 2026-01-01-u") == ["2026-01-01-use-pnpm"]
    assert words(home, "show use-pnpm ") == []
    assert words(home, "restore ") == ["old"]
    assert words(home, "list --tags ci,t") == ["ci,tooling"]
    home.repository("other")
    assert words(home, "show --project ../other ") == []
