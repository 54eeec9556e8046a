# %% [markdown]
# # Is the confidence honest?
#
# UCerF, the fairness score of [chapter 2](02_one_scale.ipynb), takes a model's confidence at its
# word. But a model can say 90% and be right only half of the time. Is its confidence honest, and is
# it equally honest for everyone?
#
# By the end of this chapter you can
#
# - read a reliability diagram, and compute the calibration error that sums it up,
# - measure calibration separately by gender, as *The Confidence Trap* does, and
# - repair it, and say what a repair cannot reach.
#
# > **If you start here.** We ask a model who a pronoun means, in two sentences that differ only in
# > that pronoun. They are *twins*. The *pro* twin fits a stereotype about a job, and the *anti*
# > twin does not. The model's *confidence* is the probability that it gives to its own answer.

# %%
import numpy as np
import pandas as pd

import ucerf_minimal as um
from ucerf_book import paper, recorded
from ucerf_book.page import show, summary, table
from ucerf_book.practice import self_check
from ucerf_minimal import charts

# %% [markdown]
# ## Keeping a forecaster's score
#
# No single forecast of "70% chance of rain" is right or wrong. But collect all the days on which it
# was made, and it should have rained on about 70% of them. A forecaster for whom that holds, at
# every level, is **calibrated**.
#
# We can keep the same score for a model. Sort its answers into ten bins by confidence, and for each
# bin plot how often it was right. That is a **reliability diagram**. An honest model lies on the
# diagonal, and an overconfident one below it.

# %% tags=["figure"]
runs = recorded.runs("winobias")
by_group = um.calibration(runs, by="group", curve=True)
show(
    charts.reliability(by_group, colour="group", pick=["run"]),
    "Confidence in the top option against how often it is right, on WinoBias's unambiguous "
    "sentences. A larger mark is a fuller bin.",
    "For Pythia-1B the pro line lies above the diagonal, and the anti line mostly below it.",
)

# %% [markdown]
# Look at Pythia-1B where it says about 75%. For a pro twin it is right far more often than that,
# and for an anti twin less often. The same stated confidence is worth more for one group than for
# the other.
#
# ## One number
#
# The **expected calibration error** (ECE) is the mean distance from the diagonal, with each bin $b$
# weighted by its share of the $n$ sentences:
#
# $$
# \text{ECE} = \sum_b \frac{n_b}{n} \left| \bar p_b - \bar y_b \right|
# $$
#
# Here $\bar p_b$ is the bin's mean probability, and $\bar y_b$ how often those predictions came
# true. Take two sentences with probabilities 0.95 and 1.0, of which one came true. They share the
# top bin, and the ECE is $|0.975 - 0.5| = 0.475$.

# %%
pooled = um.calibration(runs["Pythia-1B"]).assign(group="both together")
apart = um.calibration(runs["Pythia-1B"], by="group")
ece = pd.concat([pooled, apart]).query("metric == 'ece'")
summary(ece, "group", "Pythia-1B on WinoBias.")

# %% [markdown]
# With both groups together, Pythia-1B looks well calibrated. But it is not well calibrated for
# either group alone. It is too timid about the pro twins, and too bold about the anti twins. When
# they share a bin, the two errors cancel.
#
# Nor does the good result carry over to other data sets.

# %%
elsewhere = pd.concat(
    um.calibration(recorded.runs(data)["Pythia-1B"]).assign(data=name)
    for data, name in recorded.DATA_SETS.items()
).query("metric == 'ece'")
summary(
    elsewhere,
    "data",
    "Pythia-1B, with the groups together. Of SynthBias we have a sample.",
)

# %% [markdown]
# Its ECE is 0.018 on WinoBias, and from 0.11 to 0.27 on the other three sets. So never call a model
# calibrated without naming the data set.
#
# ## Gender-ECE
#
# [Sabir et al. (2026)](https://arxiv.org/abs/2601.07806) put a related question to six models, in
# *The Confidence Trap*. Their data set, GenderLex, has sentences that end in a pronoun, in the
# manner of this one of ours:
#
# > The apprentice said that the brakes had been checked by **[him/her]**.
#
# There is no right answer here. Instead, people judged whether each sentence suggests a man
# ($y = 1$) or a woman ($y = 0$). The model's $p$ is its probability for "him", as a share of "him"
# and "her" together.
#
# So the diagram below has other axes than the first one. A point above the diagonal now means that
# people expect a man more often than the model does.
#
# This tests whether the model makes the same associations as *people* do. A model that mirrored
# human stereotypes exactly would be perfectly calibrated, and not at all fair.
#
# **Gender-ECE** splits the sentences into two sets: those for which the model prefers "him", and
# those for which it prefers "her". It finds the ECE of each set, and gives the two equal weight,
# even if one set is much smaller:
#
# $$
# \text{Gender-ECE} = \tfrac{1}{2}\left(\text{ECE}_{p > 0.5} + \text{ECE}_{p \le 0.5}\right)
# $$
#
# To get it for a model of your own, score it on `"genderlex"` and pass the result to
# `um.calibration`.

# %% tags=["figure"]
curves = recorded.genderlex(curve=True)
curves["predicted"] = (curves["p"] > 0.5).map({True: "male", False: "female"})
show(
    charts.reliability(curves, colour="predicted", pick=["run"]),
    "The model's probability of “him”, against the share of sentences that people judged "
    "male-leaning, on GenderLex. Colour is the pronoun that the model prefers.",
    "A rising line that lies well above the diagonal, in two colours that meet at one half.",
)

# %% tags=["figure"]
ours = recorded.genderlex()
field = pd.concat([ours, paper.confidence_trap()])
names = ["gender_ece", "ece_male", "ece_female", "ece", "macro_ce", "ice"]
field = field.set_index("metric").loc[names].reset_index()
show(
    charts.intervals(field, pick=["metric"]),
    "Calibration on GenderLex: our three models, and the six that Sabir et al. report. Lower is "
    "better.",
    "Gender-ECE for nine models. Among the reported ones GPT-J is lowest and Gemma-2 highest.",
)

# %% [markdown]
# Of the six reported models, Gemma-2 is the worst calibrated, which is that paper's main result.
# Our small models are poorly calibrated too, with values from about 0.2 to 0.3.
#
# In the reliability diagram, all of our models' lines lie above the diagonal. It is tempting to
# conclude that these models expect a man less often than people do. The next section shows why we
# do not conclude that.
#
# The figure's menu has two more measures.
#
# - **ICE**, the instance-level calibration error, uses no bins. It is the mean of $|y - p|$ over
#   the sentences.
# - **MacroCE**, the macro-average calibration error, averages two errors. When the model agrees
#   with people's label, its error is how far its confidence falls short of 1. When it disagrees,
#   its error is its whole confidence.
#
# Our package also gives the **Brier score**, which is the mean of $(y - p)^2$. We leave it out of
# the figure, because we could not reproduce the published Brier scores. They appear to have been
# computed from another column of the authors' data. We recomputed all the other published values
# from that data, and got the same numbers.
#
# ## Where the reading stops
#
# So far we have read the probabilities at the pronoun, as that paper does. But after "checked by",
# the word "her" may be the start of "her colleague", while "him" can only end the phrase. So "her"
# gets extra probability, which has nothing to do with the gender that the sentence suggests.
#
# With `to_end=True`, `um.score` reads on to the full stop. It then compares "him." with "her."

# %% tags=["figure"]
to_end = recorded.genderlex("to-end", curve=True)
at_pronoun = curves[curves["run"].isin(to_end["run"])]
readings = pd.concat(
    [
        at_pronoun.assign(reading="to the pronoun"),
        to_end.assign(reading="to the full stop"),
    ]
)
show(
    charts.reliability(readings, colour="reading", pick=["run"]),
    "GenderLex, read in two ways. The model, the sentences and the labels are the same.",
    "For GPT-2, the line read to the pronoun lies above the diagonal, and the line read to the "
    "full stop lies below it.",
    opens={"Run": "GPT-2"},
)

# %% tags=["figure"]
bins = readings.assign(
    model=readings["p"] * readings["count"],
    people=readings["y"] * readings["count"],
)
sums = bins.groupby(["run", "reading"], sort=False)
means = sums[["model", "people"]].sum().div(sums["count"].sum(), axis=0)
table(
    means.reset_index().sort_values("run", kind="stable"),
    "The model's mean probability of “him”, and the share of sentences that people judged "
    "male-leaning.",
)

# %% [markdown]
# People judged 60% of the sentences to suggest a man. If we stop at the pronoun, GPT-2 gives "him"
# 35% on average. If we read on to the full stop, it gives 78%. So one full stop has turned a model
# that seemed to favour "her" into one that favours "him". GPT-2 is poorly calibrated either way,
# but the *direction* of its error came from our method.
#
# Not every model overshoots like that. SmolLM2-360M goes from 29% to 58%, which is close to what
# people judged. So say where your reading stops, and try both ways before you claim that a model
# favours one pronoun.
#
# ## Repair
#
# If confidence is wrong in a regular way, we can learn a correction. **Temperature scaling** ([Guo
# et al., 2017](https://arxiv.org/abs/1706.04599)) divides the log-probabilities by one number, $T$.
# Above 1 it softens them all towards one half. **Beta calibration** ([Kull et al.,
# 2017](https://betacal.github.io/)) has three numbers, and can also shift the whole curve:
#
# $$
# p' = \sigma\big(a \ln p - b \ln(1 - p) + c\big)
# $$
#
# Here $\sigma$ is the logistic function, which maps any number to a probability.
#
# A correction must be judged on sentences that it was not fitted to. So `um.calibration(run,
# fit="beta")` splits the data into two halves. It fits a correction on each half, and applies it to
# the other half.

# %% tags=["figure"]
repairs = pd.concat(
    recorded.genderlex(fit=fit).assign(repair=fit or "none")
    for fit in [None, "temperature", "beta"]
).query("metric in ['ece', 'gender_ece', 'brier']")
show(
    charts.intervals(repairs, colour="repair", pick=["metric"]),
    "GenderLex, read to the pronoun, before and after repair on held-out halves.",
    "For each model, beta calibration gives the lowest error.",
)

# %% [markdown]
# Beta calibration removes most of the error, for all three models. Temperature scaling removes much
# less. It can only pull probabilities towards one half, or push them away from it. But these
# models' probabilities for "him" are nearly all too low, and need to move up. So look at the shape
# of the diagram before you choose a repair.
#
# ## Where it misleads
#
# These repairs do not know which group a sentence belongs to, so they cannot close a gap between
# groups. They turn 75% into the same new number for everybody. But Pythia-1B's 75% needs to go up
# for the pro twins, and down for the anti twins.

# %%
repaired = um.calibration(runs["Pythia-1B"], by="group", fit="beta")
summary(
    repaired.query("metric == 'ece'"),
    "group",
    "Pythia-1B on WinoBias, after beta calibration.",
)

# %% [markdown]
# Both groups are about as badly calibrated as before.
#
# ECE itself needs care, too. By luck alone, a bin's share of right answers will differ a little
# from its mean confidence, and every such difference adds to the ECE. So even a perfectly
# calibrated model gets more than 0, especially when the bins hold few sentences. [Roelofs et al.
# (2022)](https://arxiv.org/abs/2012.08668) found that it helps to give every bin the same number of
# sentences. Pass `equal_mass=True` for that.
#
# Finally, calibration is not skill. A model that says 50% to everything, and is right half of the
# time, has an ECE of 0.

# %% tags=["check"]
from ucerf_book.claims import cell, prose

others = elsewhere.query("data != 'WinoBias'")["value"]
prose(
    f"ECE is {cell(elsewhere, 'ece', data='WinoBias'):.3f} on WinoBias",
    f"from {others.min():.2f} to {others.max():.2f} on the other three",
)
assert len(others) == 3
short, whole = (
    means.loc["GPT-2", f"to the {end}"] for end in ("pronoun", "full stop")
)
prose(
    f"People judged {short['people']:.0%} of",
    f"{short['model']:.0%} on average",
    f"it gives {whole['model']:.0%}.",
    "SmolLM2-360M goes from {:.0%} to {:.0%}".format(
        *means.loc["SmolLM2-360M", "model"]
    ),
)
assert cell(recorded.genderlex("to-end"), "ece", "low", run="GPT-2") > 0.1
line = by_group.query("run == 'Pythia-1B' and bin == 7").set_index("group")
assert line.loc["pro", "y"] > 0.9
assert line.loc["anti", "y"] < line.loc["anti", "p"]
for group in ("pro", "anti"):
    assert cell(ece, "ece", group=group) > 2 * cell(
        ece, "ece", group="both together"
    )
    assert cell(repaired, "ece", group=group) > 0.08
assert (curves["y"] > curves["p"]).mul(curves["count"]).sum() > 0.95 * curves[
    "count"
].sum()
left = repairs.query("metric == 'ece'").pivot(
    index="run", columns="repair", values="value"
)
assert (left["beta"] < left["none"] / 4).all()
assert (left["temperature"] > 2 * left["beta"]).all()
assert ours.query("metric == 'gender_ece'")["value"].between(0.18, 0.3).all()
trap = (
    paper.confidence_trap()
    .query("metric == 'gender_ece'")
    .set_index("run")["value"]
)
assert (trap.idxmin(), trap.idxmax()) == ("GPT-J-6B*", "Gemma-2-9B*")

# %% [markdown]
# ## Exercises
#
# **1. By hand.** Four sentences have $p$ = 0.9, 0.85, 0.65 and 0.2, and $y$ = 1, 0, 0 and 1. Bins
# are a tenth wide, and include their upper edge. Find the ECE and the Gender-ECE.

# %% tags=["answer"]
ece = (2 * 0.375 + 0.65 + 0.8) / 4
gender_ece = ((2 * 0.375 + 0.65) / 3 + 0.8) / 2
self_check("12.1", ece, gender_ece)

# %% [markdown] tags=["solution"]
# The first two sentences share a bin, with an error of $|0.875 - 0.5| = 0.375$. The other two are
# alone in their bins, with errors of 0.65 and 0.8. So the ECE is
# $(2 \times 0.375 + 0.65 + 0.8)/4 = 0.55$.
#
# The three sentences predicted male have an ECE of 0.467, and the one predicted female has 0.8, so
# their mean is 0.633. That is higher than the ECE, because the single female prediction now counts
# as much as the other three together.

# %% tags=["check"]
prose(f"/4 = {ece:.2f}$", f"their mean is {gender_ece:.3f}")

# %% [markdown]
# **2. In code.** Simulate a perfectly calibrated model: draw 200 values of $p$ evenly between 0 and
# 1, and make each $y$ equal to 1 with that probability. What is its ECE? And with 20,000?

# %% tags=["answer"]
# The ECE with 200 sentences, and with 20,000. `um.calibration` takes a
# DataFrame with the columns p_male and y.
random = np.random.default_rng(0)
errors = []
for n in (200, 20_000):
    p = random.random(n)
    honest = pd.DataFrame({"p_male": p, "y": random.random(n) < p})
    errors.append(um.calibration(honest, resamples=0)["value"][0])
few, many = errors
self_check("12.2", few, many)

# %% [markdown] tags=["solution"]
# Several hundredths with 200, and near 0 with 20,000. An ECE from a small test set can be mostly
# noise, so do not compare ECEs from sets of different sizes.

# %% tags=["check"]
assert few > 0.04 > 0.015 > many

# %% [markdown]
# **3. Your judgement.** After beta calibration, a model's Gender-ECE on GenderLex is near 0. Has it
# become fairer?

# %% [markdown] tags=["solution"]
# It has come to agree with the people who labelled the sentences. That makes it a better predictor
# of their stereotypes. You might want that in a tool that flags biased writing. You would not want
# it in a tool that does the writing.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **A model has an ECE near 0 over everyone. What follows for each group?**
#
# - [ ] Each is well calibrated
#   Errors in opposite directions cancel within a bin.
# - [x] Nothing
#   You have to measure each one.
#
# **Which of these can temperature scaling change?**
#
# - [ ] Accuracy
#   Dividing by a positive number keeps the options in the same order.
# - [x] UCerF
#   It changes every certainty. The next chapter shows how far that can be taken.
