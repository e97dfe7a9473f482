import shutil
from pathlib import Path

import pytest

import kcsearch
from tests.store.conftest import db, postgres  # noqa: F401
from tests.store.samples import made_up, store_batch

NAME = "</td><script>document.title='broken'</script><img src=x> $\\frac{ {{7*7}} \"'&amp; 検索"
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-component-update", "--disable-sync"]
NO_NETWORK = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


def fill(db):  # noqa: F811
    """Three violated shapes, one of them twice, and a consistent case."""
    shapes = [(9, 4, 0.02, None), (10, 2, 0.3, 0.5), (100, 30, 0.1, 0.25), (100, 5, 0.2, None)]
    cases = [made_up(i, n, moved=moved, strength=s, hit_rate=rate) for i, (n, moved, s, rate) in enumerate(shapes)]
    store_batch(db, NAME, cases[:1])
    store_batch(db, NAME, [*cases[1:], made_up(9, verdict="consistent", moved=0, strength=0.0)], 1, 2, 3.0)
    return cases


@pytest.fixture
def browser_page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS + NO_NETWORK).new_page()


def test_the_page_in_a_browser(browser_page, tmp_path):
    page, cases = browser_page, fill(tmp_path / "cases.db")
    address = kcsearch.report(tmp_path / "cases.db", tmp_path / "report.html", gallery=3).as_uri()
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", errors.append)
    page.on("pageerror", errors.append)
    page.goto(address)

    assert page.title() == "kcsearch report"
    assert page.locator("#searches td").first.text_content() == NAME
    assert page.locator("dd").all_text_contents() == ["4", "1", "0", "3", "7", "50"]
    assert page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth > 0)") == [True] * 5

    def sorted_by(heading, column):
        page.locator("#records").get_by_role("button", name=heading).first.click()
        return page.locator(f"#records td:nth-child({column})").all_text_contents()

    assert sorted_by("moved", 5) == ["30", "4", "2"]  # as numbers, not as text
    assert sorted_by("moved", 5) == ["2", "4", "30"]
    assert sorted_by("hit rate", 7) == ["0.5", "0.25", ""]
    assert sorted_by("hit rate", 7) == ["0.25", "0.5", ""]

    page.locator("#records").get_by_text(cases[2].id).click()
    assert "Most points moved" in page.locator("figure:target").text_content()
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert not errors


def test_either_database_gives_the_records_and_never_its_password(cli, db):  # noqa: F811
    cases = fill(db)
    result = cli("report", "--db", db, "--gallery", 0)
    assert result.exit_code == 0
    records = Path("report.html").read_text().partition('id="records"')[2].partition("</table>")[0]
    assert [case.id in records for case in cases] == [True, True, True, False]
    assert "s3cret" not in Path("report.html").read_text() + result.output


def test_a_database_without_cases_gives_a_page(cli):
    kcsearch.add_cases([], "kcsearch.db")
    assert cli("report", "-o", "empty.html").exit_code == 0
    assert "None yet" in Path("empty.html").read_text()


@pytest.mark.parametrize(
    "flags", [("-o", "kcsearch.db"), ("--db", "absent.db"), ("--gallery", -1), ("-o", "no/page.html")]
)
def test_bad_usage_changes_nothing(cli, flags):
    kcsearch.add_cases([], "kcsearch.db")
    files = {path: path.read_bytes() for path in Path().iterdir()}
    assert cli("report", *flags).exit_code == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == files
