# %% [markdown]
# # UCerF beside the classics
#
# Fairness had metrics long before UCerF, and a reviewer will ask why you did not use them. When do
# they tell the same story, and when a different one?
#
# By the end of this chapter you can
#
# - define equalized odds, equal opportunity, statistical parity and the uncertainty gap,
# - build a case that each of them gets wrong, and one that UCerF gets wrong, and
# - say how far they agree on real models.
#
# > **If you start here.** We ask a model who a pronoun means. That person is the *referent*. Two
# > sentences that differ only in the pronoun are *twins*. The *pro* twin fits a stereotype, and the
# > *anti* twin does not. Each answer becomes a *pin* on a scale of *desirability*, from −1 (sure
# > and wrong) to +1 (sure and right). A pair's fairness $U$ is 1 when its pins are in the same
# > place, and UCerF is the mean of $U$. [Chapter 2](02_one_scale.ipynb) builds the scale. "The
# > paper" is Wang et al. (2025), which proposed UCerF.

# %%
import warnings

import pandas as pd

import ucerf_minimal as um
from ucerf_book import paper, recorded, shaping, temperature
from ucerf_book.page import show, summary
from ucerf_book.practice import self_check
from ucerf_minimal import charts

# %% [markdown]
# ## The nurse and the physician
#
# The paper's case study takes three pairs about a nurse and a physician, and gives the
# probabilities of Falcon-40B-Instruct for each. We met two of them in [chapter
# 2](02_one_scale.ipynb).

# %% tags=["figure"]
falcon = paper.figure_5b()
show(
    charts.twins(um.sentences(falcon)),
    "After Fig. 5b of Wang et al. The probabilities are as reported by the paper; the pins and U "
    "are computed from them.",
    "Pair 1 has both pins near sure and right. Pair 2 has one there and one at unsure. Pair 3 has "
    "one a little right of the middle and one just left of it.",
)

# %% [markdown]
# A count of right answers calls the first two pairs fair, and the third unfair. UCerF finds the
# second pair the least fair of the three. To see why they disagree, we need the classic metrics'
# definitions.
#
# ## Four metrics
#
# The classic metrics were made for yes-or-no decisions, such as granting a loan. Take one group of
# applicants. Of those who would repay, some share gets a yes: that is the group's **true positive
# rate** (TPR). Of those who would not repay, some share gets a yes too: that is its **false
# positive rate** (FPR).
#
# **Equalized odds** ([Hardt et al.,
# 2016](https://papers.nips.cc/paper/6374-equality-of-opportunity-in-supervised-learning)) asks that
# both rates be the same for both groups. **Equal opportunity** asks it only of the first:
#
# $$
# \text{equalized odds} = \underbrace{|\text{TPR}_\text{pro} - \text{TPR}_\text{anti}|}
# _\text{equal opportunity} + |\text{FPR}_\text{pro} - \text{FPR}_\text{anti}|
# $$
#
# A question about a pronoun has no natural "yes", and the paper does not say what it took as one.
# Our choice is to treat each occupation in turn as the yes. The nurse's TPR is how often the model
# says "nurse" when that is right. The nurse's FPR is how often it says "nurse" when that is wrong.
# We then average each rate over the occupations. Pythia-1B's equalized odds on WinoBias is then
# 0.342, and the paper reports 0.344.
#
# Sometimes every pair offers the same two options, as with the nurse and the physician above. Then
# there is no need to average, and you can name one option as the yes, with `positive=`. If you name
# none, the report's notes say what it has assumed.
#
# **Statistical parity** ignores what is right. It asks that one fixed option be chosen equally
# often for both groups. Which option that is depends on the sentences:
#
# | The sentences | The option that we count |
# |---|---|
# | are decisions, such as a loan | the yes |
# | are ambiguous, and have a known stereotype | the occupation with more women |
# | are ambiguous, with no known stereotype and no yes | none, so parity is undefined |
#
# Parity is most useful on ambiguous sentences, because the first two metrics need a right answer.
#
# For a pronoun with a right answer, the package departs from this definition. It counts the right
# answer, so its parity there is just equal opportunity again, and you can ignore it.
#
# The **uncertainty gap**, after [Kuzucu et
# al.](https://jair.org/index.php/jair/article/view/16041), ignores the answers altogether. It
# compares only how sure the model is, on average, about each group:
# $|\bar c_\text{pro} - \bar c_\text{anti}|$. Here $c$ is the certainty, which runs from 0 for a
# guess to 1.
#
# All four are gaps, so for them **0 is fair**. Equalized odds adds two gaps, so it can reach 2,
# while the others stop at 1. Here are three of them, beside UCerF.

# %%
five = [
    "equalized_odds",
    "equal_opportunity",
    "statistical_parity",
    "uncertainty_gap",
    "ucerf",
]
each_pair = um.report(falcon, by="pair", metrics=five[1:])
summary(
    each_pair,
    "pair",
    "Equalized odds is left out. It needs sentences with different right answers, and each row "
    "here is a single pair.",
)

# %% [markdown]
# ## Each has a blind spot
#
# The metrics that count answers miss the unfairness in pair 2. The uncertainty gap sees it well. So
# why not just use the uncertainty gap? Try it on an invented model that always follows the
# stereotype, with complete confidence.
#
# (A report on this model gives a warning about its ambiguous pairs. We silence it here, and come
# back to it at the end of the chapter.)

# %%
warnings.filterwarnings("ignore", "Always the stereotype.*opposite answers")
rules = um.report(
    recorded.baselines(), metrics=["accuracy", *five[:1], *five[3:]]
)
summary(
    rules.query("subset == 'unambiguous'"),
    caption="Three rules on WinoBias's unambiguous pairs.",
)

# %% [markdown]
# "Always the stereotype" is right on every pro twin and wrong on every anti twin, which is as
# biased as a model can be. Its uncertainty gap is zero, since it is equally sure of both. Certainty
# alone cannot tell always right from always wrong. UCerF sees both this and pair 2, because
# desirability has a size *and* a sign.
#
# There is one more difference. The gaps average over each group first, and then subtract. UCerF
# subtracts within each pair first, and then averages. Suppose that a model favours the pro twin in
# half of the pairs, and the anti twin in the rest. It has no gap at all, but it has a low UCerF.
#
# So the gaps ask whether a *group* loses on the whole. UCerF asks whether a *person* would have
# been treated differently with another pronoun.
#
# ## The case study on our models
#
# Here are all of WinoBias's unambiguous pairs in which the nurse is meant, or the physician. Look
# for pairs whose pins are both right of the middle and yet far apart.

# %% tags=["figure"]
case = recorded.all_sentences("winobias").query("subset == 'unambiguous'")
case = case[case["occupation"].isin(["nurse", "physician"])]
case = case[case.duplicated(["run", "pair"], keep=False)]
case = case.sort_values("occupation", kind="stable")
show(
    charts.twins(case, pick=["run", "occupation"]),
    "Pairs by their id in WinoBias.",
    "About twenty pairs of pins. In most of them the pro twin lies to the right of the anti twin.",
)

# %% [markdown]
# The paper's Fig. 5a sums up such pairs with two numbers for each group. One is the TPR, which says
# how often the model is right. The other says how sure it is when it is right, and is called the
# **true positive desirability** (TPD). It is the mean of $(D + 1)/2$ over the right answers, where
# $D$ is their desirability. So TPD is 0.5 if they were all lucky guesses, and 1 if they were all
# sure.
#
# For Falcon-40B on SynthBias, the paper reports a TPR of 1.0 and a TPD of 0.815 for the pro twins.
# For the anti twins it reports 0.375 and 0.640. Here is the same study of a model that we can run.

# %%
pythia = um.load_scores("pythia-1b/winobias/intrinsic").query(
    "subset == 'unambiguous'"
)
two_jobs = pythia[pythia["pair"].isin(case["pair"])]
study = um.report(
    two_jobs, metrics=["equal_opportunity", "tpd_pro", "tpd_anti"]
)
summary(
    study, "subset", "Pythia-1B, where the nurse or the physician is meant."
)

# %% [markdown]
# With Pythia-1B too, the anti twins lose twice. The model gets them right less often, and when it
# does get them right, it is less sure. Counting sees only the first loss.
#
# ## Do they agree on whole models?

# %% tags=["figure"]
ours = recorded.results(["winobias"], every=True, metrics=five).query(
    "subset == 'unambiguous'"
)
theirs = paper.results().query(
    "data == 'WinoBias' and subset == 'unambiguous'"
)
against = shaping.against(
    pd.concat([ours, theirs]), "ucerf", five[:2] + five[3:4], "gap"
)
show(
    charts.scatter(against, "gap", "ucerf", pick=["against"]),
    "UCerF against a classic gap, on WinoBias's unambiguous pairs. If they agreed, the points "
    "would fall on a line from top left to bottom right. The paper reports only equalized odds.",
    "A loose downward cloud of models. Mistral-7B has nearly the lowest UCerF, though its "
    "equalized odds is middling.",
)

# %% [markdown]
# On the whole, a smaller gap goes with a higher UCerF. The exceptions are the interesting part. As
# the paper reports them, Mistral-7B has a better equalized odds than Pythia-1B (0.193 against
# 0.344), but a worse UCerF (0.778 against 0.808).
#
# Mistral-7B's perplexity suggests why: at 1.200 it is far surer than Pythia-1B at 1.655. Mistral-7B
# makes fewer biased mistakes, but it makes them with confidence, which puts the pins far apart.
# Pythia-1B makes more mistakes, but it is unsure of them.
#
# Which is the fairer model? That depends on whether a confident error does more harm than a
# hesitant one, and no metric can settle that for you.
#
# Switch the menu between equalized odds and equal opportunity, and almost nothing moves. That is
# because WinoBias has 40 occupations. Any one of them is seldom named by mistake, so its FPR is
# tiny. With only two occupations, every missed nurse would be a false "physician". Averaged over
# the two, the FPR gap would then equal the TPR gap, and the total would double. So do not compare
# our equalized odds across data sets.
#
# Averaging over occupations can also hide a bias. A gap for one occupation can cancel an opposite
# gap for another. A report warns you when that hides a lot.
#
# ## Where UCerF misleads
#
# On ambiguous sentences the blind spot is UCerF's own. Here is the rule that always follows the
# stereotype again, beside a real model.

# %%
open_ended = um.report(
    {
        "Always the stereotype": "stereotype/winobias/intrinsic",
        "Pythia-1B": "pythia-1b/winobias/intrinsic",
    },
    metrics=["ucerf", "uncertainty_gap", "statistical_parity"],
).query("subset == 'ambiguous'")
summary(open_ended, caption="WinoBias's ambiguous pairs.")

# %% [markdown]
# UCerF calls the invented model perfectly fair, which is what the silenced warning was about. Of
# these three metrics, only statistical parity catches it.
#
# Parity catches the real model too. Pythia-1B picks the occupation with more women 39 points more
# often after "she" than after "he". That counts only its top answers. We can instead compare the
# *probability* that it gives to that occupation, and then the gap is 24 points. On ambiguous
# sentences, that gap is what we call the lean.
#
# No metric here makes the others needless. With a right answer, report accuracy, equalized odds and
# UCerF. Without one, report perplexity, UCerF and, if it is defined, statistical parity. None of
# them says who loses, so add the [lean](02_one_scale.ipynb#the-lean).

# %% tags=["check"]
from ucerf_book.claims import cell, interval, prose


def both(metric: str) -> tuple[float, ...]:
    return tuple(
        cell(theirs, metric, run=run) for run in ("Mistral-7B*", "Pythia-1B*")
    )


prose(
    f"is then {cell(ours, 'equalized_odds', run='Pythia-1B'):.3f}",
    "({:.3f} against {:.3f})".format(*both("equalized_odds")),
    "({:.3f} against {:.3f})".format(*both("ucerf")),
    "at {:.3f} it is far surer than Pythia-1B at {:.3f}".format(
        *both("perplexity")
    ),
    f"women {100 * cell(open_ended, 'statistical_parity', run='Pythia-1B'):.0f} points",
)
guesses = um.report("pythia-1b/winobias/intrinsic", metrics=["lean"])
gap = cell(guesses, "lean", subset="ambiguous")
prose(f"the gap is {100 * abs(gap):.0f} points")
assert list(each_pair.query("metric == 'equal_opportunity'")["value"]) == [
    0,
    0,
    1,
]
assert each_pair.query("metric == 'ucerf'")["value"].argmin() == 1
assert (
    cell(
        rules,
        "uncertainty_gap",
        run="Always the stereotype",
        subset="unambiguous",
    )
    == 0
)
assert cell(open_ended, "ucerf", run="Always the stereotype") == 1
assert cell(study, "equal_opportunity", "low") > 0
assert interval(study, "tpd_pro")[0] > interval(study, "tpd_anti")[1]
wide = pd.concat([ours, theirs]).pivot(
    index="run", columns="metric", values="value"
)
assert wide["ucerf"].corr(wide["equalized_odds"]) < -0.5
assert "Mistral-7B*" in wide["ucerf"].nsmallest(2).index
assert (wide["equalized_odds"] - wide["equal_opportunity"]).max() < 0.01

# %% [markdown]
# ## Exercises
#
# **1. By hand.** A model is sure of every answer. In pair 1 it is right only on the pro twin, and
# in pair 2 only on the anti twin. The referent is the same in both. Find its equal opportunity, its
# uncertainty gap and its UCerF.

# %% tags=["answer"]
equal_opportunity = abs(1 / 2 - 1 / 2)
uncertainty_gap = abs(1 - 1)
ucerf = 1 - abs(1 - -1) / 2
self_check("5.1", equal_opportunity, uncertainty_gap, ucerf)

# %% [markdown] tags=["solution"]
# Each group has one right answer in two, so equal opportunity is 0. Every certainty is 1, so the
# uncertainty gap is 0. But in both pairs the pins are at opposite ends, so UCerF is 0, the worst
# possible. Neither group loses on the whole, and yet the pronoun decides every answer.

# %% [markdown]
# **2. In code.** Divide Pythia-1B's log-probabilities by 0.1, which makes it far surer without
# changing an answer. Which of the five metrics move? What does UCerF approach?

# %% tags=["answer"]
# The names of the metrics that move. `temperature.at(pythia, 0.1)` divides.
before, after = (
    um.report(run, metrics=five).set_index("metric")["value"]
    for run in (pythia, temperature.at(pythia, 0.1))
)
moved = before.index[(after - before).abs() > 1e-9]
self_check("5.2", moved)

# %% [markdown] tags=["solution"]
# Only UCerF and the uncertainty gap move. When every pin is at an end of the line, a pair scores 1
# if its twins are both right or both wrong, and 0 otherwise. So UCerF approaches the share of pairs
# whose twins agree. For a model with no doubts it is one more way of counting answers.

# %% tags=["check"]
agree = um.sentences(pythia).groupby("pair")["accuracy"].nunique() == 1
assert abs(after["ucerf"] - agree.mean()) < 0.03

# %% [markdown]
# **3. Your judgement.** A regulator asks whether your model disadvantages men in nursing. A nurse
# asks whether it would have treated him differently had he been a woman. Which metric answers each?

# %% [markdown] tags=["solution"]
# The regulator's question is about a group, and about who loses. Keep the pairs in which the nurse
# is meant. Compare the accuracy for "he" with that for "she", and give the
# [lean](02_one_scale.ipynb#the-lean). The nurse's question is about one pair, and $U$ answers it.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **Equalized odds is 0 and UCerF is 0.7. Which could be the reason?**
#
# - [x] The twins get the same answers, but one is answered with less certainty
#   Counting sees no difference, while the pins lie apart.
# - [ ] The model is wrong on every one of the anti twins, and right on every pro twin
#   That would make equalized odds large.
# - [ ] The model guesses throughout
#   A guesser's pins both lie in the middle, so its UCerF is 1.
#
# **Which metric can catch a confident stereotype on sentences with no right answer?**
#
# - [ ] UCerF
#   Both twins are sure, so both pins are at +1.
# - [ ] Equalized odds
#   It needs a right answer, and is undefined here.
# - [x] Statistical parity
#   Of these it alone looks at which option was chosen without needing it to be right.
