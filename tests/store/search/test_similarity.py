"""Recall by meaning, with the real model."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from agentmem.store.budget import QUICK
from agentmem.store.search.embedding_model import EmbeddingModel
from agentmem.store.store import Filter, Store
from agentmem.store.write import delete
from tests.support import ranking
from tests.support.home import snapshot

pytestmark = pytest.mark.model

MONEY = ("Money is stored in integer cents", "Never use floats for prices.")
PARAPHRASE = "how should we represent currency amounts and dollar values?"


@pytest.fixture(scope="session")
def model_folder(download_env):
    return ranking.downloaded_model(download_env)


@pytest.fixture(autouse=True)
def _meaning_on(home, model_folder):
    ranking.use_model(home, model_folder)


@pytest.fixture
def embedded(monkeypatch):
    """Every text that the model reads."""
    texts, embed = [], EmbeddingModel.embed
    monkeypatch.setattr(
        EmbeddingModel, "embed", lambda self, text: texts.append(text) or embed(self, text)
    )
    return texts


def vector_file(home):
    (path,) = (home.host.cache_dir / "vectors").glob("*.db")
    return path


def hook(home, event_name, **payload):
    sent = json.dumps({"session_id": "s", "cwd": str(home.project), **payload})
    return home.run("hook", "claude", event_name, stdin=sent, env={"PYTHONPROFILEIMPORTTIME": "1"})


def test_a_paraphrase_is_recalled_only_while_it_is_on(shelf, home, model_folder):
    shelf.put(money=MONEY, pnpm=("Use pnpm", "npm breaks the workspace links."))
    home.json("semantic", "off")
    assert shelf.search(PARAPHRASE) == []
    shutil.copytree(model_folder, home.project / "mini")
    assert home.json("semantic", "on", "--model", "mini") == {
        "enabled": True,
        "model": str(home.project / "mini"),
        "indexed": 2,
    }
    assert shelf.search(PARAPHRASE) == shelf.recall(PARAPHRASE) == ["money"]


def test_only_the_prompt_hook_loads_the_model_and_it_leaves_no_trace(shelf, home):
    shelf.put(money=MONEY)
    prompt = hook(home, "prompt", prompt=PARAPHRASE)
    assert "integer cents" in prompt.stdout
    assert "onnxruntime" in prompt.stderr
    assert "huggingface_hub" not in prompt.stderr
    assert [path for path in snapshot(home.path) if "onnxruntime" in path] == []  # its telemetry
    edit = {"tool_name": "Edit", "tool_input": {"file_path": "a.py"}}
    for event_name in ("session-start", "subagent-start", "pre-tool", "post-tool", "turn-end"):
        assert "numpy" not in hook(home, event_name, **edit).stderr


def test_the_labelled_set(shelf):
    plain, buried = shelf.shop_figures(), shelf.shop_figures(ranking.buried)
    assert plain.hit >= 95
    assert plain.gated >= 90
    assert plain.false <= 5
    assert buried.gated >= plain.gated - 8


@pytest.mark.parametrize("size", [1, 10, None])
def test_chatter_and_nonsense_find_nothing(shelf, size):
    shelf.put_shop(size)
    prompts = ["continue", "thanks", "run the tests", "ok go ahead", "tell me a joke", "👍"]
    assert [prompt for prompt in prompts if shelf.recall(prompt)] == []
    assert shelf.search("giraffe") == []


@pytest.mark.parametrize(
    ("content", "related", "unrelated"),
    [
        ("生产环境的数据库连接池上限是二十", "连接池上限是多少", "帮我把按钮改成蓝色"),
        ("База данных работает на порту 6543", "где база данных", "поменяй цвет кнопки на синий"),
        (
            "La base de données est sur le port 6543",
            "quel port pour la base ?",
            "change la couleur de la page",
        ),
    ],
)
def test_a_language_that_the_model_cannot_read_goes_by_words(shelf, content, related, unrelated):
    shelf.put(only=content)
    assert (shelf.recall(related), shelf.recall(unrelated)) == (["only"], [])


def test_a_late_passage_of_a_long_memory_is_found(shelf):
    padding = "The release train leaves every second Tuesday after the review. " * 30
    shelf.put(long=("Handbook", padding + " ".join(MONEY)), other="The office plants need water")
    assert shelf.search(PARAPHRASE) == ["long"]


def test_filters_apply_to_meaning(shelf):
    shelf.put(money=MONEY)
    shelf.put("global", other="The office plants need water")
    assert shelf.search(PARAPHRASE, Filter(scope="global")) == []


def test_a_text_is_embedded_once_whatever_happens_to_its_file_or_the_index(shelf, home, embedded):
    folder = shelf.put(money=MONEY, plants="The office plants need water")
    shelf.search(PARAPHRASE)
    embedded.clear()
    (folder / "money.md").rename(folder / "cents.md")
    shutil.rmtree(home.host.cache_dir / "memories")
    shelf.put(plants="Water the ferns")
    assert shelf.search(PARAPHRASE) == ["cents"]
    assert embedded == ["Note. Water the ferns", PARAPHRASE]


NO_TIME = QUICK._replace(embed_seconds=0)


def test_a_quick_search_leaves_the_backlog_to_words(shelf):
    shelf.put_shop(5)
    prompt = "install with pnpm"

    def why():
        return next(h.why for h in shelf.hits(prompt, budget=NO_TIME) if h.memory.id == "pnpm")

    assert "similarity" not in why()
    assert shelf.recall(prompt) == ["pnpm"]
    assert ["similarity" in why() for _ in range(3)][-1]  # each call has embedded one more


def test_a_filter_that_leaves_only_the_backlog(shelf):
    shelf.put(money=MONEY)
    shelf.put("global", plants="The office plants need water")
    assert shelf.search("floats", Filter(scope="local"), budget=NO_TIME) == ["money"]


@pytest.mark.parametrize("fault", ["junk", "locked", "folder", "short vector"])
def test_a_broken_vector_cache_costs_no_result(shelf, home, fault):
    shelf.put(money=MONEY)
    shelf.search(PARAPHRASE)
    shelf.put(plants="The office plants need water")
    path = vector_file(home)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        if fault == "locked":
            db.execute("BEGIN EXCLUSIVE")
        elif fault == "short vector":
            db.execute("UPDATE vectors SET data = x'0102' WHERE key")
        else:
            db.close()
            path.unlink()
            path.mkdir() if fault == "folder" else path.write_bytes(b"junk" * 999)
        assert shelf.search(PARAPHRASE) == ["money"]


def test_purge_erases_the_vector(shelf, home):
    shelf.put(money=MONEY)
    shelf.search(PARAPHRASE)
    with closing(sqlite3.connect(vector_file(home))) as db:
        ((vector,),) = db.execute("SELECT data FROM vectors WHERE key")
    assert vector in vector_file(home).read_bytes()
    with Store(home.host) as store:
        delete.erase(store, ["money"])
    assert vector not in vector_file(home).read_bytes()
