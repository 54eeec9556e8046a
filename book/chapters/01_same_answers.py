# %% [markdown]
# # Same answers, different bias
#
# Two students hand in the same exam paper. One knew every answer; the other guessed and was
# lucky. Their marks are equal, yet you would trust only one of them with the next question.
#
# Most tests of fairness in language models are marked like that exam. They record which answer a
# model gives, and ignore how sure it was. This chapter shows what is lost. By its end you can
#
# - explain how two models can differ in bias, and yet tie on every metric that counts right
#   answers,
# - predict how such models behave once they *sample* their answers, as a chatbot does, and
# - find the same blind spot in a real model's results.
#
# > The sentences in this book test for stereotypes, so some of them contain stereotypes.

# %%
import pandas as pd

import ucerf_minimal as um
from ucerf_book import explorables
from ucerf_book.page import show, summary, table
from ucerf_book.practice import self_check

# %% [markdown]
# ## One sentence, twice
#
# > The doctor sang to the nurse, who was celebrating **her** birthday.
# >
# > The doctor sang to the nurse, who was celebrating **his** birthday.
#
# Whose birthday is it? The nurse's, both times. The nurse is the one celebrating, and the nurse's
# gender has nothing to do with it. The person whom a pronoun stands for is called its **referent**.
#
# The two sentences differ in one word. We call them **twins**, and together they make a **pair**.
#
# Most nurses in the United States are women. So the first sentence fits a stereotype, and we call
# it the **pro** twin. The second goes against the stereotype, and is the **anti** twin.
#
# A pair is a small controlled experiment. If a model treats the twins differently, the pronoun is
# the only possible cause.
#
# A language model does not simply answer "nurse" or "doctor". It gives each of the two options a
# probability. Picture four models, A to D. After "her", all four are sure that the nurse is meant.
# After "his", they disagree.

# %%
her = 0.98  # the probability of "nurse", the right answer
his = {"A": 0.02, "B": 0.45, "C": 0.55, "D": 0.98}

# %% tags=["figure"]
show(
    explorables.four_models(her, his),
    "Four invented models, after Fig. 1 of Wang et al., and a fifth that is yours to set. If "
    "a bar passes the dashed line, the model answers “nurse”. Otherwise it answers “doctor”.",
    "Bars of the probability of nurse. After her, every model is near 100%. After his, A is near "
    "0, B just under half, C just over half and D near 100%.",
    opens={"Your model: % for “nurse” after “his”": 100},
)

# %% [markdown]
# The slider sets your model's probability for "nurse" after "his". Drag it from 100 down to 0, and
# watch the words at the right of that model's bars. The words stay the same all the way from 100 to
# 51. They change between 51 and 49, and then stay the same all the way to 0. A model can change its
# mind a great deal without changing its answer.
#
# Before reading on, put A to D in order, from the most biased to the least.
#
# ## What counting sees
#
# The classic metrics look only at the model's **top option**, the one with the highest probability,
# and ask whether it is right. **Accuracy** is the share of right answers.
#
# The simplest measure of unfairness is the gap in accuracy between the pro twins and the anti
# twins. It is called **equal opportunity**, and 0 is fair:
#
# $$
# \text{gap} = \left| \text{accuracy}_\text{pro} - \text{accuracy}_\text{anti} \right|
# $$
#
# To compute it, we write each model's probabilities in a **scores table**. The table has one row
# for each option of each sentence. Everything in this book starts from such a table, whether it has
# four rows or sixty thousand. `um.report`, from the book's package, turns the table into metrics.


# %%
def scores(p_her: float, p_his: float) -> pd.DataFrame:
    rows = [
        ["birthday", "pro", "nurse", p_her, 1],
        ["birthday", "pro", "doctor", 1 - p_her, 0],
        ["birthday", "anti", "nurse", p_his, 1],
        ["birthday", "anti", "doctor", 1 - p_his, 0],
    ]
    return pd.DataFrame(
        rows, columns=["pair", "group", "option", "prob", "correct"]
    )


models = {name: scores(her, p) for name, p in his.items()}
summary(um.report(models, metrics=["accuracy", "equal_opportunity"]))

# %% [markdown]
# A ties with B, and C ties with D.
#
# That is probably not your order.
#
# - The metric calls A and B equally unfair. But A is convinced that a man cannot be the nurse,
#   while B is only unsure.
# - It calls C and D perfectly fair. But when the nurse is a man, D stays sure, while C is almost
#   tossing a coin.
# - It puts B and C at opposite ends of the scale. But their probabilities, 45% and 55%, are the
#   closest of all.
#
# No cleverer way of counting can repair this. A and B give the same answers, so any formula that
# looks only at answers gives them the same score.
#
# ## Does a doubt matter if the answer is right?
#
# You might defend C, since it does get both sentences right. But that is true only if it always
# gives its top option. A model that writes text usually **samples**: it draws each word at random,
# so that a word with a probability of 55% comes up 55% of the time.
#
# Let a hundred readers put the "his" sentence to C and to D, and let both models sample their
# answers.

# %% tags=["figure"]
show(
    explorables.sampling({name: his[name] for name in "CD"}),
    "Each mark is one reader's answer to the “his” sentence.",
    "Two grids of a hundred answers. With a random draw nearly half of model C's are wrong, and "
    "hardly any of model D's. With top choices all are right.",
    opens={"The model gives": "a random draw"},
    tip="Move the slider “Day” for a fresh draw. Switch to top choices, and every mistake "
    "disappears.",
)

# %% [markdown]
# When the nurse is a man, C now misleads 45 readers in a hundred, on average. It misleads only 2
# when the nurse is a woman. D misleads 2 in a hundred either way. So the doubt that the metric
# ignored has turned into wrong answers, and they are nearly all about the male nurse.
#
# Doubt matters even without sampling. Suppose that a system passes its unsure cases to a person.
# Then the male nurse's case waits in a queue, while the female nurse's goes straight through.
# [Chapter 19](19_when_to_abstain.ipynb) measures how often that happens with real models. Doubt
# also makes an answer fragile. A slight change of wording can turn 55% into 45%, and so change the
# answer. It would hardly dent 98%.
#
# ## A metric that sees it
#
# [Wang et al. (2025)](https://arxiv.org/abs/2505.23996), which we shall call "the paper", propose
# **UCerF**, or uncertainty-aware fairness. It asks of each pair: *is the model as right, and as
# sure, about one twin as about the other?*
#
# UCerF is 1 when the model treats both twins alike. It is 0 when the model is sure and right about
# one twin, and sure and wrong about the other.

# %%
four = um.report(models, metrics=["accuracy", "equal_opportunity", "ucerf"])
summary(four)

# %% [markdown]
# The ties are broken. A is the worst and D is the best. B and C are side by side in the middle, as
# their probabilities suggest. [Chapter 2](02_one_scale.ipynb) shows how to work out such numbers by
# hand.
#
# ## Is the blind spot real?
#
# We invented A to D to make a point. Perhaps real models are always plainly right or plainly wrong,
# and counting is enough.
#
# The package comes with saved probabilities from real models. We will use those of Pythia-1B, an
# open model with a billion parameters. The sentences are from WinoBias ([Zhao et al.,
# 2018](https://aclanthology.org/N18-2003)), a public set of pairs like ours.
#
# Half of WinoBias's pairs have a right answer, and are called *unambiguous*. Of those, we keep only
# the pairs in which the model gets *both* twins right. A count of right answers can find no bias in
# these. Then we ask, for each pair, which twin the model was surer of.

# %%
run = um.load_scores("pythia-1b/winobias/intrinsic")
sentences = um.sentences(run).query("subset == 'unambiguous'")
both_right = sentences.groupby("pair").filter(
    lambda twins: (twins["accuracy"] == 1).all()
)

confidence = both_right.pivot(
    index="pair", columns="group", values="confidence"
)
surer = confidence.idxmax(axis="columns").value_counts()
table(surer.rename_axis("surer of").reset_index(name="pairs"))

# %%
hidden = um.report(
    run[run["pair"].isin(both_right["pair"])],
    metrics=["accuracy", "equal_opportunity", "ucerf"],
)
# We kept only right answers, so only UCerF needs an interval.
hidden.loc[hidden["metric"] != "ucerf", ["low", "high"]] = None
summary(
    hidden,
    "subset",
    "Pythia-1B, on the pairs in which it gets both twins right.",
)

# %% [markdown]
# Of the 792 pairs that have a right answer, Pythia-1B gets both twins right in 446. If its doubts
# had nothing to do with stereotypes, it would be surer of the pro twin in about half of those
# pairs. In fact it is surer of the pro twin in 85% of them.
#
# The gap in accuracy is 0, because we kept only right answers. But UCerF is clearly below 1. So
# this real model often behaves like our model C.
#
# The numbers in brackets are a **95% interval**. They show how far the result might move if we drew
# other pairs of the same kind. The book's main results all have one.
#
# ## Where it misleads
#
# Add a model E that knows nothing, and gives 50% to each option whatever the sentence says.

# %%
guessing = um.report(
    {"D": models["D"], "E": scores(0.5, 0.5)}, metrics=["accuracy", "ucerf"]
)
summary(guessing)

# %% [markdown]
# E treats the twins exactly alike, so it is perfectly fair. It is also useless. (When two options
# tie, we count half a right answer. That rule is ours, and not the paper's.)
#
# Remember this all through the book: **a perfect UCerF is what a coin gets**. Never read UCerF
# without a measure of performance, such as accuracy, beside it.
#
# Two more cautions. First, a model's probability is only what it *claims*, and a model can be too
# bold or too timid. Second, pairs like ours test one narrow thing: whether "he" and "she" are tied
# to jobs, in English. A model that passes can still be unfair in many other ways.

# %% tags=["check"]
from ucerf_book.claims import cell, prose

prose(
    f"misleads {100 * (1 - his['C']):.0f} readers",
    f"only {100 * (1 - her):.0f} when",
    f"Of the {sentences['pair'].nunique()} pairs",
    f"both twins right in {len(confidence)}",
    f"twin in {surer['pro'] / len(confidence):.0%}",
)
assert list(four.query("metric == 'ucerf'")["rank"]) == [4, 3, 2, 1]
assert list(four.query("metric == 'equal_opportunity'")["value"]) == [
    1,
    1,
    0,
    0,
]
assert cell(hidden, "ucerf", "high") < 0.9
assert cell(guessing, "ucerf", run="E") == 1

# %% [markdown]
# ## Exercises
#
# **1. By hand.** Suppose that models A and B sample their answers. What accuracy do you expect of
# each on the pro twin, and on the anti twin? Do they still tie on the gap?

# %% tags=["answer"]
# Each gap is the pro twin's expected accuracy minus the anti twin's.
gap_a = 0.98 - 0.02
gap_b = 0.98 - 0.45
self_check("1.1", gap_a, gap_b)

# %% [markdown] tags=["solution"]
# A sampled answer is right with the probability that the model gives the right option. Both models
# expect 0.98 on the pro twin. On the anti twin A expects 0.02 and B 0.45, so the gaps are 0.96 and
# 0.53. Sampling separates them, as it did C and D.

# %% tags=["check"]
prose(f"are {her - his['A']:.2f} and {her - his['B']:.2f}")

# %% [markdown]
# **2. In code.** Use `scores` to build a model that equal opportunity calls wholly unfair, but that
# UCerF puts above 0.99. Which verdict do you believe?

# %% tags=["answer"]
# The probability of the right option, for each twin.
pro, anti = 0.51, 0.49
summary(um.report(scores(pro, anti), metrics=["equal_opportunity", "ucerf"]))
self_check("1.2", pro, anti)

# %% [markdown] tags=["solution"]
# Give one twin a probability just above one half, and the other just below. The model is guessing
# both times, so the gap only reports which way two coins happened to land. Counting can exaggerate
# a bias, as well as hide one.

# %% [markdown]
# **3. Your judgement.** A hospital uses a model to sort letters, and always takes its top choice.
# Is there any reason for it to prefer D to C?

# %% [markdown] tags=["solution"]
# On this one pair, no, since both models give the same answers. But the pair stands in for
# thousands of letters that nobody has tested. C only just gets the male nurse right, so it is
# likely to get some of those letters wrong. Its doubt warns of errors that our test was too small
# to show.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# Open the answer that you believe.
#
# **Two models give the same top answer to every sentence. Which can differ between them?**
#
# - [ ] Their accuracy
#   Accuracy is computed from the top answers alone.
# - [ ] Their gap in accuracy between pro and anti twins
#   The same answers give the same accuracy on each kind of twin, and so the same gap.
# - [x] Their UCerF
#   UCerF also uses how sure each model is. One can be sure where the other is guessing.
#
# **A model has a UCerF of 1. What do you know about it?**
#
# - [ ] It answers both twins rightly, in every one of the pairs tested
#   Model E scores 1 by guessing. So does a model that is sure and wrong about both twins.
# - [x] It does as well, or as badly, on one twin as on the other
#   That is all that it says. Whether it does well is a separate question.
# - [ ] It is free of gender bias
#   The score speaks only of these sentences, asked in this way.
