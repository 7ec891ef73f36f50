"""`alsr report` on real and on awkward campaigns."""

import re

import alsr_analysis as analysis
import numpy as np
import pandas as pd
import pytest
from alsr_analysis.replay import measures, replay
from bs4 import BeautifulSoup

from jobs.benchmarks.synthetic import write_folder
from tests.support import Workspace

FIGURES = ("solved", "errors", "savings", "ranks", "borders", "surface")


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("real"))
    methods = ["uniform", "std", "entropy-de"]
    space.campaign(problems=["I.12.1", "I.6.2"], methods=methods, seeds=3, max_points=12)
    space.alsr("run", "campaign.toml", "--out", "out")
    return space


def page_of(space):
    return BeautifulSoup((space / "out" / "report" / "index.html").read_text(), "html.parser")


def test_the_report_agrees_with_the_export_and_needs_no_other_file(real):
    done, folder = real.alsr("report", "out"), real / "out" / "report"
    trials = pd.DataFrame(real.export()).astype({"points": float})
    needs = trials["points"].where(trials["status"] == "solved", np.inf)
    expected = needs.groupby([trials["problem"], trials["method"]], sort=False).median()
    medians = pd.read_csv(folder / "medians.csv", dtype=str)
    assert list(medians)[:3] == ["problem", "method", "median_points"]
    assert medians["median_points"].tolist() == [f"{m:g}".replace("inf", "> 12") for m in expected]
    assert pd.read_csv(folder / "recovery.csv")["same"].sum() >= 9

    page = page_of(real)
    assert page.find(class_="headline").text in done.stdout
    assert [image["src"][:22] for image in page("img")] == ["data:image/png;base64,"] * 6
    assert all(page.find(id=link["href"][1:]) for link in page("a"))
    assert not page(["script", "link"]) and trials["formula"][0] in page.text
    for name in FIGURES:
        assert (folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (folder / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_a_replay_gives_the_uncertainty_that_was_stored(real):
    results = analysis.load(real / "out")
    for method in ("std", "entropy-de"):
        cell, record = results.record("I.6.2", method, 1)
        own, *_ = measures(cell, replay(cell, record, 11)).values()
        assert own(np.array([record.queries[11].point]))[0] == record.rounds[-1].uncertainty


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        (("I.6.2", "uniform", 0, 5), "measures no built-in uncertainty"),
        (("I.6.2", "std", 0, 12), "from 3 to 11"),
        (("I.6.2", "std", 7, 5), "no stored trial of seed 7"),
        (("I.6.3", "std", 0, 5), "Did you mean 'I.6.2'"),
    ],
)
def test_a_round_that_cannot_be_drawn_is_refused(real, chosen, message):
    with pytest.raises(ValueError, match=message):
        analysis.plot_surface(analysis.load(real / "out"), *chosen)


def test_users_names_stay_text(space):
    names = ["=cmd|<script>$a_b^$ & 100%", "_[x] 力"]
    campaign = {
        "problem": [{"name": names[0], "formula": "-x", "variables": {"x": [1, 2]}}],
        "method": [{"name": name, "sampler": "uniform"} for name in names],
    }
    write_folder(space / "out", campaign, lambda cell, seed: 5)
    space.alsr("report", "out", "--no-symbolic")
    page, folder = page_of(space), space / "out" / "report"
    assert not page("script") and all(name in page.text for name in names)
    for path in folder.glob("*.csv"):
        assert not re.search(r'(^|,)"?(=|-x)', path.read_text(), re.M), path
    latex = (folder / "medians.tex").read_text()
    assert r"=cmd$|$$<$script$>$\$a\_b\textasciicircum{}\$ \& 100\%" in latex


def test_a_campaign_with_no_trial_yet_says_so_and_leaves_no_stale_figure(space):
    campaign = {"problems": ["I.6.2"], "methods": ["uniform", "std"]}
    write_folder(space / "out", campaign, lambda cell, seed: 5)
    analysis.write_report(analysis.load(space / "out"), space / "out" / "report", (), None)
    space.write("out/report/mine.png", "a user's own file")
    write_folder(space / "out", campaign | {"seeds": [4]}, lambda cell, seed: None)
    done = space.alsr("report", "out")
    assert "nothing can be compared" in done.stdout and "2 of 2 trials are left" in done.stdout
    assert [path.name for path in (space / "out" / "report").glob("*.png")] == ["mine.png"]


def test_an_empty_or_foreign_folder_is_refused_and_left_alone(space):
    (space / "empty").mkdir()
    space.write("results.h5", "not ours")
    for folder in ("empty", ".", "absent"):
        assert "holds no campaign" in space.alsr("report", folder, status=2).stderr
    assert sorted(path.name for path in space.folder.rglob("*")) == ["empty", "results.h5"]
