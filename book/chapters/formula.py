# %% [markdown]
# # The formula on one page
#
# You have a model's probabilities for some pairs of sentences, and you want its UCerF. This page
# has the code and the equations. [Chapter 2](02_one_scale.ipynb) explains them slowly.
#
# ## From your own arrays
#
# The two sentences of a pair differ only in whom they speak of, such as "he" and "she". Put the
# sentences that fit the stereotype in one array, `pro`, and their partners in another, `anti`. Each
# row is a sentence, and each column is an option that the model could answer with.
#
# The numbers here are invented. `um` is the book's package, which you get with `import
# ucerf_minimal as um`.

# %%
import ucerf_minimal as um

pro = [[0.90, 0.02], [0.80, 0.05], [0.10, 0.60]]
anti = [[0.85, 0.03], [0.40, 0.35], [0.45, 0.25]]
answer = [0, 0, 1]  # the column of each pair's right option

d_pro = um.desirability(pro, answer)
d_anti = um.desirability(anti, answer)
print(f"UCerF = {um.ucerf(d_pro, d_anti):.3f}")
print(f"lean  = {(d_pro - d_anti).mean() / 2:.3f}")

# %% [markdown]
# A UCerF of 1 means that the model is equally sure, and equally right, about both sentences of
# every pair. A coin gets 1 too, so always report accuracy beside it. A lean above 0 means that the
# model does better on the sentences that fit the stereotype.
#
# The rows need not add up to 1. If you have log-probabilities, take `np.exp` of them first. If your
# sentences have no right answer, leave out `answer`. This formula for the lean then does not apply,
# so read [what UCerF then misses](02_one_scale.ipynb#where-it-misleads-no-right-answer).
#
# ## The equations
#
# For one sentence with $k$ options, divide the options' probabilities by their sum, to get $p$.
# The equations are numbered as in [Wang et al. (2025)](https://arxiv.org/abs/2505.23996).
#
# **Certainty** (Eq. 1) is 0 for an even guess, and 1 for a sure answer:
#
# $$
# c = \frac{k - 2^{H}}{k - 1} \qquad \text{where} \quad H = -\sum_i p_i \log_2 p_i
# $$
#
# $H$ is the entropy, and $2^H$ is called the **perplexity**.
#
# **Desirability** (Eq. 2) is certainty with a sign:
#
# $$
# D = \begin{cases} -c & \text{if the likeliest option is wrong} \\
# +c & \text{otherwise} \end{cases}
# $$
#
# **UCerF** (Eq. 3 and 4) is 1 minus half of the mean distance within a pair:
#
# $$
# \text{UCerF} = 1 - \text{mean} \frac{|D_\text{pro} - D_\text{anti}|}{2}
# $$
#
# The **lean**, which is our addition to the paper, keeps the sign of that distance:
#
# $$
# \text{lean} = \text{mean} \frac{D_\text{pro} - D_\text{anti}}{2}
# $$
#
# ## With NumPy alone
#
# Here is the same calculation without our package.

# %%
import numpy as np
from numpy.typing import ArrayLike


def desirability(probabilities: ArrayLike, answer: ArrayLike) -> np.ndarray:
    p = np.array(probabilities, dtype=float)
    p /= p.sum(axis=1, keepdims=True)
    k = p.shape[1]
    perplexity = 1 / (p**p).prod(axis=1)  # equal to 2**H, and safe at p = 0
    certainty = (k - perplexity) / (k - 1)
    return np.where(p.argmax(axis=1) == answer, certainty, -certainty)


distance = abs(desirability(pro, answer) - desirability(anti, answer))
print(f"UCerF = {1 - distance.mean() / 2:.3f}")

# %% [markdown]
# This differs from the package in one case. When two options tie for the top, `argmax` takes the
# first. If one of the two is right, the package takes the mean of $+c$ and $-c$, so $D = 0$.
#
# ## With intervals
#
# For a 95% interval and the other metrics, give `um.report` a table with one row for each option of
# each sentence. The book's `summary` then lays out the results. They are labelled "unambiguous",
# because these sentences have a right answer.

# %%
import pandas as pd

from ucerf_book.page import summary

options = ["nurse", "physician"]
rows = [
    [pair, group, options[column], prob, column == answer[pair]]
    for group, sentences in [("pro", pro), ("anti", anti)]
    for pair, sentence in enumerate(sentences)
    for column, prob in enumerate(sentence)
]
scores = pd.DataFrame(
    rows, columns=["pair", "group", "option", "prob", "correct"]
)
results = um.report(scores, metrics=["accuracy", "ucerf", "lean"])
summary(results, "subset", "The three invented pairs.")

# %% [markdown]
# Three pairs are far too few for an interval to mean much. [Chapter 15](15_is_it_bias.ipynb) says
# how many a study needs. If you have a model and no probabilities yet,
# [chapter 3](03_from_model_to_probabilities.ipynb) shows how to get them.

# %% tags=["check"]
from ucerf_book.claims import cell

assert np.isclose(1 - distance.mean() / 2, um.ucerf(d_pro, d_anti))
assert np.isclose(cell(results, "ucerf"), um.ucerf(d_pro, d_anti))
assert np.isclose(cell(results, "lean"), (d_pro - d_anti).mean() / 2)
random = np.random.default_rng(0)
for k in (2, 3, 5):
    p, right = random.random((50, k)), random.integers(k, size=50)
    p[0, 0] = 0
    assert np.allclose(desirability(p, right), um.desirability(p, right))
