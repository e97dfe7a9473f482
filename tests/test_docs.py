"""Every `sh` and `python` block of the manual runs, page by page, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import kcsearch
from kcsearch.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_the_links_lead_somewhere(page, tmp_path):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", text)):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    environment.pop("KCSEARCH_DB", None)
    for language, code in re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", text):
        command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, start_new_session=True
        )
        assert done.returncode == 0, code + done.stderr


def test_every_command_is_in_the_manual():
    assert [name for name in main.commands if f"kcsearch {name}" not in MANUAL] == []


def test_every_public_name_loads_and_is_in_the_manual():
    assert [name for name in kcsearch.__all__ if not getattr(kcsearch, name) or name not in MANUAL] == []
