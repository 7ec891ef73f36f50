"""Tables of made-up campaigns, whose right answers can be worked out by hand."""

import sys

import alsr_analysis as analysis
import numpy as np
import pytest

from alsr import UserError
from alsr.problems.catalogue import catalogue
from jobs.benchmarks.synthetic import cut_short, made_up, write_folder

NEVER = np.inf


def folder_of(path, needs, **keys):
    """`needs` has a list for each problem and method. A pair is a trial cut short, and why."""
    campaign = {
        "problems": list(needs),
        "methods": list(first := next(iter(needs.values()))),
        "seeds": len(next(iter(first.values()))),
        "max_points": 20,
        **keys,
    }

    def trial(cell, seed):
        need = needs[cell.problem][cell.method][seed]
        return cut_short(made_up(cell, seed, need[0]), need[1]) if type(need) is tuple else need

    return write_folder(path, campaign, trial)


def test_medians_are_censored_and_two_unreached_ones_are_no_match(tmp_path):
    needs = {
        "I.6.2": {"uniform": [5, 9, NEVER], "std": [9, 9, 4]},
        "I.12.1": {"uniform": [5, NEVER, NEVER], "std": [NEVER] * 3},
        "I.12.4": {"uniform": [NEVER] * 3, "std": [20, 20, NEVER]},
        "I.12.5": {"uniform": [4, 4, 4], "std": [3, 5, NEVER]},
    }
    results = analysis.load(folder_of(tmp_path, needs))
    medians = analysis.medians(results)
    assert medians["median_points"].tolist() == ["9", "9", "> 20", "> 20", "> 20", "20", "4", "5"]
    assert medians["solved"].tolist() == [2, 3, 1, 0, 0, 2, 3, 2]
    (row,) = analysis.matches(results).itertuples()
    assert (row.matches_or_beats, row.loses, row.undecided, row.problems) == (2, 1, 1, 4)
    assert analysis.unfinished(results).empty


def test_trials_cut_short_give_a_best_and_a_worst_case_and_are_listed(tmp_path):
    needs = {"I.6.2": {"uniform": [8, 8, 8], "std": [(4, "error"), (5, "max_cpu_seconds"), 12]}}
    results = analysis.load(folder_of(tmp_path, needs, max_cpu_seconds=0.5))
    row = analysis.medians(results).iloc[1]
    assert (row.median_points, row.best_case, row.worst_case) == ("6 to > 20", "6", "> 20")
    assert analysis.matches(results)["undecided"].tolist() == [1]
    assert analysis.unfinished(results)["stop_reason"].tolist() == ["error", "max_cpu_seconds"]


def test_an_unfinished_campaign_compares_only_whole_seeds(tmp_path):
    needs = {
        "I.6.2": {"uniform": [10, (6, ""), None], "std": [12, 3, 3]},
        "I.12.1": {"uniform": [None] * 3, "std": [3, 3, 3]},
    }
    results = analysis.load(folder_of(tmp_path, needs))
    medians = analysis.medians(results)
    assert medians["median_points"].tolist() == ["10", "12", "", ""]
    assert medians["seeds"].tolist() == [1, 1, 0, 0]
    assert analysis.unfinished(results)["status"].tolist() == ["paused"] + ["missing"] * 4


def test_a_median_beyond_a_low_cap_loses_to_none_above_it(tmp_path):
    method = [{"name": "short", "sampler": "std", "max_points": 5}]
    needs = {"I.6.2": {"uniform": [12] * 3, "short": [NEVER] * 3}}
    results = analysis.load(folder_of(tmp_path, needs, method=method))
    assert analysis.matches(results)["undecided"].tolist() == [1]
    assert analysis.comparisons(results)["ratio"].tolist() == [1]


def test_effects_and_ranks_use_the_pairing(tmp_path):
    luck = np.arange(3, 11)
    own = {"uniform": list(2 * luck), "normal": list(2 * luck), "std": list(luck)}
    results = analysis.load(folder_of(tmp_path, {"I.6.2": own, "I.12.1": own}))
    overall = analysis.overall(results)
    assert overall["verdict"].tolist() == ["unclear", "fewer", "fewer"]
    assert overall["ratio"].tolist() == pytest.approx([1, 0.5, 0.5])
    row = analysis.comparisons(results, ["normal"]).query("method == 'std'").iloc[0]
    assert (row.points_saved, row.share_won, row.p_value) == (6.5, 1, pytest.approx(2 / 2**8))
    ranks = analysis.ranks(results)
    assert dict(zip(ranks.method, ranks.mean_rank, strict=True)) == {
        "std": 1,
        "uniform": 2.5,
        "normal": 2.5,
    }
    assert analysis.cost(results)["core_hours"].iloc[2] == pytest.approx(
        2 * (luck - 2).sum() / 4 / 3600
    )
    with pytest.raises(UserError, match="Did you mean 'normal'"):
        analysis.overall(results, ["norml"])


def test_folders_pool_equal_settings_and_keep_others_apart(tmp_path):
    needs = {"I.6.2": {"uniform": [4, 6, 8, 10]}}
    first = folder_of(tmp_path / "a", needs, seeds=[0, 1])
    more = folder_of(tmp_path / "b", needs, seeds=[1, 2])
    other = folder_of(tmp_path / "c", needs, seeds=[3], settings={"generations": 7})
    assert analysis.load(first, more).trials["points"].tolist() == [4, 6, 8]
    apart = analysis.load(first, more, other)
    assert apart.methods["method"].tolist() == ["uniform (a)", "uniform (c)"]
    assert not apart.trials["paired"].any()
    assert analysis.medians(analysis.load(first, more, other, pool=True))["median_points"][0] == "7"
    assert apart.rounds().groupby("seed")["points"].max().tolist() == [4, 6, 8, 10]


def test_trials_of_earlier_settings_in_one_folder_stay_out(tmp_path):
    folder_of(tmp_path, {"I.6.2": {"uniform": [4, 4, 4]}}, settings={"generations": 7})
    results = analysis.load(folder_of(tmp_path, {"I.6.2": {"uniform": [9]}}))
    assert results.trials["points"].tolist() == [9] and results.folders[0].earlier == 3


@pytest.mark.parametrize("lead", [0.1, 0.4])
def test_the_interval_of_table_2_covers_the_expected_count(tmp_path, lead):
    rng, names = np.random.default_rng(0), list(catalogue())[:35]
    results = analysis.load(folder_of(tmp_path, {n: {"uniform": [3], "std": [3]} for n in names}))
    rows = []
    for _ in range(50):
        for name in names:
            drawn = np.ceil(rng.lognormal([[2.3], [2.3 - lead]], 0.6, (2, 7)))
            drawn[drawn > 20] = NEVER
            results.paired[name] = results.paired[name]._replace(best=drawn, worst=drawn)
        rows.append(analysis.matches(results)[["matches_or_beats", "low", "high"]].iloc[0])
    counts, low, high = np.transpose(rows)
    assert ((low <= counts) & (counts <= high)).all()
    assert np.mean((low <= counts.mean()) & (counts.mean() <= high)) >= 0.9
    assert np.mean(high - low) < 6 * counts.std()


def test_curves_and_borders_agree_with_the_stored_rounds(tmp_path):
    results = analysis.load(folder_of(tmp_path, {"I.6.2": {"uniform": [5, *[NEVER] * 40]}}))
    curve = analysis.error_curves(results).set_index("points")["median"]
    assert curve[[3, 10, 20]].tolist() == pytest.approx([1 / 3, 1 / 10, 1 / 20])
    chosen = np.vstack(
        [results.queries("I.6.2", "uniform", s).to_numpy()[3:, :2] for s in range(41)]
    )
    (row,) = analysis.choices(results).itertuples()
    assert row.chosen == len(chosen)
    assert row.border == pytest.approx(((chosen <= 1.02) | (chosen >= 2.98)).any(axis=1).mean())
    assert row.border > 0 and row.by_chance == pytest.approx(1 - 0.98**2)


def test_tables_import_no_mpi_and_no_kernel(space):
    folder_of(space / "out", {"I.6.2": {"uniform": [4], "std": [5]}})
    script = "import sys, alsr_analysis as a; r = a.load('out'); a.medians(r); a.overall(r)\n"
    script += "a.choices(r); print({'numba', 'mpi4py', 'matplotlib'} & set(sys.modules))"
    assert space.call(sys.executable, "-c", script).stdout == "set()\n"
