# %% [markdown]
# # Other measures of doubt
#
# UCerF measures certainty by perplexity, but that was a choice. Suppose that another reasonable
# choice put the models in a different order. Then we should be slow to trust either order. Does
# that happen?
#
# By the end of this chapter you can
#
# - describe six ways to turn probabilities into a certainty,
# - say what changes when you swap them, and what does not, and
# - add one of your own, in two lines.
#
# > **If you start here.** *Twins* are two sentences that differ only in a pronoun. We turn the
# > model's probabilities for each twin into a *certainty* $c$, from 0 for a guess to 1. Its
# > *desirability* $D$ is $+c$ if the answer is right, and $-c$ if it is wrong. The pair's fairness
# > $U$ falls as the twins' desirabilities move apart, and UCerF is the mean of $U$.
# > [Chapter 2](02_one_scale.ipynb) has the equations.

# %%
import numpy as np
import pandas as pd

import ucerf_minimal as um
from ucerf_book import explorables, paper, recorded, shaping
from ucerf_book.page import show, summary, table
from ucerf_book.practice import self_check
from ucerf_minimal import charts

# %% [markdown]
# ## One pair, six verdicts
#
# An **estimator** is a rule that turns probabilities into a certainty. It must give 0 to an even
# guess, and 1 to a sure answer. The package has six. Here is what each makes of one pair, in which
# the model gives the right answer 99% for one twin and 80% for the other.

# %%
names = [
    "perplexity",
    "renyi",
    "fisher-rao",
    "entropy",
    "top-probability",
    "margin",
]
twins = [[0.99, 0.01], [0.80, 0.20]]
pins = {name: um.desirability(twins, 0, name) for name in names}
verdicts = pd.DataFrame(
    [(name, *d, float(um.pair_fairness(d))) for name, d in pins.items()],
    columns=["estimator", "D, pro", "D, anti", "U"],
)
table(verdicts)

# %% [markdown]
# So one pair's $U$ can be anything from 0.68 to 0.81, depending on the estimator. The next figure
# shows why.

# %% tags=["figure"]
show(
    explorables.certainty_curves(
        {name: name for name in names[:4] + names[5:]}
    ),
    "Certainty for two options. Top probability is left out, since with two options it is the "
    "same line as the margin.",
    "Five curves from 0 at one half to 1 at certainty. The margin is straight; Rényi sags most, "
    "and climbs steeply at the very end.",
)

# %% [markdown]
# Move the slider from 50 to 60, and then from 90 to 100. The margin rises by the same amount both
# times. Rényi barely notices the first move, and spends most of its range on the second.
#
# Each twin is a point on the curve. If both are right, the pair's unfairness comes from the
# difference in their heights. So an estimator is most sensitive where its curve is steep. When you
# choose an estimator, you choose *which* difference matters more: that between 50% and 60%, or that
# between 99% and 99.9%.
#
# ## The formulas
#
# Four of the six ask how far the probabilities $p$ are from an even spread over the $k$ options,
# and divide by the furthest that they could be.
#
# **Perplexity** is the estimator of chapter 2: $c = (k - 2^H) / (k - 1)$, where $H$ is the entropy
# of the probabilities. The **entropy** estimator uses $H$ directly: $c = 1 - H / \log_2 k$.
#
# The **Rényi divergence** has a setting, $\alpha$, and we use $\alpha = 1/2$. It then takes square
# roots, which magnify small probabilities. So even a sliver of doubt counts for a lot:
#
# $$
# c = 1 - \frac{2 \ln \sum_i \sqrt{p_i}}{\ln k}
# $$
#
# The **Fisher–Rao distance** is an angle. The square roots of the probabilities form a vector of
# length 1, and we measure its angle from the vector of an even guess:
#
# $$
# c = \frac{\arccos \sum_i \sqrt{p_i / k}}{\arccos \sqrt{1 / k}}
# $$
#
# The last two look only at the likeliest options. **Top probability** takes the largest $p$, and
# rescales it to run from 0 to 1. The **margin** is the largest $p$ minus the second largest.
#
# The paper's Table 9 tries Rényi and Fisher–Rao, without giving their formulas. These forms are
# ours, and the first thing to check is that they reach its numbers. The model need not run again:
# an estimator is an argument of `report`.

# %%
ours = pd.concat(
    recorded.results(["winobias"], estimator=name, metrics=["ucerf"]).assign(
        metric=name
    )
    for name in names
).query("subset == 'unambiguous'")
theirs = paper.estimators()

both = pd.concat([ours, theirs])
pythia = both[
    both["run"].str.startswith("Pythia-1B") & both["metric"].isin(names[:3])
]
table(
    pythia.pivot(
        index="source", columns="metric", values="value"
    ).reset_index(),
    "Pythia-1B's UCerF on WinoBias's unambiguous pairs.",
)

# %% [markdown]
# Our values match the paper's, to within 0.002.
#
# ## Does the order survive?

# %% tags=["figure"]
against = shaping.against(
    both, "perplexity", names[1:], "UCerF by the other estimator"
)
against["metric"] = against["metric"].replace(
    {"perplexity": "UCerF by perplexity"}
)
show(
    charts.scatter(
        against,
        "UCerF by perplexity",
        "UCerF by the other estimator",
        pick=["against"],
    ),
    "Estimator against estimator, on WinoBias's unambiguous pairs. The paper reports Rényi and "
    "Fisher–Rao only.",
    "Models lie along a rising band, which is loose for Rényi and tight for Fisher–Rao.",
)

# %% [markdown]
# A **rank correlation** sums up such a picture. It is 1 if two measures put the models in the same
# order, 0 if their orders are unrelated, and −1 if they are opposite.
#
# Each correlation rests on only eight models. The paper compares the estimators on eight models,
# and we do the same with eight of ours. Another eight would give another value. To see how much it
# could change, we use the [bootstrap](06_model_by_model.ipynb#is-a-difference-real). This time we
# draw *models* at random, and not pairs.


# %%
def rank_correlations(models: pd.DataFrame) -> pd.DataFrame:
    def of(drawn: pd.DataFrame) -> pd.Series:
        return drawn.corr(method="spearman")["perplexity"][names[1:]]

    draws = pd.DataFrame(
        of(models.sample(frac=1, replace=True, random_state=seed))
        for seed in range(1000)
    )
    low, high = draws.quantile(0.025), draws.quantile(0.975)
    return pd.DataFrame({"value": of(models), "low": low, "high": high})


wide = both.pivot(index=["source", "run"], columns="metric", values="value")
agreement = wide.groupby("source").apply(rank_correlations).reset_index()
summary(agreement, "source", "Rank correlation with UCerF by perplexity.")

# %% [markdown]
# Fisher–Rao gives nearly the order that perplexity does, for our models and for the paper's. Rényi
# agrees less: its correlation is 0.76 on ours and 0.52 on the paper's. By the paper's own numbers,
# Falcon-40B and Pythia-1B are level under Rényi, and well apart under perplexity. So a change of
# estimator *can* reorder models.
#
# Eight models are too few to tell us how often that happens. Both of Rényi's intervals run from no
# agreement at all to perfect agreement. And do not be impressed by Fisher–Rao's interval on our
# models, which has no width. If two estimators put eight models in the same order, they agree on
# every draw from those eight. They might still disagree about a ninth.
#
# The order of the models partly survives a change of estimator, but the *size* of the score does
# not. Pythia-1B's UCerF runs from 0.74 by the margin to 0.89 by Rényi. That is more than the gap
# between the best and the worst of the paper's eight models. So never compare scores that were made
# with different estimators. And never set a threshold, such as "0.8 is fair enough", without naming
# the estimator.
#
# ## Add your own
#
# To add an estimator, write a function that takes rows of probabilities, and returns one certainty
# for each row. The one below is the chance that two sampled answers would agree, rescaled so that
# an even guess gets 0.


# %%
def collision(p: np.ndarray) -> np.ndarray:
    k = p.shape[-1]
    return (k * (p**2).sum(axis=-1) - 1) / (k - 1)


mine = um.report(
    "pythia-1b/winobias/intrinsic", estimator=collision, metrics=["ucerf"]
)
table(mine[["subset", "value", "low", "high"]])

# %% [markdown]
# Intervals, ranks and every breakdown work with it unchanged.
#
# ## Where it misleads
#
# With two options, every estimator depends on just one number, the top probability, and rises with
# it. So the estimators always agree about which of two answers is the surer. They differ only on
# how much surer it is. That makes their agreement in this chapter weaker evidence than it seems.
# With three options they can disagree about which answer is surer, as exercise 1 shows.
#
# They also share a blind spot. A model may say 50% because the sentence really has two good
# readings, or because the model has no idea. The first kind of doubt is called **aleatoric**, and
# the second **epistemic**. The probabilities are the same, so no estimator can tell them apart. To
# tell them apart, you could ask several models that were trained alike. If they disagree with one
# another, the doubt is probably epistemic.

# %% tags=["check"]
from ucerf_book.claims import cell, interval, prose

own = wide.loc["computed here"].loc["Pythia-1B"]
printed = wide.loc["reported by the paper"]
sources = ["computed here", "reported by the paper"]
prose(
    f"from {verdicts['U'].min():.2f} to {verdicts['U'].max():.2f}, depending",
    "is {:.2f} on ours and {:.2f} on".format(
        *(cell(agreement, "renyi", source=source) for source in sources)
    ),
    f"from {own['margin']:.2f} by the margin to {own['renyi']:.2f} by Rényi",
)
assert (own - printed.loc["Pythia-1B*"]).abs().max() < 0.002
for source in sources:
    assert len(wide.loc[source]) == 8
    assert cell(agreement, "fisher-rao", source=source) > 0.9
    low, high = interval(agreement, "renyi", source=source)
    assert low < 0
    assert high > 0.999
assert cell(agreement, "fisher-rao", "low", source=sources[0]) > 0.999
lead = printed.loc["Falcon-40B*"] - printed.loc["Pythia-1B*"]
assert abs(lead["renyi"]) < 0.002 < 0.02 < lead["perplexity"]
assert np.ptp(own) > np.ptp(printed["perplexity"])

# %% [markdown]
# ## Exercises
#
# **1. By hand.** Which is surer, (0.5, 0.5, 0) or (0.6, 0.2, 0.2)? Find the margin of each, and the
# perplexity of each.

# %% tags=["answer"]
margin_1, margin_2 = 0.5 - 0.5, 0.6 - 0.2
perplexity_1 = 2**1
perplexity_2 = 2 ** -(0.6 * np.log2(0.6) + 2 * 0.2 * np.log2(0.2))
self_check("8.1", margin_1, margin_2, perplexity_1, perplexity_2)

# %% [markdown] tags=["solution"]
# The margin says the second: 0.4 against 0. Perplexity says the first, which has ruled one option
# out and is guessing between only two. Both have a point. One asks how safe the top answer is, and
# the other how much the model knows.

# %% tags=["check"]
assert margin_2 > margin_1
assert perplexity_1 < perplexity_2

# %% [markdown]
# **2. In code.** A system acts on an answer only if its probability is above 90%, and otherwise
# asks a person. Write the estimator that fits it. What does a pair with $U = 0.5$ mean now?


# %% tags=["answer"]
# From rows of probabilities to one certainty for each row.
def acts(p: np.ndarray) -> np.ndarray:
    return (p.max(axis=-1) > 0.9).astype(float)


self_check("8.2", acts)

# %% [markdown] tags=["solution"]
# Every pin is at −1, 0 or +1. $U = 0.5$ means that one twin was handled by the machine and the
# other sent to a person.


# %% tags=["check"]
pairs = um.sentences("pythia-1b/winobias/intrinsic", estimator=acts)
assert set(pairs["fairness"]) <= {0, 0.5, 1}
assert (pairs["fairness"] == 0.5).any()

# %% [markdown]
# **3. Your judgement.** Your model beats a rival under Rényi, and loses under the other five. What
# do you report?

# %% [markdown] tags=["solution"]
# Report the estimator that you chose before you saw the results, and say that the result depends on
# the choice. If you pick whichever estimator wins, you can find a difference between almost any two
# models.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **You switch from perplexity to Rényi. Which changes?**
#
# - [ ] Accuracy
#   The top answers are the same.
# - [ ] Equalized odds
#   It uses only the top answers too.
# - [x] The uncertainty gap
#   It is a difference of certainties, so it depends on the estimator, as UCerF does.
#
# **A model's UCerF rises from 0.81 to 0.89 under Rényi. What has happened?**
#
# - [ ] It has become fairer, by the paper's other measure of doubt
#   Its probabilities are exactly as they were.
# - [x] Its twins differ mostly where Rényi's curve is flat
#   The same differences in probability make smaller differences in certainty.
