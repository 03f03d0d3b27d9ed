"""The generated pages of docs/reference are what the code gives now."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support.program import PROGRAM, tickproof

pytestmark = pytest.mark.fast

ROOT = Path(__file__).resolve().parents[1]


def generated_pages(folder):
    pages = {page.name: page.read_text() for page in folder.glob("*.md")}
    return {name: text for name, text in pages.items() if "by scripts/reference. Do not edit." in text}


def test_the_generated_pages_are_current(tmp_path):
    subprocess.run([ROOT / "scripts/reference", PROGRAM, tmp_path], check=True)
    fresh = generated_pages(tmp_path)
    assert "commands.md" in fresh
    assert generated_pages(ROOT / "docs/reference") == fresh, "Run scripts/reference, and commit its pages."


def test_the_example_configuration_shows_every_key():
    keys = [entry["key"] for entry in json.loads(tickproof("list", "--json").stdout)["configuration"]]
    top, fleet = (ROOT / "examples/tickproof.toml").read_text().split("[fleet]")
    shown = [
        table + key
        for table, text in (("", top), ("fleet.", fleet))
        for key in re.findall(r"^#?(\w+) = ", text, re.MULTILINE)
    ]
    assert sorted(shown) == sorted(keys)
