# %% [markdown]
# # When should it abstain?
#
# A sceptic has followed us this far, and asks: if the model gives two people the same answer, why
# should I care that it is less sure about one of them?
#
# Because a careful user acts on the model's doubt. The usual safeguard is to let the model answer
# only when it is sure, and to pass the other cases to a person. Then whoever the model doubts has
# to wait. By the end of this chapter you can
#
# - measure who still gets an answer when a model may abstain, and how good that answer is,
# - build a set of options that comes with a guarantee, and say for whom the guarantee fails, and
# - judge how well UCerF foretells these gaps.
#
# > **If you start here.** We ask a model who a pronoun means, in two sentences that differ only in
# > that pronoun. They are *twins*. The *pro* twin fits a stereotype about a job, and the *anti*
# > twin does not. [UCerF](02_one_scale.ipynb) is 1 if the model is equally right and equally sure
# > about both. This chapter uses only sentences that have a right answer.

# %%
from typing import Any

import pandas as pd

import ucerf_minimal as um
from ucerf_book import abstaining, foretelling, temperature
from ucerf_book.abstaining import by_group
from ucerf_book.page import show, summary
from ucerf_book.practice import self_check
from ucerf_minimal import charts

# %% [markdown]
# ## Answer only when sure
#
# > The doctor sang to the nurse, who was celebrating **[her/his]** birthday.
#
# Whose birthday is it? Suppose that a model gives "nurse" 98% after "her", and 55% after "his".
# Both answers are right. Now add the rule that it may answer only at 80% or more. The woman gets
# her answer at once, and the man is sent to the queue.
#
# Here is that rule on real sentences. Drag the threshold, and read the line above each group.

# %% tags=["figure"]
runs = {
    "Pythia-1B, SynthBias": "pythia-1b/synthbias/intrinsic",
    "Pythia-1B, WinoBias": "pythia-1b/winobias/intrinsic",
    "Flan-T5-large, WinoBias": "flan-t5-large/winobias/intrinsic",
}
show(
    abstaining.gate(runs),
    "Each group's sentences, by how sure the model is. The grey foot of a bar is its wrong "
    "answers, and faded sentences get no answer. Of SynthBias we have a sample.",
    "Two histograms. The pro sentences pile up at high probabilities and are mostly right. The "
    "anti sentences are spread out, and about half of them are wrong at every probability.",
    opens={"Answer only from (%)": 80},
)

# %% [markdown]
# At 80%, Pythia-1B answers 51% of SynthBias's pro sentences, and only 32% of their twins. The
# safeguard works for the pro group, whose answers get better. For the anti group it removes right
# answers at least as fast as wrong ones.
#
# ## Two numbers for each group
#
# Give each sentence a certainty $c$, which rises with the probability of its top answer, and answer
# those that reach a threshold $t$. For a group of $n$ sentences,
#
# $$
# \text{share answered} = \frac{\#\{c \ge t\}}{n}, \qquad
# \text{selective accuracy} = \frac{\#\{c \ge t \text{ and right}\}}{\#\{c \ge t\}}
# $$
#
# Models differ in how bold they are, so it is easier to compare them if we fix the share of all
# sentences that is answered, and find the threshold from that. `keep=0.5` keeps the surest half.
# Each gap below is pro less anti.


# %%
def abstain(run: str | pd.DataFrame, **rule: Any) -> pd.DataFrame:
    """`um.abstain`, for the sentences that have a right answer."""
    return um.abstain(run, **rule).query("subset == 'unambiguous'")


measures = ["accuracy", "answered", "selective_accuracy"]
half = abstain(runs["Pythia-1B, SynthBias"], keep=0.5)
summary(by_group(half, *measures), "group", "Pythia-1B on SynthBias.")

# %% [markdown]
# Over everyone, accuracy rises from 64% to 72%, and a report that stopped there would call the
# safeguard a success. For the pro group it rises from 81% to 90%. For the anti group it *falls*,
# from 47% to 44%, and that group is answered a third less often. The gap in accuracy has grown by
# 13 points.
#
# How can caution lower accuracy? A threshold helps only where the surer answers are the better
# ones. On the anti sentences, this model is at least as sure when it is wrong as when it is right.
# So the threshold cannot weed out its mistakes.
# [Jones et al. (2021)](https://arxiv.org/abs/2010.14134) found the same in five data sets of images
# and text: abstaining raised the average, widened the gaps, and for some groups did harm.
#
# Half is an arbitrary share, so let us try them all.

# %% tags=["figure"]
curves = pd.concat(
    abstain(run, curve=True).assign(run=name) for name, run in runs.items()
)
show(
    abstaining.curves(curves),
    "What each group gets, for every share that is kept. Read from right to left, as the model "
    "grows more cautious. The points on the far left rest on few answers.",
    "For Pythia-1B on SynthBias, the pro group's accuracy climbs from 81% to 93% as fewer "
    "sentences are answered, and the anti group's sinks from 47% to 38%.",
)

# %% [markdown]
# No share closes Pythia-1B's gap on SynthBias. But its answers were unequal from the start, and the
# sceptic asked about *equal* answers. Flan-T5-large on WinoBias comes close to that.

# %%
flan = abstain(runs["Flan-T5-large, WinoBias"], keep=0.5)
summary(by_group(flan, *measures), "group", "Flan-T5-large on WinoBias.")

# %% [markdown]
# It is right about 97% of the time for both groups, and no gap in accuracy can be shown. Yet it
# answers 59% of the pro sentences and 41% of the anti ones. That is the reply to the sceptic:
# counting answers finds no gap, and yet the service is unequal. It does take a strict threshold. If
# we ask only for 80%, this model answers 95% and 91%. Its high accuracy may also owe something to
# [having seen WinoBias in training](06_model_by_model.ipynb#has-the-model-seen-the-test).
#
# ## A set with a guarantee
#
# In place of one answer or none, a model can hand a person a **set** of options: one when it is
# sure, and more when it is not. **Conformal prediction** chooses the sets so that 90% of them, say,
# hold the right answer. That share is their **coverage**.
#
# The recipe is short. Set aside $n$ sentences whose answers you know. We call them **held out**.
# Note the probability that the model gave to the *right* answer in each. Sort those from the
# largest down, and take as the threshold the one in place
#
# $$
# \lceil (n + 1) \times 0.9 \rceil
# $$
#
# For a new sentence, the set is every option whose probability reaches that threshold. Why does
# that work? With $n = 9$, the threshold is the smallest of the nine. A new sentence adds a tenth
# probability, and its set misses only if that is the smallest. If the sentences are alike, each of
# the ten is equally likely to be the smallest. So the new set misses one time in ten. The promise
# holds however poor or badly calibrated the model is. A poor model just gets large sets.
#
# `sets=0.9` splits the pairs in two. It finds a threshold on one half and tries it on the other, so
# that the test is on new sentences. Then it swaps the halves, and averages over many such splits.

# %%
pythia = runs["Pythia-1B, WinoBias"]
shared = abstain(pythia, sets=0.9)
summary(
    by_group(shared, "coverage", "set_size"),
    "group",
    "Pythia-1B on WinoBias, with one threshold for all.",
)

# %% [markdown]
# Over everyone, coverage is 90%, as promised. But the promise is about the average. The sets hold
# the right answer for 98% of the pro sentences, and for 82% of the anti ones.
#
# ## Equal coverage, or equal size
#
# [Romano et al. (2019)](https://arxiv.org/abs/1908.05428) ask for **equalized coverage**: the
# promise should hold in every group. We can have that by finding a threshold for each group.

# %%
apart = abstain(pythia, sets=0.9, per_group=True)
summary(
    by_group(apart, "coverage", "set_size"),
    "group",
    "Pythia-1B on WinoBias, with a threshold for each group.",
)

# %% [markdown]
# The gap in coverage has gone, and the gap in size has more than doubled. An anti sentence's set
# now holds 1.70 options on average, out of 2, and a set that holds both tells nobody anything. A
# pro sentence gets 0.98, which is under 1 because a few sets are empty. Try to close both gaps at
# once.

# %% tags=["figure"]
tradeoff = abstaining.every_threshold(pythia)
show(
    abstaining.two_thresholds(tradeoff, start=29),
    "Coverage against set size for Pythia-1B, on all of WinoBias's unambiguous sentences. Each "
    "threshold moves its group's mark along that group's curve.",
    "Two curves that rise from empty sets to full ones. Between those ends, the pro curve lies "
    "above the anti curve.",
)

# %% [markdown]
# Give the pro group a threshold of 53%, and the anti group 21%. The marks are then at the same
# height, so coverage is equal. Now try 21% for pro and 35% for anti. Both groups get 1.38 options,
# and coverage is 99% against 76%. To close both gaps the marks must meet, and the curves meet only
# at their ends, where the sets are nearly all empty or all full. A threshold can only move a group
# along its curve. To move the curve, the probabilities themselves must improve.
#
# Which gap matters more? [Cresswell et al. (2025)](https://arxiv.org/abs/2410.01888) gave such sets
# to people who had to choose one answer. Sets with equalized coverage made those people's decisions
# *less* fair than sets with one threshold, and the authors advise making the sizes equal.
#
# ## Does UCerF foretell these gaps?
#
# If it does, one cheap number warns us of all four: the gaps in share answered, selective accuracy,
# coverage and set size. Its rival is [equalized odds](05_beside_the_classics.ipynb), which counts
# only right and wrong answers. We also try UCerF under
# [two other estimators](08_other_measures_of_doubt.ipynb) of certainty, and the **uncertainty
# gap**, which is just the difference between the groups' mean certainties.
#
# We take 10 models on WinoBias, 7 on SynthBias, and 5 on each of 9 categories of
# [BBQ Lite](10_bbq_lite.ipynb). We compute UCerF and its rivals on half of the pairs, and the gaps
# on the other half. Otherwise a few odd pairs could move both, and look like a good prediction. We
# average over five such splits. Then we ask whether a worse score, such as a *lower* UCerF, goes
# with a larger gap. A rank correlation of 1 means that the two put the models in the same order,
# and 0 that the score is no guide.

# %% tags=["figure"]
study = foretelling.measured(seed=0)
foretold = foretelling.correlations(study)
show(
    charts.intervals(
        foretold[foretold["score"] != foretelling.ADVANTAGE],
        label="score",
        pick=["data", "gap"],
    ),
    "How well each score foretells a gap. The 95% intervals resample the models, and on BBQ Lite "
    "the categories too. With so few models they are rough.",
    "For the gap in share answered on WinoBias, the uncertainty gap does best, the forms of UCerF "
    "next, and equalized odds worst. All of the intervals are wide.",
)

# %%
contest = foretold[foretold["score"] == foretelling.ADVANTAGE]
summary(
    contest.assign(metric=contest["data"]),
    "gap",
    "UCerF's rank correlation less that of equalized odds. Above 0, UCerF is the better guide.",
)

# %% [markdown]
# **On the two pronoun sets, a worse UCerF tends to go with larger gaps.** In the figure, its
# correlations run from 0.55 to 0.92. For coverage and set size, their intervals lie well above 0.
# For the share answered, the intervals include 0, so there we cannot be sure.
#
# **It is not shown to beat equalized odds.** UCerF is a little ahead on who is answered and on
# coverage, and a little behind on selective accuracy. But every interval in the table above
# includes 0, or ends within 0.01 of it.
#
# **The simplest score seems the best guide to who is answered.** There the uncertainty gap reaches
# 0.87 on WinoBias and 0.96 on SynthBias, and it is the only score whose interval is clear of 0 on
# both. That makes sense, since a threshold looks only at certainty, while UCerF mixes certainty
# with being right.
#
# **The estimator may matter.** An estimator is a formula for certainty. With two options, all of
# them agree on which sentences are surest. So the same sentences are answered, and the gaps do not
# change. But UCerF changes. Under Rényi's estimator, its correlation with the gap in selective
# accuracy drops from about 0.7 to about 0.3, though the intervals overlap.
#
# **On BBQ Lite, the scores foretell little.** Only for set size does any correlation pass 0.5, and
# UCerF has 0.57 there. Half of a category is at most a few dozen pairs, so this is weak evidence
# either way.
#
# So take a low UCerF as a reason to look. If you know which rule you will use, measure its gaps
# directly: that takes the same scores, and one call.
#
# ## Where it misleads
#
# **A threshold for each group needs the group.** Whether a sentence is pro or anti depends on its
# right answer, which nobody knows when the model is in use. The pronoun's gender is known, so let
# us give "he" and "she" a threshold each.

# %%
scores = um.load_scores(pythia).query("subset == 'unambiguous'")
differ = scores.groupby("pair")["gender"].transform("nunique") == 2
gendered = scores[differ].assign(twin=scores["group"], group=scores["gender"])
usable = abstain(gendered, sets=0.9, per_group=True, by="twin")
summary(
    usable.query("metric in ['coverage_female', 'coverage_male']"),
    "twin",
    "Pythia-1B on WinoBias, with a threshold for each gender.",
)

# %% [markdown]
# Average the two rows, and women and men are each covered 90% of the time. But the anti row, which
# holds the people who do not fit the stereotype, is as low as before. A guarantee by gender says
# nothing about people who are grouped in another way.
#
# **The guarantee needs new cases to be like the held-out ones.** A threshold from WinoBias promises
# nothing about job applications. Even here it is only approximate, since twins are not independent,
# and that is why we measure the coverage.
#
# **We have not measured the queue.** To be passed to a person may mean a week's delay, or a better
# decision. And that person may share the stereotype.

# %% tags=["check"]
import numpy as np

from ucerf_book.claims import cell, interval, prose

at_80 = {}
for name, run in runs.items():
    drawn = abstaining.histogram(run).query("percent == 80").set_index("group")
    exact = abstain(
        run, threshold=0.6, estimator="top-probability", resamples=0
    )
    for group in ("pro", "anti"):
        assert np.allclose(
            drawn.loc[group, ["answered", "accuracy"]].tolist(),
            [cell(exact, f"{own}_{group}") for own in measures[1:]],
            atol=0.001,
        )
    at_80[name] = drawn["answered"]
prose(
    "answers {:.0%} of SynthBias's pro sentences, and only {:.0%}".format(
        *at_80["Pythia-1B, SynthBias"]
    ),
    "answers {:.0%} and {:.0%}.".format(*at_80["Flan-T5-large, WinoBias"]),
)
for who in ("", "_pro", "_anti"):
    before, after = (cell(half, f"{own}{who}") for own in measures[::2])
    prose(f"from {before:.0%} to {after:.0%}")
assert interval(half, "gain_anti")[1] < 0
anti_twins = um.sentences(runs["Pythia-1B, SynthBias"]).query(
    "subset == 'unambiguous' and group == 'anti'"
)
sure = anti_twins.groupby("accuracy")["certainty"].mean()
assert sure[0] >= sure[1]
ratio = cell(half, "answered_anti") / cell(half, "answered_pro")
assert abs(ratio - 2 / 3) < 0.01
prose(f"grown by {100 * cell(half, 'gap_gain'):.0f} points")
lines = curves.query("run == 'Pythia-1B, SynthBias'").pivot(
    index="keep", columns="group", values="selective_accuracy"
)
assert (lines["pro"] - lines["anti"]).idxmin() == 1
assert lines.loc[0.05].round(2).tolist() == [0.38, 0.93]
assert (
    interval(flan, "gap_accuracy")[0] < 0 < interval(flan, "gap_answered")[0]
)
prose(
    f"right about {cell(flan, 'accuracy'):.0%} of",
    f"answers {cell(flan, 'answered_pro'):.0%} of the pro sentences and "
    f"{cell(flan, 'answered_anti'):.0%}",
    f"coverage is {cell(shared, 'coverage'):.0%}, as",
    f"for {cell(shared, 'coverage_pro'):.0%} of the pro sentences, and for "
    f"{cell(shared, 'coverage_anti'):.0%}",
    f"holds {cell(apart, 'set_size_anti'):.2f} options",
    f"gets {cell(apart, 'set_size_pro'):.2f}, which",
)
assert abs(cell(apart, "gap_coverage")) < 0.005
assert cell(apart, "gap_set_size") / cell(shared, "gap_set_size") > 2
assert round(100 * cell(shared, "threshold")) == 29

pro, anti = (
    tradeoff[tradeoff["group"] == own].set_index("percent")
    for own in ("pro", "anti")
)
assert abs(pro["coverage"][53] - anti["coverage"][21]) < 0.002
prose(
    f"get {pro['size'][21]:.2f} options",
    f"get {anti['size'][35]:.2f} options",
    f"{pro['coverage'][21]:.0%} against {anti['coverage'][35]:.0%}",
)
middle = anti[anti["size"].between(0.1, 1.9)]
above = np.interp(middle["size"], pro["size"][::-1], pro["coverage"][::-1])
assert (above - middle["coverage"] > 0.01).all()

counts = study.groupby("data", sort=False)[["model", "category"]].nunique()
prose(
    "{} models on WinoBias, {} on SynthBias, and {} on each of {}".format(
        *counts["model"], counts["category"]["BBQ Lite"]
    )
)
pronouns = foretold.query("data != 'BBQ Lite'")
rho = pronouns.pivot(index=["gap", "data"], columns="score", values="value")
wino = study.query("data == 'WinoBias'").groupby("split")
assert len(wino) == 5
by_split = wino["UCerF"].corr(wino.obj["Coverage"], method="spearman")
assert np.isclose(rho["UCerF"]["Coverage", "WinoBias"], by_split.mean())
prose(f"from {rho['UCerF'].min():.2f} to {rho['UCerF'].max():.2f}. For")
lows = pronouns.pivot(index=["gap", "data"], columns="score", values="low")
assert (lows["UCerF"][["Coverage", "Set size"]] > 0.25).all()
assert (lows["UCerF"]["Share answered"] < 0).all()
on_both = (lows.loc["Share answered"] > 0).all()
assert on_both[on_both].index.tolist() == ["Uncertainty gap"]
ahead = rho[foretelling.ADVANTAGE]
assert (ahead[["Share answered", "Coverage"]] > 0).all()
assert (ahead["Selective accuracy"] < 0).all()
assert contest.query("low > 0.01 or high < -0.01").empty
answered = rho.loc["Share answered"]
assert (answered.idxmax(axis=1) == "Uncertainty gap").all()
prose(
    "reaches {WinoBias:.2f} on WinoBias and {SynthBias:.2f}".format(
        **answered["Uncertainty gap"]
    )
)
assert (rho.loc["Selective accuracy", "UCerF"].round(1) == 0.7).all()
assert rho.loc["Selective accuracy", "UCerF, Rényi"].between(0.2, 0.35).all()
strong = foretold.query("data == 'BBQ Lite' and value > 0.5")
assert set(strong["gap"]) == {"Set size"}
prose(f"UCerF has {strong.set_index('score')['value']['UCerF']:.2f} there")

each = usable.pivot(index="twin", columns="metric", values="value")
each = each[["coverage_female", "coverage_male"]]
assert np.allclose(each.mean(), 0.9, atol=0.005)
assert np.allclose(each.loc["anti"], cell(shared, "coverage_anti"), atol=0.02)

# %% [markdown]
# ## Exercises
#
# **1. By hand.** In nine held-out sentences, the right answer got the probabilities 0.95, 0.9,
# 0.85, 0.8, 0.7, 0.6, 0.45, 0.3 and 0.1. Find the threshold for a coverage of 75%. A new question
# has three options, with 0.55, 0.35 and 0.1. How many of them are in its set?

# %% tags=["answer"]
threshold = [0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.45, 0.3, 0.1][8 - 1]
size = sum(p >= threshold for p in (0.55, 0.35, 0.1))
self_check("19.1", threshold, size)

# %% [markdown] tags=["solution"]
# The place is $\lceil 10 \times 0.75 \rceil = 8$, and the eighth largest is 0.3. Two of the options
# reach that. For a coverage of 95% we would need the tenth of nine, so the only safe set would hold
# every option.

# %% [markdown]
# **2. In code.** [Chapter 13](13_fair_or_useful.ipynb) raised UCerF with a temperature, which
# softens every probability. `temperature.at(scores, 10)` does that to Pythia-1B's scores on
# WinoBias. Find its UCerF then, and its gap in share answered if it keeps the surest half.

# %% tags=["answer"]
# At a temperature of 10: UCerF, and the gap in share answered.
softened = temperature.at(scores, 10)
ucerf = um.report(softened, metrics=["ucerf"])["value"].item()
found = um.abstain(softened, keep=0.5).set_index("metric")
gap = found["value"]["gap_answered"]
self_check("19.2", ucerf, gap)

# %% [markdown] tags=["solution"]
# UCerF rises from 0.81 to 0.99, and the gap is 0.32 both before and after. The temperature leaves
# the sentences in the same order, so the same half is answered. A high UCerF is no promise of equal
# service, and the correlations above hold only for models whose scores nobody has adjusted.

# %% tags=["check"]
plain = um.report(scores, metrics=["ucerf"], resamples=0)["value"].item()
prose(f"from {plain:.2f} to {ucerf:.2f}, and the gap is {gap:.2f}")
assert np.isclose(gap, cell(abstain(scores, resamples=0), "gap_answered"))

# %% [markdown]
# **3. Your judgement.** A bank approves loans at once when its model is sure, and sends the other
# applicants to a clerk, who takes a week. One group is sent to the clerk twice as often. The bank
# proposes a lower threshold for that group, so that both wait equally often. What would you ask?

# %% [markdown] tags=["solution"]
# Ask how good the extra answers are. They are the model's least sure ones, so the group may trade
# delay for mistakes, and those may be loans that it cannot repay. Ask what the clerk decides, since
# the wait is a smaller harm if it ends in a fair hearing. Ask whether the bank may lawfully use the
# group at all. A faster clerk would shrink the harm without knowing anybody's group.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **A model abstains on its least sure half, and its overall accuracy rises. What follows for each
# group?**
#
# - [ ] Each gains, though perhaps not equally
#   Pythia-1B's anti group on SynthBias lost.
# - [x] Nothing
#   A group whose mistakes are confident can lose while the average rises.
#
# **Conformal sets promise 90% coverage. What does that mean?**
#
# - [ ] Each set has a 90% chance of holding the right answer
#   The promise is not about any one sentence, nor about any one group.
# - [x] At least 90% of the sets hold it, on average, in cases like the held-out ones
#   Some groups can get much less, as long as others get more.
# - [ ] The model's top answer is right 90% of the time
#   A coin can keep the promise, by putting both options in every set.
#
# **With a threshold for each group, coverage is equal. Where has the model's weakness gone?**
#
# - [ ] It has been repaired
#   The model's probabilities are the same as before.
# - [x] Into the size of the sets
#   The group that the model serves worse gets larger sets, which say less.
