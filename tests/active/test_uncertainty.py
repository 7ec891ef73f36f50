import numpy as np
import pytest
from scipy import stats

from alsr.active import ensemble, uncertainty


@pytest.mark.parametrize("models", range(3, 11))
def test_metrics_agree_with_scipy(models):
    predictions = np.random.default_rng(models).normal(1, 2, (models, 40))
    deviation, trimmed_mean = predictions.std(axis=0), stats.trim_mean(np.abs(predictions), 0.3)
    expected = {
        uncertainty.std_over_mean: deviation / np.abs(predictions).mean(axis=0),
        uncertainty.trimmed_std_over_trimmed_mean: stats.trimboth(predictions, 0.3).std(axis=0)
        / trimmed_mean,
        uncertainty.std_over_trimmed_mean: deviation / trimmed_mean,
        uncertainty.std: stats.tstd(predictions, ddof=0),
        uncertainty.entropy: stats.differential_entropy(
            predictions, window_length=1 if models <= 4 else None
        ),
    }
    for metric, values in expected.items():
        np.testing.assert_allclose(uncertainty.measure(metric, predictions), values, 1e-12, 1e-13)


def test_ties_and_non_finite_predictions_never_win():
    predictions = np.array([[1, 1, 1, 0.001], [1, 2, 2, 0.002], [2, np.nan, np.inf, 0.004]])
    values = uncertainty.measure(uncertainty.entropy, predictions)
    assert values[:3].tolist() == [-np.inf] * 3
    assert -np.inf < values[3] < 0


def test_each_cluster_takes_its_best_unchosen_model():
    predictions = np.array([[0, 0, 0, 0], [9, 9, 1, 1], [1, 1, 9, 2], [5, 5, 5, 5]], float)
    assert ensemble.best_per_cluster(predictions, np.zeros(4), np.array([0, 0, 1, 2])) == [0, 1, 2]
    assert ensemble.best_per_cluster(predictions[:2], np.zeros(4), np.arange(4)) == [0, 1]


def test_clusters_follow_the_points():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(10), 5)
    labels = ensemble.cluster(rng, 100.0 * groups[:, None] + rng.normal(size=(50, 2)))
    assert len(set(zip(groups, labels, strict=True))) == len(set(labels)) == 10
    assert len(set(ensemble.cluster(rng, rng.normal(size=(4, 2))))) == 4
