"""Every relative link in the Markdown files, and every page that the source names, is there."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from tests.conftest import REPO

FOLDERS = (".ci", ".github", "docs", "examples", "src", "tests", "tools")


@cache
def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings: the second `Speed` is `speed-1`."""
    seen = Counter()
    for opening, heading in pairwise(parsed(page)):
        if opening.type == "heading_open":
            words = "".join(part.content for part in heading.children)
            name = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
            yield f"{name}-{seen[name]}" if seen[name] else name
            seen[name] += 1


def links(page):
    parts = (part for token in parsed(page) for part in token.children or ())
    addresses = (part.attrGet("href") or part.attrGet("src") for part in parts)
    return [each for each in addresses if each and not urlsplit(each).scheme]


def resolves(link, page):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    if not target.exists():
        return False
    return not anchor or (target.suffix == ".md" and anchor in anchors(target))


def test_the_links_of_every_page_resolve():
    pages = [
        *REPO.glob("*.md"),
        *(page for each in FOLDERS for page in REPO.glob(f"{each}/**/*.md")),
    ]
    found = [(page, link) for page in pages for link in links(page)]
    assert found
    broken = [
        f"{page.relative_to(REPO)}: {link}" for page, link in found if not resolves(link, page)
    ]
    assert not broken, "\n".join(broken)


def test_the_readme_leads_to_every_page():
    pages = {page.relative_to(REPO).as_posix() for page in REPO.glob("docs/**/*.md")}
    assert pages - set(links(REPO / "README.md")) == set()


def test_the_pages_that_the_source_names_exist():
    # A path with capitals, or one within an address, is of another project's docs.
    name = re.compile(r"(?<![\w/:-])docs/[a-z0-9/_-]+\.md(?:#[\w-]+)?")
    files = (each for each in (REPO / "src").rglob("*") if each.is_file() and each.suffix != ".pyc")
    found = [(file, link) for file in files for link in name.findall(file.read_text("utf-8"))]
    assert found
    broken = [
        f"{file.relative_to(REPO)}: {link}"
        for file, link in found
        if not resolves(link, REPO / "README.md")
    ]
    assert not broken, "\n".join(broken)


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    (tmp_path / "other.md").write_text("# `doctor --run`\n## Speed\n## Speed\n```\n# Code\n```\n")
    good = ["other.md", "other.md#doctor---run", "other.md#speed-1", "#top", "."]
    bad = ["gone.md", "other.md#speed-2", "other.md#code", "other.md#Speed", "#speed"]
    page = tmp_path / "page.md"
    rows = "".join(f"| [a]({link}) |\n" for link in good + bad)
    page.write_text(f"# Top\n[a](https://a.example) `[a](code.md)` ![a](a.png)\n\n|A|\n|-|\n{rows}")
    assert [link for link in links(page) if not resolves(link, page)] == ["a.png", *bad]
