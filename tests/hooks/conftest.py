import pytest


@pytest.fixture
def guard(home, cli):
    for name in ("db/schema.sql", "src/app.py", "my lock.json", "template/a.sql"):
        home.write(name, "x")
    return cli(
        "add",
        "Generated",
        "Run make schema.",
        "--team",
        "--guard",
        "block",
        "--files",
        "db/*.sql,my lock.json",
    )
