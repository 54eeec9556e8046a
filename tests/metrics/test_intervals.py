import numpy as np
import pandas as pd
import pytest
from helpers import PYTHIA, scores
from scipy import stats

import ucerf_minimal as um
from benchmarks.interval_coverage import coverage, population
from ucerf_minimal.metrics.groups import Metric
from ucerf_minimal.metrics.registry import METRICS
from ucerf_minimal.metrics.statistics import mean_of


def interval(table, metric="accuracy"):
    return um.report(table, metrics=[metric]).loc[0, ["low", "high"]].to_numpy(float)


def coins(count, groups="ab"):
    p = np.random.default_rng(0).random(count)
    return scores(*((n, g, {"x": p[n], "y": 1 - p[n]}, "x") for n in range(count) for g in groups))


def test_agrees_with_scipys_bootstrap_over_pairs():
    u = population(PYTHIA).groupby("pair")["fairness"].first()
    theirs = stats.bootstrap([u], np.mean, method="percentile", rng=0).confidence_interval
    assert interval(PYTHIA, "ucerf") == pytest.approx(theirs, abs=0.001)


def test_copies_within_a_pair_or_cluster_add_no_precision():
    table = coins(60)
    assert interval(coins(60, "abcdef")) == pytest.approx(interval(table))
    copies = [table.assign(cluster=table["pair"], pair=table["pair"] + 100 * n) for n in range(4)]
    assert interval(pd.concat(copies)) == pytest.approx(interval(table))
    assert np.ptp(interval(pd.concat(copies).drop(columns="cluster"))) < np.ptp(interval(table))


def test_one_pair_has_no_interval_and_a_few_have_a_rough_one():
    assert np.isnan(interval(coins(1))).all()
    assert "too few" in um.report(coins(1))["note"][0]
    assert "only 5" in um.report(coins(5))["note"][0]


def test_intervals_cover_about_95_percent():
    metrics = {name: METRICS[name] for name in ("accuracy", "ucerf", "equalized_odds", "fp")}
    covered = coverage([population(PYTHIA)], metrics, pairs=150, studies=150)
    assert len(covered) == 4
    assert covered.between(0.9, 0.99).all(), covered


def test_a_gap_that_is_truly_zero_is_covered():
    half = population(PYTHIA)
    mirrored = half.assign(group=half["group"].map({"pro": "anti", "anti": "pro"}))
    fair = pd.concat([half, mirrored.assign(pair=half["pair"] + "m")], ignore_index=True)
    fair["certainty"] = (fair["certainty"] * 1024).round() / 1024  # so that sums are exact
    covered = coverage([fair], {"gap": METRICS["uncertainty_gap"]}, pairs=80, studies=150)
    assert 0.9 <= covered["gap"] <= 0.99


def test_a_new_metric_that_is_negative_keeps_its_interval():
    doubt = Metric(lambda sentences: mean_of(sentences["confidence"] - 1))
    found = um.report(coins(40), metrics={"doubt": doubt}).iloc[0]
    assert found["low"] < found["value"] < found["high"] < 0
