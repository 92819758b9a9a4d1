"""The docs' links and paths lead somewhere, and the README's program prints what it shows."""

import re
from fnmatch import fnmatch
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
EXAMPLE = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
FOLDERS = "benchmarks cli compiler docs driver examples icd runtime src tests tools".split()  # noqa: SIM905
BUILT = ("build/", "lanecl_", "benchmarks/results")  # what a build or a measurement writes
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return EXAMPLE.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def spelled_out(path):
    """`a/{b,c}.h` is `a/b.h` and `a/c.h`."""
    if choice := re.search(r"\{(.*?)\}", path):
        return [p for w in choice[1].split(",") for p in spelled_out(path.replace(choice[0], w, 1))]
    return [path]


@pytest.fixture(scope="module")
def project_paths():
    found = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    return [f"/{path.relative_to(ROOT)}" for path in (*ROOT.iterdir(), *found)]


@every_page
def test_links(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


@every_page
def test_paths(page, project_paths):
    """A path may leave out the folders that its section has named."""
    named = re.findall(r"`([a-z_][\w{},*/]*(?:/|\.py|\.h|/[\w{},*]+\.\w+))`", prose(page))
    if page.parent.name == "contributing":
        named += re.findall(r"`([a-z_][\w{},*]*\.(?:c|cl|ll))`", prose(page))
    from_root = rf"(?<![\w/.$-])(?:{'|'.join(FOLDERS)})/[\w/]+\.\w+"
    named += re.findall(from_root, "".join(EXAMPLE.findall(page.read_text("utf-8"))))
    missing = [
        path
        for written in named
        for path in spelled_out(written.rstrip("/"))
        if not path.startswith(BUILT)
        and not any(fnmatch(known, f"*/{path}") for known in project_paths)
    ]
    assert not missing


@every_page
def test_no_conflict_marks(page):
    assert not re.search(r"^(<{7}|>{7}) ", page.read_text("utf-8"), re.MULTILINE)


def test_every_page_is_listed_in_the_readme():
    readme = (ROOT / "README.md").read_text("utf-8")
    pages = (str(page.relative_to(ROOT)) for page in PAGES if page.name != "README.md")
    assert not [page for page in pages if f"]({page})" not in readme]


def test_the_readmes_program(run_python):
    readme = (ROOT / "README.md").read_text("utf-8")
    program = (ROOT / "examples/squares.py").read_text()
    assert f"```python\n{program}```" in readme
    assert f"examples/squares.py\n{run_python(program).stdout}```" in readme
