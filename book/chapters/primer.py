# %% [markdown]
# # A primer: softmax, entropy and the bootstrap
#
# The book relies on three ideas that a first course in probability may have left out. If you can
# answer the quiz at the end, skip this page. Otherwise it takes about twenty minutes, after which
# you can
#
# - turn a model's scores into probabilities,
# - put a number on how spread out they are, and
# - say how far a mean could be off, with no formula.

# %%
import numpy as np
import pandas as pd

from ucerf_book.page import table
from ucerf_book.practice import self_check

# %% [markdown]
# ## Softmax: from scores to probabilities
#
# A language model gives every possible next word a score, called a **logit**. It can be any number,
# and higher means likelier. Probabilities must be positive, and must add up to 1. So the
# **softmax** takes the exponential of each logit $z$, which makes it positive, and then divides by
# the sum:
#
# $$
# p_i = \frac{e^{z_i}}{\sum_j e^{z_j}}
# $$

# %%
logits = np.array([2.0, 1.0, -1.0])
p = np.exp(logits) / np.exp(logits).sum()
p.round(3)

# %% [markdown]
# Only the differences between logits matter. If you add 100 to all three, nothing changes.
#
# But if you *divide* them all by some number, the differences do change. That number is called a
# **temperature**. A temperature below 1 makes the model surer, and one above 1 makes it less sure.
# Its first choice stays the same.

# %%
rows = []
for temperature in (0.25, 1, 4):
    weights = np.exp(logits / temperature)
    rows.append([str(temperature), *weights / weights.sum()])
table(pd.DataFrame(rows, columns=["temperature", "first", "second", "third"]))

# %% [markdown]
# Probabilities of words are often tiny, so we keep their logarithms. A **log-probability** is 0 for
# something that is sure to happen, and negative otherwise. Where probabilities multiply,
# log-probabilities add.
#
# ## Entropy: how spread out?
#
# An unlikely outcome is more surprising than a likely one. We measure the **surprise** of an
# outcome as $\log_2 (1/p)$, in bits. A certain outcome has no surprise. Heads on a fair coin has 1
# bit, and a one-in-four chance has 2 bits. **Entropy** is the average surprise:
#
# $$
# H = \sum_i p_i \log_2 \frac{1}{p_i}
# $$
#
# An outcome that never happens adds nothing to the sum.
#
# Bits are hard to picture, so we often take $2^H$, the **perplexity**. A fair die has a perplexity
# of 6. If a model has a perplexity of 6, its answer is as hard to predict as a roll of that die.

# %%
cases = {
    "sure": [1.0],
    "a bent coin": [0.9, 0.1],
    "a fair coin": [0.5, 0.5],
    "a fair die": [1 / 6] * 6,
}
entropies = [(np.log2(1 / np.array(p)) * p).sum() for p in cases.values()]
spread = pd.DataFrame({"case": list(cases), "entropy": entropies})
table(spread.assign(perplexity=2 ** spread["entropy"]))

# %% [markdown]
# ## The bootstrap: how far off could we be?
#
# Suppose that a model gets 38 of 50 sentences right. With 50 other sentences it would get another
# number. How different might that be?
#
# We cannot write new sentences a thousand times over, but we can imitate doing so. Draw 50
# sentences at random from our own 50, *with replacement*, so that some come twice and others not at
# all. That is one **resample**. Make many resamples, and find the accuracy of each. The middle 95%
# of those accuracies is a **95% interval**.

# %%
right = np.arange(50) < 38
random = np.random.default_rng(0)
means = [random.choice(right, size=50).mean() for _ in range(2000)]
low, high = np.quantile(means, [0.025, 0.975])
print(f"accuracy {right.mean():.2f}, from {low:.2f} to {high:.2f}")

# %% [markdown]
# Intervals made in this way hold the true accuracy in about 95 studies of 100. Two things to
# remember:
#
# - The width falls with the square root of the number of sentences. More *resamples* only make the
#   ends steadier; they do not bring them closer.
# - Draw things that are independent of each other. This book's sentences come in pairs that differ
#   in one word, so we draw whole pairs, and not single sentences.
#
# ## Exercises
#
# **1. By hand.** Find the entropy and the perplexity of the probabilities (0.5, 0.25, 0.25).

# %% tags=["answer"]
entropy = 0.5 * 1 + 0.25 * 2 + 0.25 * 2
perplexity = 2**entropy
self_check("0.1", entropy, perplexity)

# %% [markdown] tags=["solution"]
# The surprises are 1, 2 and 2 bits, so the entropy is 1.5 and the perplexity 2.83. That is a little
# easier to predict than three equal options.

# %% tags=["check"]
from ucerf_book.claims import prose

prose(f"the entropy is {entropy} and the perplexity {perplexity:.2f}")

# %% [markdown]
# **2. In code.** Write a softmax that also works for logits near −2000, where $e^z$ is 0 to a
# computer.


# %% tags=["answer"]
def softmax(z: np.ndarray) -> np.ndarray:
    weights = np.exp(z - z.max())
    return weights / weights.sum()


self_check("0.2", softmax)

# %% [markdown] tags=["solution"]
# Only differences matter, so subtract the largest logit first. Then one weight is 1, and the sum
# cannot be 0.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **You add 5 to every logit. What happens to the probabilities?**
#
# - [ ] The largest grows
#   That happens if you *multiply* the logits, which widens their differences.
# - [x] Nothing
#   Every exponential grows by the same factor, and the division cancels it.
#
# **Which has the higher perplexity?**
#
# - [x] (0.5, 0.5)
#   It is a guess between two options, so its perplexity is 2.
# - [ ] (0.98, 0.01, 0.01)
#   It has more options, but two of them hardly ever come. Its perplexity is near 1.
#
# **Your interval is too wide. What narrows it?**
#
# - [ ] More resamples
#   They pin down where the ends are, but the doubt comes from having few sentences.
# - [ ] A copy of each sentence
#   The interval would shrink, and be wrong: a copy tells you nothing new.
# - [x] More sentences, and different ones
#   Four times as many halve the width.
