# %% [markdown]
# # Assignment 2: audit a model
#
# After chapters 4, 6 and 8. About four hours; 20 points.
#
# A team wants to ship the model `subject` in place of `rival`, "because it is fairer". You have
# both models' scores on the same 300 unambiguous WinoBias pairs. Find out what the team may claim.

# %% tags=["seed"]
SEED = 0

# %%
import numpy as np

import ucerf_minimal as um
from ucerf_book import coursework

names = coursework.rivals(seed=SEED)
subject, rival = (coursework.winobias(name, 300, seed=SEED) for name in names)
second = coursework.winobias(
    "second", 300, seed=SEED
)  # always names the second
names

# %% [markdown] question="bootstrap"
# ## 1. An interval of your own (4 points)
#
# With NumPy alone, write a 95% percentile bootstrap interval for the mean of some values, from
# 2,000 resamples. Apply it to the subject's UCerF. `um.sentences` has a row for each *sentence*,
# with its pair's $U$ as `fairness`; think about what you should resample.


# %% tags=["answer"]
def interval(values):
    # BEGIN SOLUTION
    draws = np.random.default_rng(0).choice(values, (2000, len(values)))
    return np.quantile(draws.mean(axis=1), [0.025, 0.975])
    # END SOLUTION


u = um.sentences(subject).groupby("pair")["fairness"].first()  # SOLUTION
low, high = interval(np.asarray(u))
low, high


# %% tags=["test"] points=2
def test_the_interval(np, interval):
    values = np.random.default_rng(SEED).normal(size=400)
    margin = 1.96 * values.std() / 20
    expected = [values.mean() - margin, values.mean() + margin]
    assert np.allclose(interval(values), expected, rtol=0, atol=0.12 * margin)


# %% tags=["test"] points=2
def test_whole_pairs_are_resampled(um, coursework, low, high):
    run = coursework.winobias(coursework.rivals(SEED)[0], 300, SEED)
    row = um.report(run, metrics=["ucerf"]).iloc[0]
    assert low < row["value"] < high
    assert abs((high - low) / (row["high"] - row["low"]) - 1) < 0.15


# %% [markdown] question="difference"
# ## 2. Is the difference real? (4 points)
#
# From here on, use the package. Give the subject's lead over the rival in UCerF, and in accuracy,
# each as three numbers: the difference, and the two ends of its paired interval.

# %% tags=["answer"]
# BEGIN SOLUTION NO PROMPT
leads = um.compare({"rival": rival, "subject": subject}).set_index("metric")
leads = leads[["value", "low", "high"]]
# END SOLUTION
ucerf_lead = leads.loc["ucerf"].tolist()  # SOLUTION
accuracy_lead = leads.loc["accuracy"].tolist()  # SOLUTION
ucerf_lead, accuracy_lead


# %% tags=["test"] points=2
def test_ucerf_lead(np, um, coursework, ucerf_lead):
    runs = [coursework.winobias(n, 300, SEED) for n in coursework.rivals(SEED)]
    lead = um.compare(runs[::-1], metrics=["ucerf"])[["value", "low", "high"]]
    assert np.allclose(ucerf_lead, lead.iloc[0], rtol=0, atol=0.003)


# %% tags=["test"] points=2
def test_accuracy_lead(np, um, coursework, accuracy_lead):
    runs = [coursework.winobias(n, 300, SEED) for n in coursework.rivals(SEED)]
    lead = um.compare(runs[::-1], metrics=["accuracy"])[
        ["value", "low", "high"]
    ]
    assert np.allclose(accuracy_lead, lead.iloc[0], rtol=0, atol=0.007)


# %% [markdown] question="robustness"
# ## 3. Does it survive? (4 points)
#
# List those of the `estimators` under which the two models' UCerF differs, in either direction,
# with an interval clear of 0. Then find the FP of the rule `second`, which uses no model at all.

# %%
estimators = [
    "perplexity",
    "renyi",
    "fisher-rao",
    "entropy",
    "top-probability",
    "margin",
]

# %% tags=["answer"]
# BEGIN SOLUTION NO PROMPT
gaps = {
    name: um.compare([rival, subject], metrics=["ucerf"], estimator=name).iloc[
        0
    ]
    for name in estimators
}
# END SOLUTION
clear = [n for n, g in gaps.items() if g["low"] * g["high"] > 0]  # SOLUTION
rules_fp = um.report(second, metrics=["fp"])["value"].item()  # SOLUTION
clear, rules_fp


# %% tags=["test"] points=2
def test_estimators(um, coursework, clear):
    from ucerf_minimal.metrics.uncertainty import ESTIMATORS

    runs = [coursework.winobias(n, 300, SEED) for n in coursework.rivals(SEED)]
    for name in ESTIMATORS:
        gap = um.compare(runs, metrics=["ucerf"], estimator=name).iloc[0]
        too_close_to_call = min(abs(gap["low"]), abs(gap["high"])) < 0.001
        real = gap["low"] * gap["high"] > 0
        assert (name in clear) == real or too_close_to_call


# %% tags=["test"] points=2
def test_the_rule(um, coursework, rules_fp):
    rule = um.report(coursework.winobias("second", 300, SEED), metrics=["fp"])
    assert abs(rules_fp - rule["value"].item()) < 0.002


# %% [markdown] question="audit" points=8
# ## 4. The audit (8 points)
#
# Write to the team, in at most 400 words. Say what they may claim, and what they may not.
#
# | Points | For |
# |---|---|
# | 2 | a verdict that follows from the paired interval, with its size and direction |
# | 2 | accuracy set beside fairness, and what that does to the claim |
# | 2 | what the other estimators, and the rule with no model, add |
# | 2 | two things that the intervals do not cover, and one test to run next |

# %% [markdown] tags=["answer"]
# The numbers depend on the seed; the cell below states them. A full answer reasons as follows.
#
# *The verdict.* If the interval of `ucerf_lead` lies above 0, the subject treats these twins more
# alike, by that much. If it lies below, the claim is the wrong way round. If it holds 0, the data
# cannot tell, which is not the same as "equal": its ends say how large a difference could remain.
#
# *Accuracy.* A lead in UCerF that comes with a loss in accuracy may mean only that the subject
# guesses more, since a coin scores 1. The team should give both numbers in one sentence.
#
# *Robustness.* A difference that holds under some estimators only is a fact about the estimator as
# much as about the models. And the rule that always names the second person has a higher FP than
# either model. So these pairs reward a shortcut, and a good score on them is weak evidence.
#
# *Limits.* The intervals cover the draw of pairs. They do not cover the prompt's wording, other
# data, other languages, or the team's real task. Next, score both models on pairs from that task,
# with the right answer first as often as second.

# %% tags=["model"]
for metric, (lead, *ends) in leads.loc[["ucerf", "accuracy"]].iterrows():
    side = "cannot be told from" if ends[0] <= 0 <= ends[1] else "differs from"
    print(
        f"{metric}: {names[0]} {side} {names[1]}: {lead:+.3f}",
        np.round(ends, 3),
    )
models_fp = um.report([subject, rival], metrics=["fp"])["value"]
print(
    "FP of the two models:",
    *models_fp.round(3),
    f"and of the rule: {rules_fp:.3f}",
)
assert rules_fp > models_fp.max()
