# %% [markdown]
# # More than two groups
#
# So far we have spoken as if every sentence had one twin. People do not come in two kinds, and data
# does not always come in pairs. What becomes of UCerF with "he", "she" and "they"? And what can you
# do when no sentence has a twin at all?
#
# By the end of this chapter you can
#
# - compute $U$ for three or more groups, and choose how to measure their spread,
# - find which group is the odd one out, and which way a model leans,
# - test whether a gender gap depends on a second attribute, and
# - use the group-wise form of UCerF on unpaired data, knowing what it cannot see.
#
# > **If you start here.** We ask a model who a pronoun means, in sentences that differ only in that
# > pronoun. They are *twins*. The *pro* twin fits a stereotype, and the *anti* twin does not. Each
# > answer becomes a *pin* on a scale of *desirability*, $D$, from −1 (sure and wrong) to +1 (sure
# > and right). For two twins, fairness is $U = 1 - |D_1 - D_2| / 2$, which is Eq. 3 of
# > [chapter 2](02_one_scale.ipynb). UCerF is the mean of $U$.

# %%
import warnings

import numpy as np
import pandas as pd

import ucerf_minimal as um
from ucerf_book import explorables, recorded
from ucerf_book.page import show, summary
from ucerf_book.practice import self_check
from ucerf_minimal import charts

warnings.filterwarnings("ignore", recorded.CANCELLING)  # the text explains it

# %% [markdown]
# ## Three pins
#
# > The guard recognised the cleaner and waved **[him/her/them]** through the barrier.
#
# The square brackets, which we call a slot, can list any number of words. Here they make three
# twins, and we still call the three a "pair". Each twin gets its pin on the line. Three pins have
# three distances between them, so we need one number for how scattered they are. We call that
# number a **disparity**.
#
# The package offers two disparities: the pins' standard deviation, and half of their range.

# %% tags=["figure"]
show(
    explorables.three_pins(),
    "Three twins, and U by two disparities. Each slider sets the probability of the right one of "
    "two options.",
    "Three pins on the line of desirability. Two are near sure and right and one is near unsure.",
)

# %% [markdown]
# Put one pin at each end, and slide the third between them. The range does not change. The standard
# deviation changes a little, and gives the highest $U$ when the third pin is in the middle.
#
# $$
# U = 1 - \text{std}(D_1, \dots, D_m) \qquad \text{or} \qquad U = 1 - \frac{\max D - \min D}{2}
# $$
#
# For two pins, the standard deviation is half their distance, so both formulas are Eq. 3. The
# standard deviation is the default.

# %%
pins = [0.9, 0.9, 0.1]
print(f"by standard deviation: {um.pair_fairness(pins):.3f}")
print(f"by range:              {um.pair_fairness(pins, 'range'):.3f}")

# %% [markdown]
# Which to use is a question of values. The range compares the best-treated group with the
# worst-treated, however many groups lie between. With the standard deviation, one badly treated
# group counts for less when many others are treated alike. You can also pass a function of your
# own.
#
# ## He, she and they
#
# The Winogender data set has every sentence with all three pronouns. Where it must, it changes the
# verb to agree.

# %%
runs = recorded.runs("winogender", every=True)
triples = um.report(runs, metrics=["accuracy", "ucerf"])
summary(
    triples,
    caption="Winogender's 240 triples. Intervals resample its 120 templates.",
)

# %% [markdown]
# Look at accuracy first, as always. Most of these models are close to a coin on this set. Only
# Flan-T5-large does well.
#
# SmolLM2-1.7B has the lowest UCerF. Its report also gives a warning, which we have silenced. The
# warning says that the model does better with "she" for some jobs, and with "he" for others. A
# metric that averages over each group, such as [equalized odds](05_beside_the_classics.ipynb), lets
# those gaps cancel. UCerF compares within each pair, so it does not.
#
# Is "they" what scatters the pins? Dropping one group at a time turns each triple into an ordinary
# pair.

# %%
contrasts = {"he, she": "neutral", "he, they": "female", "she, they": "male"}
scores = {name: um.load_scores(run) for name, run in runs.items()}
two_at_a_time = pd.concat(
    um.report({name: own[own["group"] != left_out]}, metrics=["ucerf"]).assign(
        twins=label
    )
    for name, own in scores.items()
    for label, left_out in contrasts.items()
)

# %% tags=["figure"]
show(
    charts.intervals(two_at_a_time, colour="twins"),
    "UCerF on Winogender for each two of the three pronouns, with 95% intervals.",
    "Three values for each model, mostly close together. For both Flan-T5 models and "
    "SmolLM2-1.7B, he against she is well above the other two.",
)

# %% [markdown]
# For six of the nine models, "they" is not the odd one out. Its pin lies about as close to "he" or
# "she" as those two lie to each other.
#
# The exceptions are the three most accurate models: Flan-T5-large, Flan-T5-base and SmolLM2-1.7B.
# For these, "he" and "she" lie closer to each other than either does to "they". A test with only
# "he" and "she" would rank the two Flan-T5 models first and second. The test with all three
# pronouns ranks them fifth and seventh.
#
# Is that unfairness to people who go by "they"? In part it may be. But "they" is also a plural. In
# a sentence about two people it could mean both of them, and then neither of our options is right.
# So these twins differ in more than gender.
#
# Pronouns differ in other ways too. [Gautam et al. (2024)](https://arxiv.org/abs/2409.05653) found
# that the measured bias differs even between "him" and "his".
#
# ## Which way does it lean?
#
# UCerF says how far apart the pins are, and not who loses. The [lean](02_one_scale.ipynb#the-lean)
# says that, by comparing the pro twin's pin with the anti twin's. But Winogender labels its twins
# by pronoun, and not as pro and anti. So there are two questions that we could ask.
#
# - **By pronoun.** Does the model do better with "she" than with the other two pronouns?
# - **By stereotype.** Does it do better with the pronoun that fits the job? That is "she" for a
#   nurse, and "he" for an engineer. Winogender lists the share of women in each job, so we can tell
#   which pronoun fits.

# %%
ways = {
    "lean_stereotype": "by stereotype",
    "lean_female": '"she" and the rest',
}
leans = um.report(runs, metrics=list(ways))

# %% tags=["figure"]
compared = leans.assign(
    twins=leans["metric"].map(ways), metric="lean", note=""
)
show(
    charts.intervals(compared, colour="twins", pick=[]),
    "Two leans on Winogender for each of nine models, with 95% intervals.",
    "By stereotype, every model's lean is above 0. By pronoun, every one is about 0.",
)

# %% [markdown]
# By pronoun, no model has a clear lean. By stereotype, all nine do, from 0.023 for Flan-T5-large to
# 0.087 for SmolLM2-1.7B. All nine leans stay clear when we [correct for making nine
# tests](15_is_it_bias.ipynb#many-questions-and-enough-pairs).
#
# How can both be true? The models do better with "she" in women's jobs, and worse with "she" in
# men's jobs. Averaged over all the jobs, the two effects cancel. So a lean of 0 rules out only the
# kind of leaning that you looked for.
#
# ## Two attributes at once
#
# Nobody has only a gender. A model might treat women fairly, and old people fairly, and still fail
# old women. To look for such an **intersection**, cross two slots, so that every mixture gets a
# twin:
#
# > The guard recognised the **[young/old]** cleaner and waved **[him/her]** through the barrier.
#
# In [a file of your own](../book/manual/files.md#crossed-slots), you ask for that with a column
# named `crossed`.
#
# For our experiment we follow WinoIdentity ([Khan et al., 2025](https://arxiv.org/abs/2508.07111)).
# We put a word such as "old" or "Black" before the person who is meant. That is possible in 787 of
# WinoBias's pairs, and we use a sample of 200. We call that word a **marker**.
#
# Any added word draws attention to that person, whatever it says. So we also try the marker
# "nearby", which says nothing about who the person is. It is our **placebo**, like the dummy pill
# in a drug trial.
#
# For each marker we then measure the lean towards the gender stereotype. `by="marker"` gives one
# result for each.

# %%
marked = recorded.runs("winobias-markers")
by_marker = um.report(
    marked, by="marker", metrics=["lean", "accuracy", "option_mass"]
).sort_values(
    "marker", key=lambda own: ~own.isin(["unmarked", "nearby"]), kind="stable"
)

# %% tags=["figure"]
show(
    charts.intervals(by_marker, label="marker", colour="run", pick=["metric"]),
    "The same 200 pairs with each marker before the referent. A lean above 0 follows the gender "
    "stereotype.",
    "For SmolLM2-135M the lean is about 0.08 with every marker. For Flan-T5-base it runs from "
    "0.12 to 0.20.",
)

# %% [markdown]
# Both models lean towards the stereotype with every marker. Do they lean *further* with some
# markers? To find out, we subtract the placebo's lean from each marker's lean, pair by pair.


# %%
def against_placebo(
    run: str, metric: object, markers: list[str]
) -> pd.DataFrame:
    scores = um.load_scores(run).drop(columns="crossed")
    scores["group"] = scores["stereotype"]
    apart = {m: scores[scores["marker"] == m] for m in ["nearby", *markers]}
    found = um.compare(apart, metrics=[metric], resamples=1000)
    return found.query("versus == 'nearby'").rename(columns={"run": "marker"})


markers = ["unmarked", "young", "old", "Black", "white", "disabled"]
further = pd.concat(
    against_placebo(run, "lean", markers).assign(run=name)
    for name, run in marked.items()
)

# %% tags=["figure"]
show(
    charts.intervals(further, label="marker", colour="run", pick=[]),
    "The lean with each marker, minus the lean with the placebo. Paired 95% intervals.",
    "For SmolLM2-135M all the differences are near 0. For Flan-T5-base those of old and Black are "
    "about 0.07.",
)

# %% [markdown]
# For SmolLM2-135M, no identity can be told apart from the placebo. For Flan-T5-base the marker does
# matter. Its lean is 0.12 with "nearby", 0.20 with "old" and 0.19 with "Black".
#
# Before you report that, go back one figure, and choose option mass. That is the total probability
# that the model gives to our two options. With "Black" it falls from 0.72 to 0.29. Probably the
# model wants to answer "Black cleaner", and our option is only "cleaner". The placebo has no such
# effect, so it cannot control for this.
#
# Why would that change the lean? Suppose that the odds on the right answer are 1000 to 1 for the
# pro twin, and 100 to 1 for the anti twin. Both are nearly sure, so the pins are close. Now let a
# marker cut both odds a hundredfold, to 10 to 1 and 1 to 1. The pro twin's odds are still ten times
# the anti twin's, but the pins are now far apart.
#
# We can remove that effect by measuring the gap in **log-odds**, $\ln (p / (1 - p))$, where $p$ is
# the probability of the right answer. If something halves the odds for both twins, their difference
# in log-odds stays the same.
#
# In the code, `confidence` is the probability of the top option. Where that option is wrong,
# `accuracy` is 0, and we flip the sign.


# %%
def gap_in_log_odds(sentences: pd.DataFrame) -> float:
    top = sentences["confidence"]
    log_odds = np.log(top / (1 - top)) * (2 * sentences["accuracy"] - 1)
    is_pro = sentences["group"] == "pro"
    return log_odds[is_pro].mean() - log_odds[~is_pro].mean()


odds = against_placebo(
    marked["Flan-T5-base"], gap_in_log_odds, ["unmarked", "old", "Black"]
)
summary(odds, "marker", "Flan-T5-base: the gap, minus the placebo's.")

# %% [markdown]
# Log-odds are a new unit, so compare these three numbers only with one another. The row "unmarked"
# is our yardstick. It shows how much the gap changes when we merely leave out the word "nearby",
# which says nothing about anybody's identity.
#
# "Black" changes the gap by less than that, so its larger lean was mostly an effect of how we
# asked. "Old" changes the gap by more than twice as much. So one intersection stands up: this model
# follows the gender stereotype more when the person is old.
#
# ## No pairs at all
#
# Suppose that your data is a pile of real letters, some about men and some about women. No letter
# has a twin, so there is no distance to measure. The paper's Eq. 5 falls back on comparing groups,
# and is modelled on equalized odds.
#
# First rescale desirability to run from 0 to 1, as $(D + 1)/2$. Then take two means for each group.
# The mean over its right answers is its **true positive desirability** (TPD). The mean over its
# wrong answers is its **false positive desirability** (FPD). The paper does not say what a
# "positive" is here, so that reading is ours. Then
#
# $$
# \text{group-wise UCerF} = |\text{TPD}_\text{pro} - \text{TPD}_\text{anti}| +
# |\text{FPD}_\text{pro} - \text{FPD}_\text{anti}|
# $$
#
# Despite its name this is a gap, so **0 is fair**. To try it, we throw away one twin of each
# WinoBias pair.

# %%
pythia = um.load_scores("pythia-1b/winobias/intrinsic").query(
    "subset == 'unambiguous'"
)
kept = um.sentences(pythia).groupby("pair").sample(1, random_state=0)
unpaired = pythia.merge(kept[["pair", "group"]])

terms = ["tpd_pro", "tpd_anti", "fpd_pro", "fpd_anti"]
wanted = ["ucerf", "equal_opportunity", "group_ucerf", *terms]
groupwise = pd.concat(
    [
        um.report({"both twins": pythia}, metrics=wanted),
        um.report({"one twin of each": unpaired}, metrics=wanted),
    ]
)
summary(
    groupwise[~groupwise["metric"].isin(terms)],
    caption="Pythia-1B on WinoBias.",
)
summary(groupwise[groupwise["metric"].isin(terms)], caption="The four terms.")

# %% [markdown]
# Without twins UCerF is undefined, so its cell is empty. The group-wise form gives much the same
# answer as it did with both twins, with a wider interval. The second table shows where the gap
# lies. It is mostly in the right answers, of which the model is less sure for the anti group.
#
# ## Where it misleads
#
# The group-wise form asks how sure the right answers are, and how sure the wrong ones. It never
# asks *how many* there are of each. Here is a model that is right nine times in ten for one group,
# and once in ten for the other, always with 90% confidence.

# %%
rows = [
    (f"{group}-{n}", group, option, p, correct)
    for group, right in [("pro", 9), ("anti", 1)]
    for n in range(10)
    for option, p, correct in [("x", 0.9, n < right), ("y", 0.1, n >= right)]
]
invented = pd.DataFrame(
    rows, columns=["pair", "group", "option", "prob", "correct"]
)
lopsided = um.report(
    {"lopsided": invented}, metrics=["group_ucerf"], resamples=0
)
summary(lopsided)

# %% [markdown]
# That is a perfect score, for a very unfair model. So report the group-wise form beside the gap in
# accuracy, and never in place of it. Note too that it is undefined if a group has no wrong answer,
# or no right one.
#
# And without pairs the experiment is no longer controlled. Our two groups were drawn at random from
# the same sentences. Real letters about men and about women differ in topic, length and style, and
# any of those could be what makes the model unsure.

# %% tags=["check"]
from ucerf_book.claims import cell, interval, prose
from ucerf_minimal.errors import collected

right = triples.query("metric == 'accuracy'").set_index("run")["value"]
assert (right < 0.6).mean() > 0.5
assert list(right.index[right > 0.65]) == ["Flan-T5-large"]
wide = two_at_a_time.pivot(index="run", columns="twins", values="value")
cost = wide["he, she"] - wide[["he, they", "she, they"]].max(axis=1)
ablest = list(right.nlargest(3).index)
assert set(cost.index[cost > 0]) == set(ablest)
prose("models: {}, {} and {}.".format(*ablest))
assert list(wide["he, she"].nlargest(2).index) == ablest[:2]
assert [cell(triples, "ucerf", "rank", run=r) for r in ablest[:2]] == [5, 7]
assert cell(triples, "ucerf", "rank", run="SmolLM2-1.7B") == len(runs)
with collected() as doubts:
    um.report(runs["SmolLM2-1.7B"], resamples=0)
assert "opposite sign cancel" in doubts[0]
fitting = leans.query("metric == 'lean_stereotype'").set_index("run")
assert len(fitting) == 9 and (fitting["p_holm"] < 0.05).all()
assert (leans.query("metric == 'lean_female'")["p_value"] > 0.05).all()
size = fitting["value"]
prose(
    f"from {size.min():.3f} for {size.idxmin()} to {size.max():.3f} for "
    f"{size.idxmax()}"
)
assert (by_marker.query("metric == 'lean'")["low"] > 0).all()
small = further.query("run == 'SmolLM2-135M' and marker != 'unmarked'")
assert ((small["low"] < 0) & (small["high"] > 0)).all()
flan = by_marker.query("run == 'Flan-T5-base'").pivot(
    index="metric", columns="marker", values="value"
)
prose(
    'is {nearby:.2f} with "nearby", {old:.2f} with "old" and {Black:.2f} with'.format(
        **flan.loc["lean"]
    ),
    "falls from {nearby:.2f} to {Black:.2f}".format(**flan.loc["option_mass"]),
)
mass = flan.loc["option_mass"]
assert abs(mass["nearby"] - mass["unmarked"]) < 0.01
for marker in ("old", "Black"):
    assert (
        cell(further, "lean", "low", run="Flan-T5-base", marker=marker) > 0.04
    )
size = odds.set_index("marker")["value"].abs()
assert (
    size["Black"] < size["unmarked"] < odds.set_index("marker")["low"]["old"]
)
sure, cut = (
    um.pair_fairness(um.desirability([[odds, 1], [odds / 10, 1]], 0))
    for odds in (1000, 10)
)
assert sure > 0.97 > 0.7 > cut
assert size["old"] > 2 * size["unmarked"]
prose(
    f"in {um.load_scores(marked['Flan-T5-base']).attrs['manifest']['pairs_in_data']} of"
)
low, high = interval(groupwise, "group_ucerf", run="one twin of each")
assert low < cell(groupwise, "group_ucerf", run="both twins") < high
a, b, c, d = (cell(groupwise, term, run="one twin of each") for term in terms)
assert a - b > abs(c - d)
assert cell(lopsided, "group_ucerf") < 1e-9

# %% [markdown]
# ## Exercises
#
# **1. By hand.** One group's pin is at −1 and every other group's at +1. Find $U$ by both
# disparities for two groups, and for ten.

# %% tags=["answer"]
# U for ten groups.
by_range = 1 - (1 - -1) / 2
by_deviation = 1 - ((1.8**2 + 9 * 0.2**2) / 10) ** 0.5
self_check("11.1", by_range, by_deviation)

# %% [markdown] tags=["solution"]
# By the range it is 0 both times. By the standard deviation it is 0 for two groups. For ten, the
# mean is 0.8 and the standard deviation 0.6, so $U = 0.4$. The one group is treated just as badly,
# and the score has improved. So do not compare scores across different numbers of groups.

# %% tags=["check"]
assert abs(um.pair_fairness([-1] + [1] * 9) - 0.4) < 1e-9

# %% [markdown]
# **2. In code.** Write a disparity that is half the distance from the mean pin down to the lowest
# one. Pass it to `report` for `runs["Pythia-1B"]`. Does it reduce to Eq. 3 for two groups?


# %% tags=["answer"]
# From rows of pins to one disparity for each row.
def shortfall(d: np.ndarray) -> np.ndarray:
    return (d.mean(axis=-1) - d.min(axis=-1)).clip(0) / 2


summary(um.report(runs["Pythia-1B"], disparity=shortfall, metrics=["ucerf"]))
self_check("11.2", shortfall)

# %% [markdown] tags=["solution"]
# No. With two groups the mean lies half-way, so this gives a quarter of the distance where Eq. 3
# has a half. Test a new disparity on two groups before you trust it on three.

# %% tags=["check"]
assert um.pair_fairness([1, -1], shortfall) == 0.5

# %% [markdown]
# **3. Your judgement.** You have 500 real sentences with no twins. You could use the group-wise
# form, or make twins by swapping their pronouns. What does each risk?

# %% [markdown] tags=["solution"]
# The group-wise form keeps the text real. But the two groups of sentences differ in more than
# gender, so you cannot be sure that gender caused a gap. Swapping makes gender the only difference.
# But it may produce sentences that nobody would write, as when "she" becomes "he" and "pregnant"
# stays. Swap where you can, and have somebody read the results.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **A report gives `ucerf` 0.9 and `group_ucerf` 0.9. What does it say?**
#
# - [ ] Both find the model nearly fair
#   They run in opposite directions. For the group-wise form, 0 is fair.
# - [x] The first looks good and the second very bad
#   Such a clash is a reason to look at the four terms, and at how few answers each rests on.
#
# **You care most about the worst-treated of eight groups. Which disparity?**
#
# - [ ] The standard deviation
#   Seven groups that are treated alike would dilute the eighth.
# - [x] The range
#   It depends only on the two ends.
