"""The manual's commands run, and its links lead somewhere."""

import re
import sys

import pytest
import sympy

from alsr.campaign.load import load_campaign
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S
    )


def test_the_tutorial_runs_and_finds_what_it_says(space):
    output = space.call("bash", "-ec", "\n".join(blocks("tutorial.md", "bash"))).stdout
    assert re.search(r"P = 8\.\d+\*n\*Temp/V\n", output)
    assert "so they reproduce it" in output
    for name, terms in (("hares", {(1, 0), (1, 1)}), ("lynx", {(0, 1), (1, 1)})):
        formula = re.search(rf"d{name}/dt = (.*)", output)[1]
        assert set(sympy.Poly(formula, *sympy.symbols("hares lynx")).monoms()) == terms
    assert (space / "gas.png").exists() and (space / "predators.png").exists()


def test_the_python_examples_run(space):
    output = space.call(sys.executable, "-c", "\n".join(blocks("python.md", "python"))).stdout
    assert output.count("0.5*m*v**2") == 2


def test_the_manuals_fusion_campaign_loads(space):
    space.table("wine.csv", "acid,sugar,quality", [1, 2, 3], [5, 3, 4], [4, 5, 7])
    assert len(load_campaign(space.write("c.toml", blocks("fusion.md", "toml")[0])).cells) == 15


def test_the_examples_read_results_with_h5py_alone_and_as_data_frames(space):
    space.campaign(problems=["I.12.1"])
    space.alsr("run", "campaign.toml", "--out", "out")
    assert (
        "I.12.1 (3, 2)" in space.call(sys.executable, "-c", *blocks("results.md", "python")).stdout
    )
    assert "I.12.1" in space.call(sys.executable, "-c", *blocks("analysis.md", "python")).stdout


@pytest.mark.parametrize(
    "path",
    sorted({*(ROOT / "jobs").rglob("*.toml")} - {*(ROOT / "jobs" / "fusion").glob("*")}),
    ids=lambda path: path.name,
)
def test_the_campaigns_in_jobs_load(path):
    assert load_campaign(path).cells


def test_the_manuals_first_campaign_loads(space):
    manifest = load_campaign(space.write("c.toml", blocks("campaigns.md", "toml")[0]))
    assert manifest.problems == ["I.6.2", "ideal-gas"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
