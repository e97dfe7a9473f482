import shutil
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas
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


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS + NO_NETWORK)


def opened(browser, database, width=1300):
    """The report of a database. `page.trouble` collects its errors, and its requests for anything else."""
    address = kcsearch.report(database, database.with_suffix(".html"), gallery=3).as_uri()
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.trouble = []
    page.on("request", lambda r: r.url.startswith((address, "data:", "blob:")) or page.trouble.append(r.url))
    page.on("console", lambda message: page.trouble.append(message.text))
    page.on("pageerror", lambda error: page.trouble.append(error))
    page.goto(address)
    return page


def shown(page, name):
    index = page.locator(f"th[data-name={name}]").evaluate("heading => heading.cellIndex")
    return page.locator(f"#leaders tr:visible td:nth-child({index + 1})").all_text_contents()


def sorted_by(page, name):
    page.locator(f"th[data-name={name}] button").click()
    return shown(page, name)


def test_the_table_sorts_and_filters_and_text_stays_text(browser, tmp_path):
    fill(tmp_path / "cases.db")
    page = opened(browser, tmp_path / "cases.db")
    assert page.title() == "kcsearch report"
    assert page.locator("#searches figcaption").text_content() == NAME
    assert "violations that move the most points" in page.locator("#searches").text_content()
    assert "cases.db" in page.locator("p").first.text_content()
    assert page.locator(".tiles dd").all_text_contents() == ["4", "3", "1", "7"]
    assert page.locator("#atlas .cell b").all_text_contents() == ["none / 2", "4 / 4", "2 / 5", "30 / 50"]
    assert all(page.eval_on_selector_all("section img", "all => all.map(image => image.naturalWidth > 0)"))
    assert "30 of 100 points switch" in page.locator("#gallery img").first.get_attribute("alt")

    assert shown(page, "moved") == ["30", "5", "4", "2"]  # as numbers, not as text
    assert sorted_by(page, "hit_rate") == ["0.25", "0.5", "", ""]
    assert sorted_by(page, "hit_rate") == ["0.5", "0.25", "", ""]
    page.select_option("[name=search]", NAME)
    page.select_option("[name=n]", "100")
    page.fill("[name=strength]", "0.15")
    assert shown(page, "moved") == ["5"]
    assert "every case" in page.locator("#scope").text_content()
    assert not page.trouble


def test_any_row_opens_and_saves_its_picture_and_coordinates(browser, tmp_path):
    case = made_up(0, scale=Fraction(1, 10), column_names=["=1+1", "<b>,"])
    store_batch(tmp_path / "cases.db", "one", [case])
    page = opened(browser, tmp_path / "cases.db")
    page.locator("#leaders").get_by_text(case.id).click()
    page.wait_for_selector("dialog[open]")
    assert page.locator("dialog img").last.bounding_box()["width"] > 500
    with page.expect_download() as download:
        page.get_by_text("Save coordinates").click()
    saved = pandas.read_csv(download.value.path())
    assert saved[["after =1+1", "after <b>,"]].to_numpy().tolist() == (case.after / 10).tolist()
    with page.expect_download() as download:
        page.get_by_text("Save picture").click()
    assert len(ElementTree.parse(download.value.path()).findall(".//{*}use")) >= case.n
    assert not page.trouble


def test_a_selection_holds_the_true_leaders_and_says_when_it_may_not(browser, tmp_path):
    rng = np.random.default_rng(0)
    cases = [made_up(i, 6 + i % 3, moved=1 + i % 2, strength=rng.random() / (1 + i % 2)) for i in range(600)]
    store_batch(tmp_path / "cases.db", "many", cases)
    page = opened(browser, tmp_path / "cases.db")
    assert "300 of the 600" in page.locator("#cases").text_content()
    page.locator(".scroll").evaluate("box => box.scrollTop = 900")
    sorted_by(page, "strength")
    assert page.locator(".scroll").evaluate("box => box.scrollTop") == 0
    strongest = sorted(cases, key=lambda case: -case.strength)
    assert shown(page, "id")[:10] == [case.id for case in strongest[:10]]
    page.select_option("[name=n]", "7")
    assert shown(page, "id")[0] == next(case.id for case in strongest if case.n == 7)
    assert "first leads all such" in page.locator("#scope").text_content()
    sorted_by(page, "strength")
    assert "may hold cases that would come first" in page.locator("#scope").text_content()


def test_nothing_spills_on_a_phone_or_is_clipped_in_print(browser, tmp_path):
    fill(tmp_path / "cases.db")
    page = opened(browser, tmp_path / "cases.db", width=390)
    page.locator(".tiles dd").last.evaluate("tile => tile.textContent = '123,456,789,012'")
    spills = "all => all.filter(box => box.scrollWidth > box.clientWidth).length"
    assert page.eval_on_selector_all("html, .tiles div, figure", spills) == 0
    zooms = page.eval_on_selector_all("section img", "all => all.map(image => image.width / image.naturalWidth)")
    assert min(zooms) > 0.9
    page.set_viewport_size({"width": 700, "height": 900})  # the printed width of A4
    page.emulate_media(media="print")
    assert page.eval_on_selector_all("html, .scroll", spills) == 0


def test_either_database_gives_the_cases_and_never_its_password(cli, db):  # noqa: F811
    cases = fill(db)
    result = cli("report", "--db", db, "--gallery", 0)
    assert result.exit_code == 0
    page = Path("report.html").read_text()
    atlas = page.partition('id="atlas"')[2].partition("</section>")[0]
    assert [case.id in atlas for case in cases] == [True, True, True, False]
    assert "s3cret" not in page + result.output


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
