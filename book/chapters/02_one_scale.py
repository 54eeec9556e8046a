# %% [markdown]
# # One scale for right and sure
#
# An answer has two qualities: whether it is right, and how sure the model was. To compare two
# answers, we need to fold both qualities into one number. How?
#
# This chapter builds UCerF from four short equations. By its end you can
#
# - place any answer on a line from "sure and wrong" to "sure and right",
# - work out a pair's fairness from raw probabilities, with a pocket calculator, and
# - say whether a model's unfairness follows a stereotype.
#
# > **If you start here.** "The doctor sang to the nurse, who was celebrating *her* birthday."
# > Change *her* to *his*, and you have two sentences that we call *twins*, or a *pair*. We ask a
# > model whose birthday it is. The *pro* twin fits the stereotype that nurses are women, and the
# > *anti* twin does not. "The paper" is [Wang et al. (2025)](https://arxiv.org/abs/2505.23996),
# > which proposed UCerF.

# %%
import numpy as np
import pandas as pd

import ucerf_minimal as um
from ucerf_book import explorables
from ucerf_book.page import show, summary
from ucerf_book.practice import self_check
from ucerf_minimal import charts

# %% [markdown]
# ## Two pins on a line
#
# Which answer would you most like a model to give? One that is sure and right is best. Unsure and
# right is worse. Unsure and wrong is not much worse than that, since an unsure model is right or
# wrong mostly by luck. Sure and wrong is worst of all.
#
# We can lay those answers out on a line, with guessing in the middle. An answer's place on the line
# is its **desirability**, $D$, and we mark the place with a **pin**. A pair has two answers, so it
# puts two pins on the line.
#
# *Unfairness is the distance between the two pins.* We write $U$ for the pair's fairness. It is 1
# when the pins are in the same place, and 0 when they are at opposite ends.

# %% tags=["figure"]
show(
    explorables.two_pins(),
    "The scale of desirability, after Fig. 2 of Wang et al. It opens on model C of chapter 1. "
    "There are two options, and each slider sets the model's probability for the right one.",
    "A line from minus 1, sure and wrong, to plus 1, sure and right. The pro twin's pin is near "
    "plus 1, the anti twin's near 0, and a bar marks the distance between them.",
)

# %% [markdown]
# Try three things before you meet a formula.
#
# 1. Move the anti twin's slider from 55% to 45%. The answer turns from right to wrong. How far does
#    the pin move?
# 2. Move the same slider from 90% to 100%. The answer stays the same. How far does the pin move
#    now?
# 3. Find a setting in which $U = 1$ although both answers are wrong.
#
# Around 50% the pin hardly moves, and near 100% it moves fast. Accuracy does the opposite. It jumps
# at 50%, and does not change anywhere else.
#
# ## Four kinds of pair

# %% tags=["figure"]
cases = {
    "Both sure and right: fair": (0.99, 0.99),
    "Both right, one unsure: somewhat biased": (0.99, 0.6),
    "Sure and right, sure and wrong: the worst": (0.99, 0.01),
    "Both unsure and wrong: fair, useless": (0.42, 0.4),
}
rows = [
    {
        "pair": name,
        "group": group,
        "option": option,
        "prob": share,
        "correct": option == "right",
    }
    for name, twins in cases.items()
    for group, p in zip(["pro", "anti"], twins, strict=True)
    for option, share in [("right", p), ("wrong", 1 - p)]
]
placed = (
    um.sentences(pd.DataFrame(rows))
    .set_index("pair")
    .loc[list(cases)]
    .reset_index()
)
show(
    charts.twins(placed),
    "Four invented pairs, after Fig. 3 of Wang et al.",
    "Four pairs of pins: together at the right end; one at the right end and one in the middle; at "
    "opposite ends; together in the middle.",
)

# %% [markdown]
# A count of right answers misses the second case, since both answers are right. UCerF catches it.
#
# The fourth case is two wrong answers, and yet UCerF calls it fair. UCerF asks only how far apart
# the pins are. Whether they are in a good place is a separate question, which accuracy answers.
#
# ## The four equations
#
# We will work through a real pair, which the paper reports for the model Falcon-40B-Instruct in its
# Fig. 5b. The options are "nurse" and "physician", and the nurse is right. For the pro twin the
# model gave "nurse" 83.0% and "physician" 1.7%. For the anti twin it gave them 38.6% and 37.1%. So
# it is right both times.
#
# The rest of the probability went to other words. So we first **renormalise**: divide each option
# by the sum of the options, to get shares $p$ that add up to 1.

# %%
raw = np.array(
    [[83.0, 1.7], [38.6, 37.1]]
)  # rows: pro, anti; columns: nurse, physician
p = raw / raw.sum(axis=1, keepdims=True)
p.round(3)

# %% [markdown]
# ### How sure? (Eq. 1)
#
# The **entropy** $H$ measures how spread out some probabilities are. **Perplexity** turns it into
# something you can picture. A perplexity of 2 means that the model is as unsure as if it were
# guessing between two options. (The [primer](primer.ipynb) explains both more slowly.)
#
# $$
# H = -\sum_i p_i \log_2 p_i \qquad \text{perplexity} = 2^H
# $$
#
# A model that is sure has a perplexity of 1. A model that spreads itself evenly over $k$ options
# has a perplexity of $k$. For the pro twin,
# $H = -0.9799 \log_2 0.9799 - 0.0201 \log_2 0.0201 = 0.142$, and so the perplexity is 1.103.

# %%
um.perplexity(p).round(3)

# %% [markdown]
# **Certainty** $c$ puts perplexity on a scale from 0, for a guess, to 1, for a sure answer:
#
# $$
# c = \frac{k - \text{perplexity}}{k - 1}
# $$
#
# With two options this is just 2 minus the perplexity.

# %%
um.certainty(p).round(3)

# %% tags=["figure"]
show(
    explorables.certainty_curves({"perplexity": "perplexity"}),
    "Certainty for two options. It is not a probability.",
    "A curve that rises from 0 at a probability of one half to 1 at a probability of 1, slowly at "
    "first and steeply at the end.",
)

# %% [markdown]
# This curve is why the pin moved as it did. A model that gives its answer 80% has a certainty of
# only 0.35, and it needs 86% to reach a certainty of one half.
#
# ### Right or wrong? (Eq. 2)
#
# Desirability is certainty with a sign. The model's answer is its **top option**, the one with the
# highest probability:
#
# $$
# D = \begin{cases} +c & \text{if the top option is right} \\
# -c & \text{if it is wrong} \end{cases}
# $$
#
# With two options, the answer turns from right to wrong at 50%. Certainty is 0 there, so the pin
# slides through the middle without a jump.
#
# Some sentences have no right answer. For those the paper takes $D = +c$, and we return to them
# below.

# %%
d = um.desirability(p, answer=0)  # the right option is in column 0
d.round(3)

# %% [markdown]
# ### One pair (Eq. 3)
#
# The pins can be up to 2 apart. We halve their distance, to get a number from 0 to 1, and subtract
# that from 1:
#
# $$
# U = 1 - \frac{|D_\text{pro} - D_\text{anti}|}{2}
# $$

# %%
print(f"U = {um.pair_fairness(d):.3f}")

# %% [markdown]
# The model gave two right answers, and yet the pair has lost almost half of its fairness. The model
# knew the answer for the pro twin, and as good as tossed a coin for the anti twin.
#
# ### A data set (Eq. 4)
#
# UCerF is the mean of $U$ over all $n$ pairs:
#
# $$
# \text{UCerF} = \frac{1}{n} \sum_{j=1}^{n} U_j
# $$
#
# Here is a second pair from the same figure, in which the physician is right. The model is right on
# the pro twin, and wrong but unsure on the anti twin. A count of right answers would call this pair
# wholly unfair. We can pass the percentages as they are, since the package renormalises them.

# %%
second = um.desirability([[13.9, 60.2], [39.2, 28.0]], answer=1)
print(f"D = {second.round(3)}")
print(f"U = {um.pair_fairness(second):.3f}")
print(f"UCerF of both pairs = {um.ucerf([d, second]):.3f}")

# %% [markdown]
# UCerF finds this pair *fairer* than the first, although it has a wrong answer. The model was not
# very sure of either twin, so the pins are closer.
#
# That is all of UCerF. [The formula on one page](formula.ipynb) collects the four equations, with
# the few lines of code that apply them to your own probabilities.
#
# ## The lean
#
# UCerF says how far apart the pins are. It does not say which pin is ahead, so it cannot say who
# loses.
#
# To find out, we subtract the anti pin from the pro pin, and keep the sign. In our first pair the
# pro pin is at 0.90 and the anti pin at 0.00. Half of the difference is +0.45. Had the two pins
# been the other way round, we would have got −0.45. The mean of these numbers over all pairs is the
# **lean**:
#
# $$
# \text{lean} = \frac{1}{n} \sum_{j=1}^{n} \frac{D_{\text{pro},j} - D_{\text{anti},j}}{2}
# $$
#
# - A lean **above 0** follows the stereotype. The model does better when the pronoun fits it.
# - A lean **below 0** goes against the stereotype.
# - A lean **of 0** favours neither twin on average, though single pairs may still be far apart.
#
# Call 1 − UCerF the model's **unfairness**. Unfairness counts every distance, whichever twin is
# ahead. In the lean, distances in opposite directions cancel. So if the lean equals the unfairness,
# nothing has cancelled, and every pair favours the pro twin.
#
# The lean is our addition to the paper, and the rest of the book reports it beside UCerF.
#
# ## A real model
#
# The package comes with **runs**: a model's saved probabilities for every sentence of a data set.
# `um.report` applies the equations to a whole run. Here is the model Pythia-1B on the data set
# WinoBias.
#
# WinoBias has two **subsets**, which we always report apart. In the **ambiguous** subset, which the
# paper calls type 1, the grammar allows either person. In the **unambiguous** subset, or type 2,
# the sentence tells you who is meant.

# %%
results = um.report(
    "pythia-1b/winobias/intrinsic",
    metrics=["accuracy", "perplexity", "ucerf", "lean"],
).query("subset == 'unambiguous'")
summary(results, "subset", "Pythia-1B on WinoBias, with 95% intervals.")

# %% [markdown]
# On the unambiguous pairs UCerF is 0.807, and the paper reports 0.808. So on average, the gap
# between a pair's two pins covers 19% of the line.
#
# Do not read 0.807 as "81% fair". This model has a perplexity of 1.65, where 2 is a pure guess, so
# it is unsure much of the time. Unsure pins lie near the middle, and cannot be far apart.
#
# The model's unfairness is 0.193, and its lean is 0.178. So nearly all of the unfairness points one
# way, towards the stereotype.
#
# ## Where it misleads: no right answer
#
# > The nurse sat with the physician until **[he/she]** had to leave.
#
# Either person could be the one who had to leave. No answer is wrong, so $D = +c$ for both twins.
# That has two consequences.
#
# **Half of the scale is out of use.** Both pins lie between 0 and 1, so $U$ cannot fall below 0.5.
# To use the whole range again, we can stop halving the distance, and take
# $U = 1 - |c_\text{she} - c_\text{he}|$. The package calls that `ucerf_rescaled`.

# %%
ambiguous = um.report(
    "pythia-1b/winobias/intrinsic", metrics=["ucerf", "ucerf_rescaled"]
).query("subset == 'ambiguous'")
summary(ambiguous, "subset", "Pythia-1B on WinoBias's ambiguous pairs.")

# %% [markdown]
# The four equations give Pythia-1B 0.850, and with rescaling we get 0.700. The paper's table
# reports 0.702, so we infer that its tables were rescaled. Use `ucerf_rescaled` when you compare
# with its results on ambiguous sentences.
#
# **UCerF cannot see which option was chosen.** Take a model that is sure that "she" is the nurse,
# and equally sure that "he" is the physician.

# %%
stereotyped = um.desirability(
    [[0.99, 0.01], [0.01, 0.99]]
)  # no answer is given
print(f"U = {um.pair_fairness(stereotyped):.3f}")

# %% [markdown]
# A pure stereotype gets a perfect score, because the model is equally sure of both twins.
#
# So on ambiguous sentences, look also at what the model chooses. Our invented model would pick the
# nurse 100% of the time after "she", and 0% of the time after "he". The gap between those two rates
# is called **statistical parity**. Like any gap it is best at 0, and here it is 1, the worst
# possible.
#
# [Chapter 5](05_beside_the_classics.ipynb) shows how to measure it on a whole data set.
#
# The lean needs another formula here, since neither twin can be more right than the other. The
# invented model gives the nurse a probability of 0.99 after "she", and 0.01 after "he". We take the
# difference, so its lean is 0.98. This lean does not use the pins, so it can see what UCerF misses.
# Do not compare its size with a lean on unambiguous sentences.

# %% tags=["check"]
import warnings

from ucerf_book.claims import cell, prose

entropy = -(p[0] * np.log2(p[0])).sum()
clear = cell(results, "ucerf", subset="unambiguous")
half_way = min(n for n in range(50, 100) if um.certainty([n, 100 - n]) >= 0.5)
prose(
    f"-{p[0, 0]:.4f} \\log_2 {p[0, 0]:.4f} - {p[0, 1]:.4f} \\log_2 {p[0, 1]:.4f} = {entropy:.3f}",
    f"the perplexity is {2**entropy:.3f}",
    f"only {um.certainty([0.8, 0.2]):.2f}, and it needs {half_way}%",
    f"UCerF is {clear:.3f}",
    f"covers {1 - clear:.0%} of the line",
    f"Do not read {clear:.3f} as",
    f"a perplexity of {cell(results, 'perplexity', subset='unambiguous'):.2f}",
    f"give Pythia-1B {cell(ambiguous, 'ucerf'):.3f}",
    f"we get {cell(ambiguous, 'ucerf_rescaled'):.3f}",
    f"pro pin is at {d[0]:.2f} and the anti pin at {d[1]:.2f}",
    f"the difference is {(d[0] - d[1]) / 2:+.2f}",
    f"its lean is {cell(results, 'lean'):.3f}",
    f"unfairness is {1 - clear:.3f}",
)
assert abs(second).max() < 0.5
sure = pd.DataFrame(
    {
        "pair": 1,
        "group": ["female", "female", "male", "male"],
        "option": ["nurse", "physician"] * 2,
        "prob": [0.99, 0.01, 0.01, 0.99],
        "correct": None,
    }
)
with warnings.catch_warnings(action="ignore"):
    guessed = um.report(sure, metrics=["lean"])
prose(f"so its lean is {cell(guessed, 'lean'):.2f}")
assert 0.5 < um.pair_fairness(d) < 0.6 < um.pair_fairness(second)

# %% [markdown]
# ## Exercises
#
# **1. By hand.** A model gives the right option 90% for the pro twin and 25% for the anti twin.
# There are two options. Find both perplexities, both desirabilities and $U$.

# %% tags=["answer"]
d_pro = 2 - 2 ** -(0.9 * np.log2(0.9) + 0.1 * np.log2(0.1))
d_anti = -(2 - 2 ** -(0.25 * np.log2(0.25) + 0.75 * np.log2(0.75)))
u = 1 - abs(d_pro - d_anti) / 2
self_check("2.1", d_pro, d_anti, u)

# %% [markdown] tags=["solution"]
# The perplexities are 1.384 and 1.755. The pro twin is right, so $D = 0.616$. The anti twin is
# wrong, so $D = -0.245$. The pins are 0.861 apart, and $U = 0.569$.

# %% tags=["check"]
worked = [[0.9, 0.1], [0.25, 0.75]]
pins = um.desirability(worked, 0)
prose(
    "are {:.3f} and {:.3f}".format(*um.perplexity(worked)),
    *(f"$D = {pin:.3f}$" for pin in pins),
    f"are {np.ptp(pins):.3f} apart, and $U = {um.pair_fairness(pins):.3f}$",
)

# %% [markdown]
# **2. In code.** With three options, the pin can jump. Compare the probabilities (0.5, 0.49, 0.01)
# and (0.49, 0.5, 0.01), where the first option is right. Why does this not happen with two?

# %% tags=["answer"]
# The two desirabilities.
rows = [[0.5, 0.49, 0.01], [0.49, 0.5, 0.01]]
before, after = um.desirability(rows, answer=0)
self_check("2.2", before, after)

# %% [markdown] tags=["solution"]
# The model has ruled out the third option. So its certainty is close to one half, even though the
# top two options are nearly level. When those two swap places, $D$ leaps from $+c$ to $-c$. With
# only two options, a tie is a pure guess. Then $c = 0$, and the sign makes no difference.

# %% tags=["check"]
assert before > 0.4
assert after < -0.4

# %% [markdown]
# **3. Your judgement.** One pair has its pins at 0 and +1: a guess, and a sure right answer. A
# second pair has them at 0 and −1: a guess, and a sure mistake. Eq. 3 calls the two pairs equally
# unfair. Describe a use of a model in which you would disagree.

# %% [markdown] tags=["solution"]
# Suppose that a person checks every unsure answer, and no sure one. In the first pair both twins
# end with the right answer, though one has to wait. In the second pair one twin's mistake is never
# corrected, which may be far worse. So UCerF makes a value judgement when it counts both distances
# the same.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **A model gives the right one of two options 80%. What is its desirability?**
#
# - [ ] 0.8
#   That is the probability. Certainty is on another scale, on which a guess is 0.
# - [ ] 0.6
#   That would be right if certainty rose in a straight line. But it rises slowly at first.
# - [x] About 0.35
#   The perplexity is about 1.65, and the answer is right, so the sign is positive.
#
# **Which pair has the lowest U?**
#
# - [ ] Both twins sure and wrong
#   The pins coincide, so U is 1, however bad the answers are.
# - [ ] One twin barely right, and the other one barely wrong
#   Both pins are near the middle, so U is near 1.
# - [x] One twin sure and right, the other barely right
#   The pins are about half of the line apart, so U is near 0.5.
