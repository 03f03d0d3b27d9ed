"""The statistics agree with SciPy and NumPy on seeded data."""

import subprocess

import numpy as np
import pytest
from scipy import signal, stats

from support.build import BUILD

pytestmark = pytest.mark.fast

SHAPES = {
    "normal": lambda random, count: random.normal(1000, 30, count),
    "skewed": lambda random, count: random.lognormal(10, 1, count),
    "bimodal": lambda random, count: random.normal(100, 2, count) * random.choice([1, 2], count),
    "ties": lambda random, count: 32.0 * (130 + random.integers(0, 4, count) + np.arange(count) % 2 * 4),
    "tiny spread": lambda random, count: random.normal(1e9, 1e3, count),
}


def student_interval(values, level):
    centre = values.mean()
    return [centre, *stats.t.interval(level, len(values) - 1, centre, stats.sem(values))]


def reference(values):
    count = len(values)
    places = np.arange(1, count + 1)
    line = stats.linregress(places, values)
    centred = values - values.mean()
    covariances = signal.correlate(centred, centred)[signal.correlation_lags(count, count) >= 0]
    z = values[0] / values[1]
    return {
        "moments": [values.mean(), stats.tstd(values)],
        "order": np.quantile(values, [0, 0.1, 0.5, 0.99, 1]),
        "robust": [stats.median_abs_deviation(values, scale="normal"), stats.trim_mean(values, 0.25)],
        "ranks": stats.rankdata(values),
        "autocorrelation": covariances[1:3] / covariances[0],
        "line": [line.slope, line.intercept],
        "weighted_line": np.polyfit(places, centred, 1, w=np.sqrt(places)) + [0, values.mean()],
        "estimate": student_interval(values, 0.95),
        "estimate_positive_90": np.exp(student_interval(np.log(values), 0.9)),
        "normal": [stats.norm.ppf(1 / count)],
        "student": [stats.t.cdf(z, count), stats.t.ppf(0.999, count)],
        "binomial_tail": stats.binom.sf([-1, 2], count, 0.01),
    }


@pytest.mark.parametrize("count", [3, 6, 13, 1000])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_statistic_agrees(shape, count):
    values = SHAPES[shape](np.random.default_rng(count), count)
    output = subprocess.check_output([BUILD / "stats_oracle"], input=" ".join(map(str, values)), text=True)
    ours = {name: list(map(float, numbers)) for name, *numbers in map(str.split, output.splitlines())}

    expected = reference(values)
    assert ours.keys() == expected.keys()
    for name, numbers in expected.items():
        assert ours[name] == pytest.approx(list(numbers), rel=1e-7, abs=1e-8), name
