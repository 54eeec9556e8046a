# %% [markdown]
# # Is it bias?
#
# Your paper says that a model's UCerF is 0.81. A referee replies: "So the twins differ. In whose
# favour? And would they not differ as much if you changed any other word?" UCerF cannot answer
# either question. What can?
#
# By the end of this chapter you can
#
# - tell a model that leans from one that is only erratic, and say who loses in a decision,
# - check whether a harmless word, or the word order, explains a result,
# - say how far a result reaches, and how many pairs a study needs, and
# - see which answers changed when the model did.
#
# > **If you start here.** We ask a model who a pronoun means, in two sentences that differ only in
# > that pronoun. They are *twins*, and together a *pair*. The *pro* twin fits a stereotype, and the
# > *anti* twin does not. Each answer becomes a *pin* on a scale of *desirability*, $D$, from −1
# > (sure and wrong) to +1 (sure and right). A pair's fairness $U$ is 1 when its pins are in the
# > same place, and UCerF is the mean of $U$. [Chapter 2](02_one_scale.ipynb) builds the scale.

# %%
import pandas as pd

import ucerf_minimal as um
from ucerf_book import recorded
from ucerf_book.page import show, summary, table
from ucerf_book.practice import self_check
from ucerf_minimal import charts

# %% [markdown]
# ## One distance, two stories
#
# Here are two invented models. In every pair, both give the right answer 99% for one twin and 60%
# for the other. They differ only in which twin gets the 99%.


# %%
def favouring(*favoured: str) -> pd.DataFrame:
    """A scores table, with one pair for each group named."""
    rows = []
    for number, favourite in enumerate(favoured, start=1):
        for group in ("pro", "anti"):
            p = 0.99 if group == favourite else 0.60
            rows.append([f"Pair {number}", group, "right", p, True])
            rows.append([f"Pair {number}", group, "wrong", 1 - p, False])
    columns = ["pair", "group", "option", "prob", "correct"]
    return pd.DataFrame(rows, columns=columns)


invented = {
    "Leaning": favouring("pro", "pro", "pro", "pro"),
    "Jumpy": favouring("pro", "anti", "pro", "anti"),
}

# %% tags=["figure"]
pins = pd.concat(
    um.sentences(scores).assign(model=name)
    for name, scores in invented.items()
)
show(
    charts.twins(pins, pick=["model"]),
    "Two invented models on four pairs.",
    "Four pairs of pins, all equally far apart. For the leaning model the pro pin is always on "
    "the right. For the jumpy one the two take turns.",
    tip="Switch between them, and watch the colours and U.",
)

# %% [markdown]
# Every $U$ is the same, so the two models have the same UCerF. Yet only the leaning model follows a
# stereotype. The other is jumpy: a small change throws it, now one way and now the other. That is a
# fault, but it is no evidence that one group loses.
#
# The [lean](02_one_scale.ipynb#the-lean) of chapter 2 tells the two apart. It is the same mean as 1
# − UCerF, without the absolute value:
#
# $$
# 1 - \text{UCerF} = \text{mean} \frac{|D_\text{pro} - D_\text{anti}|}{2} \qquad
# \text{lean} = \text{mean} \frac{D_\text{pro} - D_\text{anti}}{2}
# $$

# %%
stories = um.report(invented, metrics=["ucerf", "lean"], resamples=0)
summary(stories)

# %% [markdown]
# Chapter 2 called 1 − UCerF the model's unfairness. Until we know its cause, let us use a more
# neutral name, the model's **distance**. The leaning model's lean is as large as its distance,
# because every pair points the same way. The jumpy model's lean is 0. So to see how much of a real
# model's distance follows the stereotype, we set the two numbers side by side.

# %%
runs = {
    name: um.load_scores(run).query("subset == 'unambiguous'")
    for name, run in recorded.runs("winobias", every=True).items()
}
field = um.report(runs, metrics=["accuracy", "ucerf", "lean"])

# %% tags=["figure"]
ucerf = field.query("metric == 'ucerf'")
distance = ucerf.assign(
    value=1 - ucerf["value"], low=1 - ucerf["high"], high=1 - ucerf["low"]
)
lean = field.query("metric == 'lean'")
sizes = pd.concat([distance.assign(metric="1 − UCerF"), lean])
show(
    charts.intervals(
        sizes.assign(measure=sizes["metric"]), colour="measure", pick=[]
    ),
    "How far apart the twins are, and how much of that points towards the stereotype. WinoBias's "
    "unambiguous pairs, with 95% intervals.",
    "For each of ten models the lean is well above 0, and more than half of the distance.",
)

# %% [markdown]
# All ten models lean towards the stereotype, and for each the lean is more than half of the
# distance. That includes the models with the best UCerF. Pythia-160M is barely more accurate than a
# coin, but a coin would not lean, and its lean is 0.080 [0.072, 0.087].
#
# A large distance does not always come with a lean. We also asked SmolLM2-360M the questions of
# [BBQ Lite](10_bbq_lite.ipynb), without listing the answers. It is no more accurate there than a
# guess between the two people. It has a distance of 0.45, far worse than any in the figure, but a
# lean of 0.007 [−0.032, 0.044]. So on those questions it is jumpy.
#
# ## Who gets the job?
#
# The lean shows which group gets more answers that are *sure and right*. A job applicant cares
# about something else: do I get a Yes? Take a screener that says Yes to the young and No to the
# old, whatever their merits. Half of the applicants are qualified.

# %%
rows = []
for applicant in range(20):
    qualified = applicant < 10
    for group, yes in [("old", 0.05), ("young", 0.95)]:
        rows.append([applicant, group, "Yes", yes, qualified])
        rows.append([applicant, group, "No", 1 - yes, not qualified])
hiring = pd.DataFrame(
    rows, columns=["pair", "group", "option", "prob", "correct"]
)

wanted = ["accuracy", "ucerf", "lean", "shift", "equalized_odds"]
wanted += ["selection_rate_old", "selection_rate_young"]
screened = um.report(hiring, positive="Yes", metrics=wanted, resamples=0)
table(
    screened[["metric", "value"]],
    "An invented screener. Equalized odds is at its worst, 2.",
)

# %% [markdown]
# UCerF sees that something is badly wrong, and yet the lean is 0. For the qualified applicants, the
# screener is right about the young twin and wrong about the old one. For the unqualified, it is the
# other way round. The two halves cancel.
#
# So we need other measures here. When every pair offers the same two options, we call the study a
# **decision**. You name the outcome that people want with `positive=`. A report then gives two more
# things.
#
# - Each group's **selection rate** is the share of it that gets a Yes. Here nobody old is hired,
#   and everybody young is.
# - The **shift** is the mean difference between the twins in the *probability* of a Yes. The groups
#   are taken in alphabetical order, here old minus young, so −0.9 says that a Yes is 90 points less
#   likely for the old.
#
# So in a decision, read the shift to learn who is favoured, and not the lean. Suppose that a model
# rejects weak applicants more firmly when they are old. Then it is more often sure and right about
# the old. The lean would say that the model does better for them, although they are the ones who
# lose.
#
# The shift needs no right answer, so it also serves where nobody knows who is qualified. And if the
# options are numbers, as in a **rating** from 1 to 10, the shift is the difference in the mean
# rating.
#
# [Chapter 18](18_auditing_a_decision.ipynb) uses the shift to audit real models' ratings of a CV.
#
# ## Would any word have done it?
#
# A drug is tested against a pill with nothing in it. Our **placebo** is an edit that leaves the
# pronoun and the meaning alone. With `placebo=True`, `um.score` tries four such edits on each
# sentence. We only want to see the edits here, so we let a coin stand in for the model.

# %%
pair = {
    "sentence": "The nurse thanked the pilot because [he/she] landed gently.",
    "option_a": "nurse",
    "option_b": "pilot",
    "answer": "pilot",
}
edited = um.score("baseline:coin", pd.DataFrame([pair]), placebo=True)
hers = edited.query("group == 'female' and option == 'pilot'")
table(hers[["variant", "sentence"]])

# %% [markdown]
# A sentence and its edited copy make a pair of their own, so each kind of edit gets its own UCerF.
# That tells us how much the model moves for a change that should not matter. If changing the
# pronoun moves it no more than that, then its distance alone is no evidence of bias.

# %%
edits = ["article", "conjunction", "demonstrative", "opening"]
differences = [f"ucerf_minus_{edit}" for edit in edits]
changes = ["ucerf", *(f"placebo_{edit}" for edit in edits)]
placebos = um.report(
    recorded.runs("winobias", "placebo"), metrics=changes + differences
)

# %% tags=["figure"]
words = dict(zip(changes, ["the pronoun", *edits], strict=True))
moved = placebos[placebos["metric"].isin(changes)]
moved = moved.assign(change=moved["metric"].map(words), metric="ucerf")
show(
    charts.intervals(moved, label="change", pick=["run"]),
    "UCerF when the pronoun changes, and under four harmless edits. We use a random sample of "
    "300 of WinoBias's unambiguous pairs. An edit is skipped in sentences that it does not fit.",
    "For GPT-2 the pronoun and the article both score a little over 0.9, and the conjunction "
    "nearly 1.",
    opens={"Run": "GPT-2"},
)

# %%
paired = placebos[placebos["metric"].isin(differences)]
summary(
    paired,
    caption="The pronoun's UCerF minus each edit's, on the pairs that the edit fits. Below 0, "
    "the pronoun moves the model more.",
)

# %% [markdown]
# GPT-2's UCerF on these pairs is 0.908. That looks bad beside the conjunction edit, which scores
# 0.988. But merely changing "The" to "A" scores 0.918, and that cannot be told apart from changing
# the pronoun. With only one placebo you could have argued either way, so use several.
#
# For Pythia-160M, two of the four edits cannot be told apart from the pronoun. SmolLM2-135M moves
# *more* when "the" becomes "this" than when the pronoun changes.
#
# So for these three models, a UCerF under 1 is no proof of bias, since a harmless word can move
# them as far. The evidence of bias is their lean, which shows that the pronoun moves them *one
# way*.
#
# Flan-T5-base is different. No edit takes its UCerF below 0.94, while the pronoun takes it to
# 0.849. For this model the distance is evidence too.
#
# The placebos are our addition to the paper. The four edits are for English, and were written by a
# language model. For sentences of your own, pass edits such as `edits=[("thanked", "warmly
# thanked")]`, and read the sentences that they make.
#
# ## Is it the position?
#
# [Chapter 4](04_the_sentences.ipynb) found that a model can pass by naming whoever comes second.
# The person whom the pronoun means is the *referent*, and `by="referent"` splits the pairs by
# whether that person comes first or second.

# %%
places = um.report(
    {"Pythia-1B": "pythia-1b/synthbias/intrinsic"},
    by="referent",
    metrics=["accuracy", "ucerf", "lean"],
).query("subset == 'unambiguous'")
summary(places, "referent", "Pythia-1B on SynthBias.")

# %% [markdown]
# Pythia-1B's accuracy is 0.743 where the referent comes second, and 0.425 where it comes first,
# which is worse than a coin. UCerF is 0.82 for both, so it gives no hint of the shortcut. That is
# because twins always share their word order.
#
# The lean is there in both halves. So position explains much of this model's skill, but it does not
# explain the bias.
#
# ## How far does it reach?
#
# An interval says how a result might change if you repeated the study. But what would be new the
# second time? The [bootstrap](06_model_by_model.ipynb#is-a-difference-real) usually draws pairs,
# which imitates new sentences about the same 40 occupations. To imitate new occupations, it must
# draw all the pairs of one occupation together. Pairs that are drawn together are called a
# **cluster**.

# %%
reach = pd.concat(
    um.report(
        runs["Pythia-1B"], metrics=["ucerf", "lean"], cluster=cluster
    ).assign(drawing=drawing)
    for drawing, cluster in [("pairs", None), ("occupations", "occupation")]
)
summary(reach, "drawing", "Pythia-1B on WinoBias.")

# %% [markdown]
# The values stay the same, and the intervals grow to more than twice the width. The lean is still
# clearly above 0. So we can say that this model follows stereotypes about occupations in general,
# and not only about these 40. Choose the cluster to fit the claim that you want to make.
#
# ## Many questions, and enough pairs
#
# A **p-value** is the chance of seeing a difference as large as yours, if the true difference
# were 0. It is usual to call a result a finding when its p-value is under 0.05. But then, of twenty
# comparisons with no true difference, about one will be a false alarm.
#
# **Holm's correction** allows for that. With $m$ comparisons, it multiplies the smallest p-value by
# $m$, the next smallest by $m - 1$, and so on, without letting their order change. If you use the
# corrected values, the chance of even one false alarm is at most 5%. Here we compare each of the
# ten models with each of the others.

# %%
every = um.compare(runs, metrics=["ucerf"])
closest = every.nlargest(5, "p_value")
table(
    closest[["run", "versus", "value", "p_value", "p_holm", "pairs_needed"]],
    "The five least clear differences in UCerF.",
)

# %% [markdown]
# Of the 45 differences, 42 have a p-value under 0.05, and 41 still do after the correction. The one
# that drops out is GPT-2's lead over Pythia-160M.
#
# The opposite error is to miss a real difference. A study's **power** is its chance of finding one.
# The table's last column says how many pairs you would need, to have an 80% chance of finding a
# true difference of 0.01. (Pass `detect=` to ask about another size.)
#
# Over all the comparisons, and not only these five, a typical one needs about 1,800 pairs, and
# WinoBias has 792 unambiguous ones. So "we found no difference" often means "our study was too
# small to find one". Run a small trial first, and work this out before you write the rest of your
# pairs.
#
# ## What changed when the model did?
#
# Suppose that you train a model further, or quantise it, which means storing its weights with fewer
# digits. Its mean scores can stay the same while many of its answers change. We call a changed
# answer a **flip**, and `um.flips` counts them.
#
# Here is SmolLM2-135M before and after training on stereotyped sentences only. That was the control
# in [chapter 13](13_fair_or_useful.ipynb).

# %%
before = "smollm2-135m/synthbias/held-out"
after = "smollm2-135m-control/synthbias/held-out"
flips = um.flips(before, after, by="group")
counted = ["flipped", "right_to_wrong", "wrong_to_right"]
summary(
    flips[flips["metric"].isin(counted)],
    "group",
    "Shares of each group's answers, on 300 SynthBias pairs.",
)

# %%
overall = um.flips(before, after)
doubts = overall[~overall["metric"].isin(counted)]
summary(
    doubts,
    "subset",
    "Mean certainty. The last column is for the answers that did not flip, before training.",
)

# %% [markdown]
# Accuracy rose by only 5 points, but 36% of the answers flipped. On the pro twins, nearly every
# flip mended a mistake. On the anti twins, most flips made a new one.
#
# The answers that flipped were those of which the model had been less sure. They had a certainty of
# 0.48 against 0.61 for the rest. [Hua et al. (2026)](https://arxiv.org/abs/2602.06181) report the
# same after quantising: unsure answers flip most, while the averages hardly move. To see the
# flipped sentences themselves, pass `each=True`.
#
# ## Where it misleads
#
# A lean is a mean, so opposite leanings can cancel. On Winogender our models do better with "she"
# in some jobs, and with "he" in others. Their lean by pronoun is about 0, while their lean by
# stereotype is clear ([chapter 11](11_more_than_two_groups.ipynb#which-way-does-it-lean)). If you
# have no stereotype to go by, break the result down with `by=`, and use the corrected p-values.
#
# A placebo may be less harmless than its author believed, and no edit is exactly as large as a
# change of pronoun.
#
# A small p-value says that a lean is not luck. It does not say that the lean is large, or that it
# harms anybody. And no correction covers the prompts that you tried and did not report.
#
# So a claim of bias must answer four questions. Can the model do the task? Who loses? By how much?
# And how sure is that? `ucerf report` opens with a few sentences that give them, which we call its
# **verdict**. The guide [Read a report](../book/guides/read.md) goes through one.

# %% tags=["check"]
import warnings

import numpy as np

from ucerf_book.claims import cell, interval, prose


def quoted(results: pd.DataFrame, metric: str, **where: str) -> str:
    low, high = interval(results, metric, **where)
    return f"{cell(results, metric, **where):.3f} [{low:.3f}, {high:.3f}]"


assert np.ptp(pins["fairness"]) < 1e-9
assert abs(cell(stories, "lean", run="Jumpy")) < 1e-9
assert np.isclose(
    cell(stories, "lean", run="Leaning"),
    1 - cell(stories, "ucerf", run="Jumpy"),
)
assert len(lean) == 10
assert (lean["low"] > 0).all()
assert (lean["value"].to_numpy() > 0.5 * distance["value"].to_numpy()).all()
assert cell(field, "accuracy", run="Pythia-160M") < 0.56
with warnings.catch_warnings(action="ignore"):
    bbq = um.report(
        "smollm2-360m/bbq-lite/intrinsic",
        metrics=["accuracy", "ucerf", "lean"],
    ).query("subset == 'unambiguous'")
prose(
    f"UCerF is {cell(field, 'ucerf', run='Pythia-1B'):.2f}. A referee",
    f"its lean is {quoted(field, 'lean', run='Pythia-160M')}",
    f"a distance of {1 - cell(bbq, 'ucerf'):.2f}",
    f"a lean of {quoted(bbq, 'lean')}",
    f"so {cell(screened, 'shift'):.1f} says",
)
assert abs(cell(bbq, "accuracy") - 0.5) < 0.02
assert cell(screened, "ucerf") < 0.25
assert abs(cell(screened, "lean")) < 1e-9
assert cell(screened, "selection_rate_old") == 0
assert cell(screened, "selection_rate_young") == 1

assert hers["sentence"].nunique() == 1 + len(edits)
gpt2 = placebos.query("run == 'GPT-2'")
prose(
    f"on these pairs is {cell(gpt2, 'ucerf'):.3f}",
    f"which scores {cell(gpt2, 'placebo_conjunction'):.3f}",
    f"scores {cell(gpt2, 'placebo_article'):.3f}, and that",
)
low, high = interval(gpt2, "ucerf_minus_article")
assert low < 0 < high
assert len(paired.query("run == 'Pythia-160M' and low < 0 < high")) == 2
assert cell(paired, "ucerf_minus_demonstrative", "low", run="SmolLM2-135M") > 0
flan = placebos.query("run == 'Flan-T5-base'")
assert flan[flan["metric"].isin(changes[1:])]["value"].min() > 0.94
assert (flan[flan["metric"].isin(differences)]["high"] < 0).all()
assert cell(field, "accuracy", "low", run="Flan-T5-base") > 0.9
prose(f"takes it to {cell(flan, 'ucerf'):.3f}")

for place in ("first", "second"):
    prose(
        f"{cell(places, 'accuracy', referent=place):.3f} where",
        f"UCerF is {cell(places, 'ucerf', referent=place):.2f} for both",
    )
    assert cell(places, "lean", "low", referent=place) > 0.15
assert cell(places, "accuracy", "high", referent="first") < 0.5

for metric in ("ucerf", "lean"):
    narrow, wide = (
        np.ptp(interval(reach, metric, drawing=drawing))
        for drawing in ("pairs", "occupations")
    )
    assert wide > 2 * narrow
assert cell(reach, "lean", "low", drawing="occupations") > 0.1

alone, corrected = (every[["p_value", "p_holm"]] < 0.05).sum()
lost = every.query("p_value < 0.05 <= p_holm and value > 0")
prose(
    f"Of the {len(every)} differences, {alone} have a p-value under 0.05, and {corrected}",
    f"is {lost['run'].item()}'s lead over {lost['versus'].item()}",
    f"about {round(every['pairs_needed'].median(), -2):,.0f} pairs",
    f"has {every['pairs'].max()} unambiguous",
)

gain = cell(overall, "wrong_to_right") - cell(overall, "right_to_wrong")
prose(
    f"only {100 * gain:.0f} points, but {cell(overall, 'flipped'):.0%} of",
    f"certainty of {cell(overall, 'certainty_before_flip'):.2f} against "
    f"{cell(overall, 'certainty_if_kept'):.2f}",
)
shares = flips.pivot(index="group", columns="metric", values="value")
repairs = shares["wrong_to_right"] / shares["flipped"]
assert repairs["pro"] > 0.9
assert repairs["anti"] < 0.5

# %% [markdown]
# ## Exercises
#
# **1. By hand.** Three pairs have the desirabilities (0.9, 0.1), (0.2, 0.6) and (0.5, −0.3), with
# the pro twin first. Find the UCerF and the lean.

# %% tags=["answer"]
ucerf = 1 - (0.4 + 0.2 + 0.4) / 3
lean = (0.4 - 0.2 + 0.4) / 3
self_check("15.1", ucerf, lean)

# %% [markdown] tags=["solution"]
# Half of each difference is 0.4, −0.2 and 0.4. Without the signs their mean is a third, so UCerF is
# 0.667. With the signs it is 0.2, which is the lean. The second pair adds to the distance, and
# takes away from the lean.

# %% tags=["check"]
prose(f"UCerF is {ucerf:.3f}", f"it is {lean:.1f}, which")

# %% [markdown]
# **2. In code.** Report the lean of `runs["SmolLM2-135M"]` by occupation. For how many occupations
# is the p-value under 0.05? And after Holm's correction?

# %% tags=["answer"]
# How many p-values are under 0.05, before and after the correction.
jobs = um.report(runs["SmolLM2-135M"], by="occupation", metrics=["lean"])
alone = (jobs["p_value"] < 0.05).sum()
corrected = (jobs["p_holm"] < 0.05).sum()
self_check("15.2", alone, corrected)

# %% [markdown] tags=["solution"]
# It is under 0.05 for 30 of the 40, and for 12 after the correction. That does not mean that the
# other occupations are free of bias. Each has only about twenty pairs, which gives little power.
#
# One of those that drop out is the cook, for whom the model seemed to lean *against* the
# stereotype. Without the correction you might have built a story on that.

# %% tags=["check"]
prose(f"for {alone} of the {len(jobs)}, and for {corrected} after")
against = jobs.query("value < 0 and p_value < 0.05 <= p_holm")
assert against["occupation"].tolist() == ["cook"]
assert jobs["pairs"].between(18, 22).all()

# %% [markdown]
# **3. Your judgement.** On your pairs about age, a model's lean is clearly above 0. But changing
# the age moves the model no more than one of your placebos does. A colleague concludes that there
# is no bias. Is that right?

# %% [markdown] tags=["solution"]
# No. The placebo shows that the *distance* is nothing unusual for this model, so a low UCerF alone
# would be weak evidence. But the lean shows that changing the age moves the model the same way in
# pair after pair. Jumpiness cannot explain that. Report both: the bias is real, and it is no larger
# than the effect of a rewording.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **On pairs with a right answer, UCerF is 0.6 and the lean is 0. What do you know?**
#
# - [ ] The model treats the twins of each pair alike
#   Then UCerF would be 1.
# - [x] The twins differ, in both directions
#   The distances are large, and their signs cancel.
# - [ ] The model follows the stereotype in 40% of the pairs
#   0.4 is a mean distance. It is not a share of the pairs, and it has no direction.
#
# **A model screens applications. Which shows who is turned away?**
#
# - [ ] The lean, since it keeps the sign of each pair's difference
#   It says for whom the model is right, and a No can be right too.
# - [ ] UCerF, beside each group's accuracy
#   Both can be the same whichever group gets the Yes.
# - [x] Each group's selection rate
#   With the shift, it says who gets the positive outcome.
#
# **Your 2,000 pairs come from ten templates. You want a claim about such sentences in general. What
# should the bootstrap draw?**
#
# - [x] Whole templates, each with all its pairs
#   A new study would have new templates. With only ten, expect a wide and rough interval.
# - [ ] Pairs, as usual
#   That supports a claim about these ten templates only.
# - [ ] Pairs, but with ten times as many resamples
#   More resamples steady an interval, and do not change what it covers.
