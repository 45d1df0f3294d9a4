"""The README and the manual, run as they are written."""

import importlib.metadata
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from matplotlib import pyplot

import mbr_regret
from mbr_regret.bounds import CLAIMS

ROOT = Path(__file__).parent.parent
PAGES = {p.name: p.read_text("utf-8") for p in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
EXAMPLES = {
    f"{name}-{number}": code
    for name, text in sorted(PAGES.items())
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", text, re.S), 1)
}
SMALLER = {
    "reproduce": "world.size=30 trials=20 replicates=1 delta=0.1 n_values=[1,9]",
    "simulate": "world.size=30 trials=50",
    "explain": "world.size=30 trials=50",
    "verify": "claim=[theorem1,kernel_sharp] delta=0.1 effort=0 trials=200 threads=1",
    "tightness": "n=[10,500] effort=0 rates=false",
    "audit": "n=[1,4,16] trials=20",
    "channels": "grid=[0,1,2] splits=20",
}


def commands(text):
    lines = re.findall(r"^    (?:.* && )?mbr-regret ([a-z].*)", text.replace("\\\n", ""), re.M)
    return [shlex.split(line.partition(" > ")[0], comments=True) for line in lines]


def headings(text):
    return re.findall(r"^#+ (.*)", text, re.M)


@pytest.mark.parametrize("words", commands(PAGES["README.md"]), ids=" ".join)
def test_the_readmes_commands_run_and_fit_a_terminal(cli, words):
    result = cli("", *words, *SMALLER.get(words[0], "").split(), "out=run")
    assert (result.status, result.err) == (0, "")
    assert len(pd.read_csv("run/results.csv"))
    assert max(map(len, result.out.splitlines())) <= 80
    table = cli("latex path=run")
    assert table.status == 0
    assert 2 <= table.out.partition(r"\midrule")[0].count("&") < 12


@pytest.mark.slow
def test_the_tutorial_runs_in_order_and_shows_what_is_printed(cli):
    page = PAGES["tutorial.md"]
    first, sweep, latex = commands(page)
    printed = [line.split() for line in cli("", *first).out.splitlines()]
    shown = re.search(r"prints:\n\n(.*?)\n\n", page, re.S)[1]
    assert all(line.split() in printed for line in shown.splitlines())
    assert cli("", *sweep, *SMALLER["simulate"].split()).status == 0
    files = re.findall(r"`(sweep/.*?)`", page)
    assert files
    assert all(Path(name).is_file() for name in files)
    assert cli("", *latex).out.count(r"\\") == 1 + 5 * 2


@pytest.mark.slow
def test_the_page_on_explain_shows_the_sentence_that_is_printed(cli):
    page = PAGES["explain.md"]
    shown = re.search(r"the answer:\n\n(.*?)\n\n", page, re.S)[1].split()
    assert cli("", *commands(page)[0]).out.split()[: len(shown)] == shown


def test_the_manuals_commands_and_the_helps_examples_have_known_keys(cli):
    names = re.findall(r"^  ([a-z]+)  ", cli("--help").out, re.M)
    assert {words[0] for text in PAGES.values() for words in commands(text)} == set(names)
    helps = [cli(f"{name} --help").out.replace("\n  mbr", "\n    mbr") for name in names]
    assert all(len(commands(text)) == 1 for text in helps)
    for words in commands("\n".join([*PAGES.values(), *helps])):
        assert cli("", *words, "--cfg", "job").status == 0, words


@pytest.mark.parametrize("name", EXAMPLES)
def test_python_examples_run(name, tmp_path, monkeypatch):
    if "sentence-transformers" in EXAMPLES[name]:
        pytest.importorskip("sentence_transformers")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    exec(EXAMPLES[name], {})
    pyplot.close("all")


@pytest.mark.parametrize("name", sorted(PAGES))
def test_links_lead_somewhere(name):
    page = ROOT / name if name == "README.md" else ROOT / "docs" / name
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[name]):
        file = page.parent / target if target else page
        assert file.is_file(), target
        if anchor:
            found = headings(PAGES[file.name])
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in found}
    assert name == "README.md" or f"(docs/{name})" in PAGES["README.md"]


def test_every_claim_is_documented_and_every_sound_one_has_its_proof():
    for name, claim in CLAIMS.items():
        assert f"`{name}`" in PAGES["bounds.md"]
        assert claim.family != "sound" or claim.source in headings(PAGES["proofs.md"])


def test_the_table_of_sound_bounds_marks_their_inputs():
    for cell in re.findall(r"^\| (`.*?) \|", PAGES["bounds.md"].partition("## Sound")[2], re.M):
        for name, marks in re.findall(r"`(\w+)`([ *+]*)", cell):
            claim = CLAIMS[name]
            assert ("+" in marks) == ("model_gap" in set(claim.inputs) - set(claim.required)), name
            assert "*" not in marks or "dataset_size" not in claim.inputs, name


@pytest.mark.parametrize("package", ["bounds", "simulate", "pools", "figures", "experiments"])
def test_every_public_name_is_documented(package):
    module = importlib.import_module(f"mbr_regret.{package}")
    for name in set(module.__all__) - set(CLAIMS):
        assert f"`{name}`" in PAGES["python.md"]


def test_the_citation_names_this_version():
    version = importlib.metadata.version("mbr-regret")
    assert mbr_regret.__version__ == version
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
