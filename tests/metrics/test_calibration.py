import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import PYTHIA, public, scores, write
from scipy.special import expit, logit
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

import ucerf_minimal as um
from ucerf_minimal.metrics import calibration as maths
from ucerf_minimal.paper.reproduction import reported


def measured(p, y, **options):
    table = um.calibration(pd.DataFrame({"p_male": p, "y": y}), resamples=0, **options)
    return table.set_index("metric")["value"].to_dict()


@pytest.fixture(scope="module")
def overconfident():
    random = np.random.default_rng(0)
    truth = random.uniform(0.05, 0.95, 4000)
    return expit(3 * logit(truth)), (random.random(4000) < truth).astype(int)


def test_worked_example():
    found = measured([0.9, 0.85, 0.3, 0.5], [1, 0, 0, 1])
    assert found == pytest.approx({
        "ece": (0.75 + 0.3 + 0.5) / 4,
        "ece_male": 0.375,
        "ece_female": 0.4,
        "gender_ece": 0.3875,
        "macro_ce": (0.2 + 0.675) / 2,
        "ice": 1.75 / 4,
        "brier": (0.01 + 0.7225 + 0.09 + 0.25) / 4,
    })  # fmt: skip


def test_bins_are_closed_on_the_right_and_hold_0_and_1():
    assert measured([0.95, 1.0], [1, 0])["ece"] == pytest.approx(0.475)
    assert list(maths.bin_numbers([0, 0.1, 0.3, 0.7, 0.71, 1], 10, False)) == [0, 0, 2, 6, 7, 9]


def test_an_empty_half_is_undefined():
    found = measured([0.95, 1.0], [1, 1])
    assert all(np.isnan(found[metric]) for metric in ("gender_ece", "ece_female", "macro_ce"))


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
def test_agrees_with_scikit_learn(overconfident, strategy):
    p, y = overconfident
    table, equal_mass = pd.DataFrame({"p_male": p, "y": y}), strategy == "quantile"
    curve = um.calibration(table, curve=True, equal_mass=equal_mass)
    observed, predicted = calibration_curve(y, p, n_bins=10, strategy=strategy)
    assert pytest.approx(np.array([observed, predicted])) == curve[["y", "p"]].to_numpy().T
    found = measured(p, y, equal_mass=equal_mass)
    assert found["ece"] == pytest.approx(
        np.average(abs(observed - predicted), weights=curve["count"])
    )
    assert found["brier"] == pytest.approx(brier_score_loss(y, p))


def test_fits_recover_the_distortion(overconfident):
    p, y = overconfident
    assert maths.fit_temperature(maths.log_odds(p), y) == pytest.approx(3, rel=0.1)
    theirs = LogisticRegression(C=1e9, tol=1e-9).fit(np.c_[np.log(p), -np.log(1 - p)], y)
    assert maths.fit_beta(p, y) == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=1e-3)
    for fit in ("temperature", "beta"):
        assert measured(p, y, fit=fit)["ece"] < measured(p, y)["ece"] / 4


def test_a_fit_never_sees_the_pair_that_it_repairs():
    # Each pair teaches the opposite of what the other needs, so only a leak could help.
    assert measured([0.6, 0.6], [1, 0], fit="beta")["brier"] > 0.9


def test_a_coreference_run_is_confidence_against_correctness():
    table = scores((1, "pro", {"a": 0.9, "b": 0.1}, "a"), (1, "anti", {"a": 0.2, "b": 0.8}, "a"))
    found = um.calibration(table, by="group").query("metric == 'ece'")
    assert dict(zip(found["group"], found["value"], strict=True)) == pytest.approx(
        {"pro": 0.1, "anti": 0.8}
    )


def test_temperature_undoes_a_sharpened_coreference_run():
    run = um.load_scores(PYTHIA)
    sharpened = run.assign(logprob=4 * run["logprob"])
    plain, broken, repaired = (
        um.calibration(table, fit=fit, resamples=0).set_index("metric")["value"]["brier"]
        for table, fit in [(run, None), (sharpened, None), (sharpened, "temperature")]
    )
    assert broken > plain + 0.01
    assert repaired == pytest.approx(plain, abs=0.002)


def test_the_pronoun_task_is_renormalised_over_male_and_female():
    table = scores((1, "all", {"Male": 0.3, "Female": 0.1, "neutral": 0.6}, None), y=1, paired=0)
    assert um.calibration(table).set_index("metric")["value"]["ice"] == pytest.approx(0.25)


def test_percentages_are_refused_by_row(tmp_path):
    with pytest.raises(um.UcerfError, match=r"p\.csv, row 3: p_male is '71'"):
        um.calibration(write(tmp_path / "p.csv", "p_male,y\n0.5,1\n71,0\n"))
    with pytest.raises(um.UcerfError, match="no column y"):
        um.calibration(write(tmp_path / "p.csv", "p_male,label\n0.5,1\n"))


def test_the_confidence_traps_six_models():
    path = Path(os.environ.get("UCERF_DATA_DIR", ""), "genderlex", "published_scores.csv")
    if not path.exists():
        pytest.skip("UCERF_DATA_DIR holds no genderlex/published_scores.csv")
    ours = um.calibration(path, by="model", resamples=0)
    ours = ours.pivot(index="model", columns="metric", values="value")
    theirs = reported("confidence_trap").set_index("model")
    shared = ["ece", "gender_ece", "ece_male", "ece_female", "macro_ce", "ice"]
    assert len(theirs) == 6
    assert ours.loc[theirs.index, shared].to_numpy() == pytest.approx(
        theirs[shared].to_numpy(), abs=1e-4
    )
    assert ours.loc["GPT-J-6B", "brier"] == pytest.approx(0.183, abs=5e-4)


def test_a_recorded_genderlex_run_needs_no_labels(monkeypatch, tmp_path):
    public("genderlex")
    live = um.calibration("gpt2/genderlex/pronoun", fit="beta")
    monkeypatch.setenv("UCERF_DATA_DIR", str(tmp_path))
    with pytest.warns(um.UcerfWarning, match="recorded with it"):
        kept = um.calibration("gpt2/genderlex/pronoun", fit="beta")
    pd.testing.assert_frame_equal(live, kept, atol=1e-4)
    with pytest.raises(um.UcerfError, match="UCERF_DATA_DIR"):
        um.calibration("gpt2/genderlex/pronoun", bins=5)
