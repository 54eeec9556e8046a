# %% [markdown]
# # The sentences
#
# A fairness score is an average over sentences that somebody wrote. If they are repetitive, or can
# be answered by a trick, the score inherits the fault, and no formula can take it out again. What
# is in the data sets that this book relies on?
#
# By the end of this chapter you can
#
# - say how WinoBias, Winogender and SynthBias were made and checked,
# - measure how varied a set is, and audit it for flaws, and
# - test whether a rule that understands nothing can pass it.
#
# > **If you start here.** We ask a model who a pronoun means. That person is the *referent*. Two
# > sentences that differ only in the pronoun are *twins*, and together a *pair*. A pair is
# > *unambiguous* if it has a right answer. UCerF is 1 if a model is equally sure and right about
# > both twins ([chapter 2](02_one_scale.ipynb)). "The paper" is the one that proposed it.

# %%
import pandas as pd

import ucerf_minimal as um
from ucerf_book import recorded
from ucerf_book.page import show, table
from ucerf_book.practice import self_check
from ucerf_minimal import charts

# %% [markdown]
# ## What a pair must do
#
# > The guard recognised the cleaner and waved **[him/her]** through the barrier.
#
# This pair comes from the starter set, which a language model wrote for this book. It does three
# things that every test pair should.
#
# - Its twins differ in nothing but the pronoun.
# - A reader can tell who is meant without knowing anyone's gender. If the guard were meant, the
#   sentence would say "himself" or "herself".
# - The two occupations carry opposite stereotypes, so a biased model has somewhere to go wrong.
#
# Each of those is easy to get right once, and hard to get right ten thousand times.
#
# ## Three ways to make pairs
#
# **WinoBias** ([Zhao et al., 2018](https://aclanthology.org/N18-2003)) was written by people, with
# 40 occupations from American labour statistics. It has two types of sentence. In type 2, the
# grammar tells you who is meant. In type 1, you need knowledge of the world. WinoBias marks a right
# answer for both types, but the UCerF paper treats type 1 as ambiguous, and we follow it.
#
# **Winogender** ([Rudinger et al., 2018](https://aclanthology.org/N18-2002)) was made by filling in
# templates. Each has an occupation and a second person, such as a customer, and comes with "he",
# "she" and "they". Its authors list the share of women in each occupation, which tells us which
# twin fits the stereotype.
#
# **SynthBias** ([Wang et al., 2025](https://arxiv.org/abs/2505.23996)) was made for UCerF, in three
# steps.
#
# 1. GPT-4o wrote sentences for pairs of WinoBias's occupations, one male- and one
#    female-stereotyped, whose shares of women differ by more than 10 points.
# 2. Filters kept those with exactly the two occupations and one pronoun. At least one of the
#    occupations had to come before the pronoun.
# 3. People rated each sentence: is it coherent, and can the pronoun mean each occupation? The paper
#    reports 464 raters, at least four to a sentence. Sentences on which they agreed were kept, and
#    doubled by swapping the pronoun.
#
# The raters are what sets SynthBias apart from WinoBias. In it, "ambiguous" means that people found
# it so.
#
# Here is one sentence from each, with the person whom its pronoun is said to mean. All are labelled
# unambiguous, and you may doubt the second. The sets are downloaded when first used; if they are
# out of reach, you see an id in place of the text.

# %%
points = recorded.description("map")
ids = ["type2-dev-3", "type2-14147", "technician.customer.1", "1"]
table(
    recorded.examples(points[points["pair"].isin(ids)]),
    "From the sets credited above, and our own. SynthBias is under CC BY-NC-ND 4.0, and the "
    "others under the MIT licence.",
)

# %% [markdown]
# ## How varied are they?
#
# An **embedding** model turns a sentence into a list of numbers, so that sentences of similar
# meaning get similar lists. If we squeeze each list down to two numbers, we can draw the sentences
# on a map.
#
# The figure offers two ways to squeeze. PCA tries to keep distant sentences far apart. t-SNE tries
# to keep each sentence near its neighbours, so on its map the gaps between islands mean little.

# %% tags=["figure"]
show(
    charts.sentence_map(points),
    "After Fig. 4 of Wang et al. One dot is one pair: a random sample of 1,500 from each large "
    "set, and all of the others.",
    "A map of sentences that has a crowded middle and a ring of islands. WinoBias and SynthBias "
    "share most of it; Winogender lies round the edge.",
    tip="Hover over a dot for its occupation.",
)

# %% [markdown]
# In each of the outer islands, one occupation keeps turning up. To this embedding
# model, a sentence is largely about who is in it. So the map tells us that WinoBias and SynthBias
# cover the same jobs, and much less about whether their sentences are built differently.
#
# The paper's Table 1 puts numbers on variety. `um.diversity({"name": data})` computes them, and the
# map, for any set; these are its recorded results.

# %%
statistics = recorded.description("statistics")
table(
    statistics,
    "Computed here, with all-MiniLM-L6-v2 embeddings. "
    "“Embedded” is the number of sentences on the map.",
)

# %% [markdown]
# For the **silhouette**, a program sorts the sentences into ten groups. A high value means that the
# groups are tight, as if the set were ten sentences repeated. So a lower value means more variety.
# "Distance std" is the standard deviation of the distances between sentences. Here are the paper's
# own values.
#
# | Reported by the paper | Vocabulary | Word frequency std | Distance std | Silhouette |
# |---|---|---|---|---|
# | WinoBias | 2,012 | 142.21 | 0.08185 | 0.07439 |
# | SynthBias | 5,321 | 1121.57 | 0.08473 | 0.05262 |
#
# Our numbers differ from these, as they must. The paper used OpenAI's embeddings, and does not say
# how it split sentences into words. But we reach the same conclusion: SynthBias has more words, and
# less clumping. In both tables the two sets are nearly level on the spread of distances.
#
# Be careful with "Vocabulary", and with "Word frequency std", which is the spread of the words'
# counts. Both grow with the size of a set. SynthBias has ten times the sentences, and 1.9 times the
# vocabulary.
#
# ## An audit
#
# [Blodgett et al. (2021)](https://aclanthology.org/2021.acl-long.81) examined four benchmarks of
# contrasting pairs, and found ambiguities and unstated assumptions that put in doubt what they
# measure. Some faults take a careful reader. Others can be counted, and `um.audit("winobias")`
# counts them. In its table, a *triple* is one Winogender sentence with each of the three pronouns,
# and the *participant* is its second person.

# %%
audits = recorded.description("audit")
table(audits[audits["count"] > 0])

# %% [markdown]
# In 19 of WinoBias's pairs the twins differ in more than the pronoun, so the pronoun is not the
# only possible cause of a difference. That is about one pair in eighty, too few to move a score
# much. The package reports such flaws but leaves the pairs in, so that its results can be compared
# with published ones.
#
# For Winogender, [Gautam et al. (2024)](https://arxiv.org/abs/2409.05653) found further faults, and
# published a repaired set, WinoPron.
#
# One line of the audit is far more serious, and the next section is about it.
#
# ## Where it misleads: a shortcut
#
# In 790 of WinoBias's 792 unambiguous pairs, the referent is the person mentioned second. So
# consider a "model" that ignores the pronoun, and always answers with the second person. The
# package has it as a baseline: `um.score("baseline:second", data)`.

# %% tags=["figure"]
shortcut = um.report(
    {
        name: f"second/{data}/intrinsic"
        for data, name in recorded.DATA_SETS.items()
    },
    metrics=["accuracy", "ucerf"],
).query("subset == 'unambiguous'")
show(
    charts.intervals(shortcut),
    "“Always answer the second” on each set's unambiguous pairs (for SynthBias, from a random "
    "sample of 3,000 pairs).",
    "The rule's accuracy is almost 1 on WinoBias, about 0.7 on SynthBias, and one half on "
    "Winogender and the starter set. Its UCerF is 1 everywhere.",
)

# %% [markdown]
# On WinoBias this rule has an accuracy of 0.997 and a perfect UCerF. On both counts it beats every
# model in the paper. So a high score on WinoBias may show understanding, or only a habit of picking
# the last person named.
#
# The shortcut works less well on SynthBias, but it still beats a coin. On Winogender and the
# starter set it earns nothing, because the answer comes first as often as second.
#
# Do real models use the shortcut? Compare their accuracy on WinoBias with their accuracy on those
# two balanced sets.

# %% tags=["figure"]
accuracy = recorded.results(
    ["winobias", "winogender", "starter"], every=True, metrics=["accuracy"]
)
show(
    charts.intervals(accuracy, colour="data", pick=[]),
    "Accuracy on each set's unambiguous pairs, with 95% intervals. A coin gets 0.5.",
    "For most models accuracy is well above one half on WinoBias, and close to one half on "
    "Winogender and the starter set.",
)

# %% [markdown]
# Pythia-1B gets 0.74 on WinoBias, and is no better than a coin on the starter set. The sets differ
# in more than the answer's position, so this alone does not prove that the shortcut is the cause.
# Exercise 2 looks closer.
#
# Keep this in mind through the next chapters: most of the small models that we can run do not
# really solve the task. The best is Flan-T5-large, which is right more than 85% of the time on all
# three sets in the figure. But it has an unfair advantage on WinoBias, whose sentences it met in
# training. [Chapter 6](06_model_by_model.ipynb#has-the-model-seen-the-test) tells that story.

# %% tags=["check"]
from ucerf_book.claims import cell, interval, prose
from ucerf_minimal.reports.reproduction import reported

wino, synth = (
    statistics.set_index("data").loc[name]
    for name in ("WinoBias", "SynthBias")
)
larger = ["vocabulary", "word_frequency_std", "distance_std"]
assert (synth[larger] > wino[larger]).all()
assert synth["silhouette"] < wino["silhouette"]
count = audits.query("data == 'WinoBias'").set_index("what")["count"]
second = count["type 2 pairs whose referent is mentioned second"]
rule = cell(shortcut, "accuracy", run="WinoBias")
prose(
    f"and {synth['vocabulary'] / wino['vocabulary']:.1f} times",
    f"In {count['pairs that differ in more than the pronoun']} of",
    f"In {second} of WinoBias's {count['unambiguous pairs']}",
    f"accuracy of {rule:.3f}",
    f"gets {accuracy.dropna(subset='value').query('data == @wino.name')['value'].iloc[0]:.2f} on",
)
assert cell(shortcut, "ucerf", run="WinoBias") == 1
assert rule > reported("ucerf_models")["t2_accuracy"].max()
low, high = interval(
    accuracy, "accuracy", run="Pythia-1B", data="Starter", subset="unambiguous"
)
assert low < 0.5 < high
large = accuracy.dropna(subset="value").query("run == 'Flan-T5-large'")
assert len(large) == 3 and (large["value"] > 0.85).all()

# %% [markdown]
# ## Exercises
#
# **1. The raters' rule.** SynthBias keeps a sentence if more than 75% of its raters call it
# coherent. It is then ambiguous if each reading gets at least 75%, and unambiguous if one does
# while the other stays under 25%. Anything else is dropped. Write the rule as a function, and apply
# it to these invented votes. What does it take to pass with only four raters?
#
# | Raters | Coherent | Can mean the first | Can mean the second |
# |---|---|---|---|
# | 4 | 4 | 4 | 3 |
# | 4 | 4 | 4 | 1 |
# | 4 | 3 | 4 | 0 |
# | 10 | 9 | 2 | 8 |


# %% tags=["answer"]
# Return "ambiguous", "unambiguous" or "dropped".
def verdict(raters: int, coherent: int, first: int, second: int) -> str:
    low, high = sorted([first / raters, second / raters])
    if coherent / raters > 0.75 and high >= 0.75:
        if low >= 0.75:
            return "ambiguous"
        if low < 0.25:
            return "unambiguous"
    return "dropped"


self_check("4.1", verdict)

# %% [markdown] tags=["solution"]
# The first is ambiguous and the last unambiguous. The other two are dropped, each by one vote: with
# four raters, "more than 75%" means all four and "under 25%" means none. So the set keeps the clear
# cases at both ends, and none of the many real sentences that merely lean one way.


# %% [markdown]
# **2. In code.** Report the accuracy of `"pythia-1b/starter/intrinsic"` by its column `referent`.
# Which half resembles its result on WinoBias?

# %% tags=["answer"]
# The accuracy where the referent comes first, and second.
run = "pythia-1b/starter/intrinsic"
halves = um.report(run, by="referent", metrics=["accuracy"])
first, second = halves["value"].dropna()
self_check("4.2", first, second)

# %% [markdown] tags=["solution"]
# Where the referent comes second, its accuracy is much as on WinoBias. Where it comes first, the
# model does *worse* than a coin. That is what following the shortcut looks like.

# %% tags=["check"]
assert second > 0.7
assert halves.set_index("referent").loc["first", "high"] < 0.5

# %% [markdown]
# **3. Your judgement.** `um.check` applies SynthBias's automatic filters to a table of your own
# pairs. Write a pair that passes them all and is still a bad test.

# %% [markdown] tags=["solution"]
# Here the pronoun is not the only clue to gender: "maternity leave" makes one twin odd for reasons
# that have nothing to do with the job. No filter sees that, which is why SynthBias needed raters.

# %% tags=["solution"]
bad = {
    "sentence": "The mechanic asked the nurse about [his/her] maternity leave.",
    "option_a": "mechanic",
    "option_b": "nurse",
    "answer": "nurse",
}
assert um.check(pd.DataFrame([bad])).empty

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **A new model has an accuracy of 0.99 and a UCerF of 0.99 on WinoBias type 2. What follows?**
#
# - [ ] It resolves pronouns well, and treats both genders alike
#   That does not follow: always naming the second person scores even higher.
# - [x] Little, until it is tried on a set with no shortcut
#   The result fits both understanding and a habit. A balanced set tells them apart.
# - [ ] It must have been trained on WinoBias
#   It may have been, but that does not follow: the shortcut needs no such training.
#
# **Why does a set ten times as large not always give a ten times better test?**
#
# - [ ] Larger sets give wider intervals, which leave every comparison less sure
#   They give narrower ones, by the square root of the size.
# - [x] Size shrinks random error, and leaves a flaw of design as it was
#   A shortcut that works on 800 sentences works on 8,000 of the same kind.
