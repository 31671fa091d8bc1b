"""The manual's examples, run as they stand."""

import re
import subprocess
import sys
from pathlib import Path

from hamsift import Comment, Filter
from hamsift.cli.main import COMMANDS
from hamsift.settings import Settings
from tests.store.stores import MAIL, texts

DOCS = Path(__file__).parents[2] / "docs"


def block(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)[1]


def test_the_python_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(block("python.md", "python"))
    verdict, *evidence = capsys.readouterr().out.splitlines()
    assert verdict.startswith("unsure") and "prize" in " ".join(evidence)


def test_the_settings_example_and_the_list_of_commands(tmp_path):
    (tmp_path / "example.toml").write_text(block("commands.md", "toml"))
    with Filter(engine="graham", settings=Settings.load(tmp_path / "example.toml")) as spam_filter:
        assert spam_filter.learn_many([("x", "ham")], "Alice@example.org") == {"learned": 1}
        assert spam_filter.forget("x", "alice") == 1
    listing = (DOCS / "commands.md").read_text().partition("## ")[0]
    assert [command for command in COMMANDS if f"`{command}`" not in listing] == []


def test_forgetting_one_senders_messages():
    with Filter(durable=False) as spam_filter:
        spam_filter.learn_many([(MAIL, "ham"), ("ask ann@example.org", "ham")])
        spam_filter.learn(Comment("hello", "Ann", "Ann@example.org"), "ham", "bob")
        (recipe,) = re.findall(r"`(hamsift export \\.*)`", (DOCS / "privacy.md").read_text())
        recipe = recipe.replace("\\|", "|").replace("hamsift", f"{sys.executable} -m hamsift")
        subprocess.run(recipe, shell=True, check=True)
        assert texts(spam_filter) == ["ask ann@example.org"]
