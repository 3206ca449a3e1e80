"""The manual as `make docs` builds it."""

import shutil
import sys

import pytest

from tests.support import commands
from tests.support.data import write

pytestmark = pytest.mark.extras


def build(root, out):
    return commands.run(sys.executable, "-m", "mkdocs", "build", "--site-dir", out, cwd=root)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The address of the built site."""
    folder, port = tmp_path_factory.mktemp("site"), commands.free_port()
    outcome = build(commands.ROOT, folder / "site")
    assert outcome.status == 0, outcome.err
    server = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "--directory", folder / "site", port]
    with commands.serving(server, port, folder / "log") as address:
        yield address


@pytest.fixture
def visitor(page, site):
    """A page that may ask no other host for anything."""
    outside = []
    page.route(lambda url: not url.startswith(site), lambda route: (outside.append(route.request.url), route.abort()))
    yield page
    assert outside == []


def test_the_readme_is_the_front_page_and_leads_to_the_tutorial(visitor, site):
    visitor.goto(site)
    assert visitor.locator("article img").evaluate("image => image.naturalWidth") > 0
    visitor.locator("article").get_by_role("link", name="tutorial", exact=True).click()
    visitor.wait_for_url(f"{site}/tutorial.html")
    assert "mine.py" in visitor.locator(".filename").all_inner_texts()


@pytest.mark.parametrize("name", ["index", "tutorial", "troubleshooting", "extending"])
def test_no_line_of_code_is_cut_off(visitor, site, name):
    visitor.goto(f"{site}/{name}.html")
    is_cut = visitor.locator("pre > code").evaluate_all("all => all.map(code => code.scrollWidth > code.clientWidth)")
    assert is_cut and not any(is_cut)


def test_a_name_in_a_table_is_not_broken_in_two(visitor, site):
    visitor.goto(f"{site}/extending.html")
    name = visitor.locator("td code", has_text="earmark.perturbations.Perturbation")
    assert name.evaluate("code => code.getClientRects().length") == 1


def test_search_finds_a_flag(visitor, site):
    visitor.goto(site)
    visitor.get_by_role("textbox", name="Search").press_sequentially("retry-wait")
    visitor.locator(".md-search-result__link[href*='cli.html']").first.wait_for(state="attached")


def test_a_link_to_source_shows_the_file(visitor, site):
    visitor.goto(f"{site}/extending.html")
    visitor.get_by_role("link", name="display", exact=True).click()
    visitor.wait_for_url("**/display.py.html")
    assert "class Display" in visitor.locator("article").inner_text()


@pytest.mark.parametrize(("wish", "first", "second"), [("light", "default", "slate"), ("dark", "slate", "default")])
def test_it_follows_the_systems_colours_and_can_be_switched(visitor, site, wish, first, second):
    visitor.emulate_media(color_scheme=wish)
    visitor.goto(site)
    visitor.locator(f"body[data-md-color-scheme={first}]").wait_for()
    visitor.locator("[data-md-component=palette] label:visible").click()
    visitor.locator(f"body[data-md-color-scheme={second}]").wait_for()


def test_each_kind_of_broken_link_and_a_page_without_a_place_fail_the_build(tmp_path):
    for name in ("tools/docs/hooks.py", "docs/index.md"):
        write(tmp_path / name, (commands.ROOT / name).read_bytes())
    shutil.copytree(commands.ROOT / "docs" / "assets", tmp_path / "docs" / "assets")
    settings = (commands.ROOT / "mkdocs.yml").read_text(encoding="utf-8").partition("\nnav:")[0]
    write(tmp_path / "mkdocs.yml", settings + "\nnav: [index.md]\n")
    write(tmp_path / "README.md", "# Sound\n\n[a folder](tools/docs) and `[no link](gone.md)`\n")
    assert build(tmp_path, tmp_path / "site").status == 0
    assert "on_page_markdown" in (tmp_path / "site/source/tools/docs.html").read_text(encoding="utf-8")

    write(tmp_path / "README.md", "# Broken\n\n[a](docs/gone.md) [b](docs/extra.md#nowhere) [c](tools/gone.py)\n")
    write(tmp_path / "docs" / "extra.md", "# Extra\n")
    outcome = build(tmp_path, tmp_path / "site")
    assert outcome.status == 1
    assert "Aborted with 4 warnings" in outcome.out + outcome.err
