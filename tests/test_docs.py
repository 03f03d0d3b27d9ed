"""The manual's links lead somewhere, every page can be reached, and it stays short."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.fast

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
REFERENCE = [page for page in PAGES if page.parent.name == "reference"]
GUIDES = [page for page in PAGES if page.parent.name == "guides"]
MOST_WORDS = 16_000  # about an hour's reading; what is only looked up belongs in the reference
MOST_PICTURE_BYTES = 150_000


def name_of(page):
    return str(page.relative_to(ROOT))


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """As GitHub spells them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page))


def target_of(page, link):
    path = link.partition("#")[0]
    return (page.parent / path).resolve() if path else page


def targets_of(*pages):
    return {target_of(page, link) for page in pages for link in links_of(page)}


def broken_links(page):
    broken = []
    for link in links_of(page):
        target, anchor = target_of(page, link), link.partition("#")[2]
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_resolves(page):
    assert broken_links(page) == []


def test_a_missing_page_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `page`\n[a](#a-page) [b](gone.md) [c](page.md#comment)\n```sh\n# comment\n```\n")
    assert broken_links(page) == ["gone.md", "page.md#comment"]


def test_the_pages_that_the_program_and_its_examples_name_exist():
    folders = ("examples", "harness", "packaging", "python", "reports", "scripts", "suites")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()]
    named = {page.decode() for path in files for page in re.findall(rb"docs/[\w/-]+\.md", path.read_bytes())}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


def test_the_readme_lists_every_guide_and_the_index_every_reference_page():
    index = DOCS / "reference/README.md"
    assert set(GUIDES) - targets_of(README) == set()
    assert set(REFERENCE) - targets_of(index) == {index}


def test_every_page_and_picture_is_used():
    assert {path for path in DOCS.rglob("*") if path.is_file()} - targets_of(*PAGES) == set()


@pytest.mark.parametrize("guide", GUIDES, ids=name_of)
def test_a_guide_has_a_small_picture(guide):
    sizes = [target.stat().st_size for target in targets_of(guide) if target.suffix == ".png"]
    assert sizes and max(sizes) <= MOST_PICTURE_BYTES


def test_the_pages_outside_the_reference_are_short():
    words = {name_of(page): len(page.read_text().split()) for page in PAGES if page not in REFERENCE}
    assert sum(words.values()) <= MOST_WORDS, words
