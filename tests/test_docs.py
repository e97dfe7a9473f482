"""Every example of the manual and of `help()` runs in an empty folder, and nothing public is left out of either."""

import doctest
import inspect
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
CODE = "\n".join(span for page in PAGES for span in re.findall(r"(?s)```.*?```|`[^`]+`", page.read_text()))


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


@pytest.mark.parametrize("name", main.commands)
def test_the_manual_shows_each_command_in_use(name):
    assert re.search(rf"\bkcsearch {name}\b", CODE)


def test_each_flag_in_the_manual_exists():
    for name, flags in re.findall(r"(?m)(?:^|`|\$ )kcsearch ([a-z]+)([^`#|\n]*)", CODE):
        known = {flag for option in main.commands[name].params for flag in option.opts + option.secondary_opts}
        unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", flags)
        assert set(re.findall(r"(?<!\S)--[a-z][\w-]*", unquoted)) <= known | {"--help"}, name


@pytest.mark.parametrize("name", kcsearch.__all__)
def test_a_public_name_is_in_the_manual_and_its_help_has_each_parameter_and_a_true_example(name, tmp_path, monkeypatch):
    assert re.search(rf"\bkcsearch\.{name}\b|`{name}[`(]", CODE)

    public = getattr(kcsearch, name)
    text = inspect.getdoc(public)
    if inspect.isfunction(public):
        section = re.search(r"(?s)Parameters\n-+\n(.*?)\n\n\w+\n---", text)
        entries = re.findall(r"(?m)^\S[^:\n]*", section[1] if section else "")
        assert set(inspect.signature(public).parameters) <= set(re.findall(r"\w+", " ".join(entries)))
        assert re.search(r"\n(Returns|Yields)\n-", text) or inspect.signature(public).return_annotation is None

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KCSEARCH_DB", raising=False)
    example = doctest.DocTestParser().get_doctest(text, {"kcsearch": kcsearch}, name, None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert attempted and not failed
