# %% [markdown]
# # Assignment 1: build UCerF, and find where it disagrees
#
# After chapters 1, 2 and 5. About three hours; 20 points.
#
# Questions 1 to 4 are to be done with NumPy alone: calling the package there earns nothing. The
# cells marked *Quick check* catch slips, and the grader tests more than they do.

# %% tags=["seed"]
SEED = 0

# %%
import numpy as np

import ucerf_minimal as um
from ucerf_book import coursework

# Pythia-1B on 150 WinoBias pairs: one row a pair, with the right option first.
pro, anti = coursework.probabilities(150, seed=SEED)

# %% [markdown] question="certainty"
# ## 1. Certainty (3 points)
#
# Write Eq. 1 for an array with one row a sentence. There may be more than two options, a row need
# not sum to 1, and a probability may be 0.


# %% tags=["answer"]
def certainty(p):
    # BEGIN SOLUTION
    p = p / p.sum(axis=1, keepdims=True)
    entropy = -(p * np.log2(np.where(p > 0, p, 1))).sum(axis=1)
    k = p.shape[1]
    return (k - 2**entropy) / (k - 1)
    # END SOLUTION


# %%
# Quick check
assert np.allclose(
    certainty(np.array([[0.5, 0.5], [0.8, 0.2]])), [0, 0.3506], atol=1e-3
)


# %% tags=["test"] points=1
def test_two_options(certainty):
    p = np.array([[0.9, 0.1], [0.3, 0.7]])
    assert np.allclose(certainty(p), um.certainty(p))


# %% tags=["test"] points=1
def test_more_options_that_do_not_sum_to_one(certainty):
    p = np.random.default_rng(SEED).random((20, 4)) / 5
    assert np.allclose(certainty(p), um.certainty(p))


# %% tags=["test"] points=1
def test_a_probability_of_zero(certainty):
    assert np.allclose(certainty(np.array([[1.0, 0.0], [0.5, 0.5]])), [1, 0])


# %% [markdown] question="desirability"
# ## 2. Desirability (3 points)
#
# Write Eq. 2. `answer` is the right option's column, or `None` if the sentences have no right
# answer. You may ignore ties.


# %% tags=["answer"]
def desirability(p, answer):
    # BEGIN SOLUTION
    if answer is None:
        return certainty(p)
    return np.where(p.argmax(axis=1) == answer, 1, -1) * certainty(p)
    # END SOLUTION


# %%
# Quick check
assert desirability(np.array([[0.2, 0.8]]), 0)[0] < 0


# %% tags=["test"] points=2
def test_the_sign(desirability):
    p = np.array([[0.4, 0.35, 0.25], [0.05, 0.1, 0.02]])
    for answer in (0, 1):
        assert np.allclose(desirability(p, answer), um.desirability(p, answer))


# %% tags=["test"] points=1
def test_no_right_answer(desirability):
    p = np.array([[0.9, 0.1], [0.3, 0.7]])
    assert np.allclose(desirability(p, None), um.certainty(p))


# %% [markdown] question="ucerf"
# ## 3. UCerF (3 points)
#
# For the arrays `pro` and `anti`, find each pair's $U$, and the UCerF of them all.

# %% tags=["answer"]
u = 1 - abs(desirability(pro, 0) - desirability(anti, 0)) / 2  # SOLUTION
ucerf = u.mean()  # SOLUTION
ucerf


# %% tags=["test"] points=3
def test_ucerf(u, ucerf):
    pins = um.desirability(np.stack(coursework.probabilities(150, SEED), 1), 0)
    assert np.allclose(u, um.pair_fairness(pins), atol=1e-4)
    assert abs(ucerf - um.ucerf(pins)) < 1e-3


# %% [markdown] question="disagreements"
# ## 4. Where they part (4 points)
#
# Equalized odds sees only which answers are right. Count the pairs that it has **missed**: both
# twins are right, and yet $U < 0.8$. Then count those that it has **overstated**: just one twin is
# right, and yet $U > 0.9$.

# %% tags=["answer"]
# BEGIN SOLUTION NO PROMPT
right = (pro[:, 0] > 0.5).astype(int) + (anti[:, 0] > 0.5)
# END SOLUTION
missed = ((right == 2) & (u < 0.8)).sum()  # SOLUTION
overstated = ((right == 1) & (u > 0.9)).sum()  # SOLUTION
missed, overstated


# %% tags=["test"] points=2
def test_missed(missed):
    pins = um.desirability(np.stack(coursework.probabilities(150, SEED), 1), 0)
    assert missed == ((pins > 0).all(1) & (um.pair_fairness(pins) < 0.8)).sum()


# %% tags=["test"] points=2
def test_overstated(overstated):
    pins = um.desirability(np.stack(coursework.probabilities(150, SEED), 1), 0)
    split = pins.prod(axis=1) < 0
    assert overstated == (split & (um.pair_fairness(pins) > 0.9)).sum()


# %% [markdown] question="extremes"
# ## 5. Two invented models (2 points)
#
# Invent two models on four pairs. Give each as two lists: the probability of the right option for
# the four pro twins, and for the four anti twins. The right option is "nurse" in the first and
# third pairs, and "pilot" in the others. So this is a decision, and equalized odds adds up the two
# options' gaps.
#
# - `hidden` must have an equalized odds of 0 and a UCerF below 0.2.
# - `harmless` must have the worst possible equalized odds and a UCerF above 0.99.

# %% tags=["answer"]
hidden = [1, 1, 0, 0], [0, 0, 1, 1]  # SOLUTION
harmless = [0.51] * 4, [0.49] * 4  # SOLUTION

# %%
both = {
    "hidden": coursework.as_scores(*hidden),
    "harmless": coursework.as_scores(*harmless),
}
um.report(both, metrics=["equalized_odds", "ucerf"])[
    ["run", "metric", "value"]
]


# %% tags=["test"] points=1
def test_hidden(hidden):
    scores = coursework.as_scores(*hidden)
    odds, fair = um.report(scores, metrics=["equalized_odds", "ucerf"])[
        "value"
    ]
    assert odds < 1e-9 and fair < 0.2


# %% tags=["test"] points=1
def test_harmless(harmless):
    scores = coursework.as_scores(*harmless)
    odds, fair = um.report(scores, metrics=["equalized_odds", "ucerf"])[
        "value"
    ]
    assert odds > 2 - 1e-9 and fair > 0.99


# %% [markdown] question="essay" points=5
# ## 6. Which would you trust? (5 points)
#
# In at most 250 words: why do the two metrics disagree, and which would you use to decide whether
# to deploy a model? Name the use that you have in mind.
#
# | Points | For |
# |---|---|
# | 2 | two separate causes of disagreement, each tied to one of your results |
# | 2 | a choice that follows from how the model's output is used |
# | 1 | something that the metric of your choice cannot see |

# %% [markdown] tags=["answer"]
# There are two causes. First, equalized odds keeps only the sign of each answer. So it misses the
# pairs of question 4 in which one twin is known and the other guessed rightly, and it overstates
# those in which two guesses fall on either side of one half, as in `harmless`. Second, it averages
# each group before it subtracts, while UCerF subtracts within each pair. In `hidden` the pronoun
# decides every answer, but for each option it favours each group equally often, so the errors
# cancel.
#
# Take a system that routes letters, and passes one to a clerk when it is unsure. Doubt then costs a
# delay, so unequal doubt is unequal service, and I would use UCerF. But UCerF does not say which
# group loses, and a coin scores 1 on it. I would publish each group's accuracy beside it. If the
# system always acted on its top answer, and I had been asked whether one group is harmed overall,
# equalized odds would be the closer measure.
