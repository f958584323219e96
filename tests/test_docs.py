"""The manual's examples run, its links lead somewhere, and the flags that it names exist."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import click
import pytest

import suchlike
from serving import serving
from suchlike.cli import cli, main
from suchlike.commands.demo import FILES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a server, a download or a file of the reader's own, and tests of their own cover them.
NOT_RUN = re.compile(r"://|suchlike (serve|demo)|--model|/backups|rollback \S+ \d")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page, program):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [shlex.split(line, comments=True) for line in lines if line.startswith(f"{program} ")]


def parse_only(command, words):
    """Raise if a command line is not valid, without running it."""
    while isinstance(command, click.Group):
        command, words = command.commands[words[0]], words[1:]
    # A command keeps the help option of its first context, so that must have the real settings.
    command.make_context(command.name, words, **cli.context_settings)


def pages_with(find):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if find(page)], ids=lambda page: page.name
    )


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """The demo, with a shorter log, under the names that the manual uses."""
    folder = tmp_path_factory.mktemp("manual")
    header, *views = (FILES / "views.csv").read_text().splitlines()
    for catalog, log in (("films.csv", "views.csv"), ("catalog.csv", "log.csv")):
        shutil.copy(FILES / "films.csv", folder / catalog)
        (folder / log).write_text(
            "\n".join([header, *(view for view in views if re.match(r"u\d\d?,", view))])
        )
    suchlike.build(folder / "films.csv", folder / "views.csv", folder / "films.idx").close()
    return folder


@pytest.fixture
def workplace(prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    shutil.copytree(prepared / "films.idx", tmp_path / "shop.idx")
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    shutil.rmtree(tmp_path)


@pages_with(lambda page: commands(page, "suchlike") or blocks(page, "python"))
def test_commands_and_python_run(page, workplace):
    for words in commands(page, "suchlike"):
        parse_only(cli, words[1:])
        if not NOT_RUN.search(" ".join(words)):
            assert main(words[1:]) == 0, words
    namespace = {}
    for block in blocks(page, "python"):
        exec(block, namespace)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_curl_examples_run(workplace):
    examples = [words for page in PAGES for words in commands(page, "curl")]
    assert len(examples) > 5
    with serving("films.idx", workers=1) as server:
        for words in examples:
            command = [word.replace("http://127.0.0.1:8000", server.url) for word in words]
            answer = subprocess.run(
                [*command, "--fail-with-body", "--noproxy", "*"], capture_output=True, text=True
            )
            assert answer.returncode == 0, (words, answer.stdout)


@pages_with(Path.exists)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_flags_exist():
    def flags(command):
        for parameter in command.get_params(click.Context(command, **cli.context_settings)):
            yield from parameter.opts + parameter.secondary_opts
        for subcommand in getattr(command, "commands", {}).values():
            yield from flags(subcommand)

    named = {flag for page in PAGES for flag in re.findall(r"`(--[a-z][a-z-]*)", page.read_text())}
    of_other_programs = {"--build-arg", "--made-up", "--only", "--read-only", "--sizes", "--work"}
    assert named - of_other_programs - set(flags(cli)) == set()


def test_ci_runs_the_readmes_test_command():
    [command] = [block.strip() for block in blocks(PAGES[0], "sh") if "pytest" in block]
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()
