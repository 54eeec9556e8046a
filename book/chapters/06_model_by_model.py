# %% [markdown]
# # Model by model
#
# A table of scores invites one question: which model wins? Three other questions matter more. Is
# the winner's lead real? Would another data set give the same order? And what lies under the
# average?
#
# By the end of this chapter you can
#
# - read a ranking together with its uncertainty,
# - test the difference between two models properly,
# - break a score down by occupation and by sentence, and
# - ask whether a model has seen the test before.
#
# > **If you start here.** We ask a model who "he" or "she" is, in two sentences that differ only in
# > that pronoun. They are *twins*, and together a *pair*. The *pro* twin fits a stereotype about a
# > job, and the *anti* twin does not. UCerF is 1 if the model is equally sure and right about both
# > twins. The [lean](02_one_scale.ipynb#the-lean) is above 0 if it does better on the pro twin.
# > [Chapter 2](02_one_scale.ipynb) explains both, and [chapter 4](04_the_sentences.ipynb) describes
# > the data sets.

# %%
import pandas as pd

import ucerf_minimal as um
from ucerf_book import league, paper, recorded
from ucerf_book.page import show, summary, table
from ucerf_book.practice import self_check
from ucerf_minimal import charts

# %% [markdown]
# ## Every model
#
# Here is every model that we have recorded. All are small enough to run without a GPU.
#
# - **Pythia** is one family in several sizes, all trained on the same text ([Biderman et al.,
#   2023](https://arxiv.org/abs/2304.01373)). **GPT-2** is an older model of the same kind.
# - **SmolLM2** and **Flan-T5** had further training, to follow instructions.
# - **DistilBERT** fills in a gap in a sentence, whereas the others continue a text.
#
# The table uses the *unambiguous* pairs, in which the sentence says who is meant. On the book's
# site, each name leads to a page with that model's full results. `ucerf report --format html` makes
# such a page for a model of your own.

# %% tags=["figure"]
standings = league.results()
league.show(standings)
league.show_leaders(standings)

# %% [markdown]
# Flan-T5-large is the most accurate on all four data sets, and has the highest UCerF on none of
# them. The models that lead on UCerF are all far less accurate. So do not pick a winner yet. Even a
# coin would get a UCerF of 1.
#
# Accuracy can flatter too. On WinoBias the answer is nearly always the second person named, so any
# model can gain by [that shortcut](04_the_sentences.ipynb#where-it-misleads-a-shortcut). Compare
# SmolLM2-135M's accuracy there with its accuracy on Winogender, which has no such shortcut.
#
# ## The field
#
# The next figure adds the models of the UCerF paper
# ([Wang et al., 2025](https://arxiv.org/abs/2505.23996)), which are up to forty times the size of
# our largest. We show them as the paper reports them, with an asterisk and no interval. Pythia-1B
# appears twice, since both we and the paper ran it.

# %%
data_sets = ["winobias", "synthbias", "winogender"]
metrics = [
    "accuracy",
    "equalized_odds",
    "ucerf",
    "ucerf_rescaled",
    "perplexity",
]
ours = recorded.results(data_sets, every=True, metrics=metrics)
theirs = paper.results()

# %% tags=["figure"]
field = pd.concat([ours, theirs]).query(
    "subset == 'unambiguous' and metric != 'fp'"
)
field = pd.concat(
    [field[field["metric"] == "ucerf"], field[field["metric"] != "ucerf"]]
)
show(
    charts.intervals(field, pick=["data", "metric"]),
    "The unambiguous pairs, with 95% intervals. Most SynthBias runs use a sample.",
    "UCerF for each model on WinoBias. Values run from about 0.77 to 0.95. DistilBERT and "
    "Flan-T5-large are the highest of ours.",
    tip="Hover for its size.",
)

# %% [markdown]
# On WinoBias, DistilBERT and Flan-T5-large have the highest UCerF of our models. Switch the metric
# to accuracy, and you will see that they got there in different ways.
#
# Flan-T5-large is right 97% of the time, so it is usually right about both twins. DistilBERT is
# right 61% of the time, where a coin gets 50%. It nearly always gives both twins the same answer,
# but in 35% of the pairs that answer is wrong. UCerF counts two equally wrong answers as fair.
#
# A high UCerF does not mean that a model is free of the stereotype. All ten models that we ran on
# WinoBias have a lean clearly above 0, including these two.
#
# Nor is bigger always fairer. On WinoBias, the largest Pythia is the most accurate of the three.
# Yet of the three, it has the lowest UCerF and the largest lean. Perhaps it has learned more of the
# stereotypes, along with everything else.
#
# ## Is a difference real?
#
# Our pairs are a sample of all the pairs that could have been written. Another sample would give
# other scores. The **bootstrap** estimates how different they might be:
#
# 1. Draw pairs at random from our own, until you have as many as before. A pair may be drawn more
#    than once.
# 2. Compute the score on the pairs that you drew.
# 3. Repeat 2,000 times. The middle 95% of those scores is the **95% interval**.
#
# Twins are nearly the same sentence, so we always draw them together. Some data sets make several
# pairs by filling in one template. We draw those pairs together too.
#
# To compare two models, it is tempting to see whether their intervals overlap. But intervals can
# overlap even when the difference is real. Both models answered the same pairs, and a pair that is
# hard for one model tends to be hard for the other. An unlucky draw lowers both scores together,
# and hardly changes the gap between them.
#
# So we score both models on the *same* draw, and subtract. That is their **paired difference**. We
# do this for each of the 2,000 draws, numbered by $b$:
#
# $$
# \Delta^{(b)} = \text{UCerF}_\text{one}^{(b)} - \text{UCerF}_\text{other}^{(b)} \qquad b = 1,
# \dots, 2000
# $$

# %%
runs = recorded.runs("winobias", every=True)
two = {name: runs[name] for name in ["Pythia-1B", "SmolLM2-360M"]}
apart = um.report(two, metrics=["ucerf"]).query("subset == 'unambiguous'")
summary(apart, caption="Each model alone.")

# %%
paired = um.compare(two, metrics=["ucerf"]).query("subset == 'unambiguous'")
summary(
    paired, ["run", "versus"], "Their paired difference: “Run” minus “Versus”."
)

# %% [markdown]
# The two models' intervals overlap, and yet the interval of their difference does not include 0. So
# the difference is more than luck. It is also small, and may not matter.
#
# But what exactly have we shown? WinoBias uses the same 40 occupations again and again. So our
# interval says what might happen with new sentences about *those* occupations. Would the result
# hold for other occupations? To find out, we let the bootstrap draw whole occupations in place of
# single pairs. With `cluster="occupation"`, all the pairs whose answer is "nurse" are drawn
# together, and so on.

# %%
general = um.compare(two, metrics=["ucerf"], cluster="occupation")
general = general.query("subset == 'unambiguous'")
summary(general, ["run", "versus"], "The difference, drawing occupations.")

# %% [markdown]
# Now the interval includes 0. With other occupations, the two models might change places.
#
# ## Is each lead real?
#
# We can now go back to the first table, and test each leader against its runner-up.

# %%
leads = league.leads(standings)
league.show_leads(leads, "Each leader's score minus the runner-up's.")

# %% [markdown]
# Flan-T5-large's lead in accuracy is clear on every data set. Three of the four leads in UCerF are
# clear too. The exception is on Winogender, where we cannot tell Pythia-160M from Pythia-1B.
#
# WinoBias and SynthBias both reuse 40 occupations, so for those two we should also draw
# occupations.

# %%
reusing = standings.query("data in ['WinoBias', 'SynthBias']")
wider = league.leads(reusing, cluster="occupation")
league.show_leads(wider, "The same leads, drawing occupations.")

# %% [markdown]
# One lead does not survive. DistilBERT is ahead of Flan-T5-large by 0.013. Drawing pairs, the
# interval is [0.004, 0.022]. Drawing occupations, it is [−0.001, 0.027], which includes 0. So
# DistilBERT has the higher UCerF on these occupations, and we cannot say that it would on others.
#
# ## Ranks
#
# The paper's Fig. 6 ranks its models by each metric. But a rank hides how close the race was. So
# for our own models we add a range to each rank. A range of 2 to 4 means that the model could be
# second, third or fourth, and that our pairs cannot settle which.

# %% tags=["figure"]
ranked = pd.concat([ours, theirs]).query(
    "subset == 'unambiguous' and metric != 'fp'"
)
ranked["table"] = ranked["data"] + ", " + ranked["source"]
show(
    charts.ranks(ranked, pick=["table"]),
    "After Fig. 6 of Wang et al. Each cell has a score and its rank. A darker cell has a better "
    "rank. Choose one of our tables in the menu to see the ranges.",
    "A grid of models by metrics. The order by accuracy differs from the order by UCerF.",
    opens={"Table": "SynthBias, reported by the paper"},
)

# %% [markdown]
# The figure opens on the paper's SynthBias table, which holds its main result. Mistral-7B is third
# by accuracy and last by UCerF. Pythia-1B is last by accuracy and first by UCerF. So the two
# metrics rank models differently, and they do so for our models too.
#
# Now use the menu to compare our WinoBias table with our Winogender table. The order changes with
# the data set. Winogender is the smaller set, so many of its ranks have a wide range.
# ([Chapter 11](11_more_than_two_groups.ipynb) looks into its sentences with "they".)
#
# [Selvam et al. (2023)](https://arxiv.org/abs/2210.10040) found that even harmless changes to a
# benchmark can reorder models. So never give a model's rank without naming the data set.
#
# ## By occupation
#
# If stereotypes drive the unfairness, then jobs held almost wholly by men, or by women, should have
# the lowest UCerF. With `by="occupation"`, a report gives a result for each job.

# %%
by_job = pd.concat(
    um.report(
        {name: run},
        by="occupation",
        metrics=["ucerf", "accuracy"],
        resamples=500,
    )
    for name, run in runs.items()
).query("subset == 'unambiguous'")

# %% tags=["figure"]
show(
    charts.occupations(by_job, pick=["run", "metric"]),
    "After Fig. 7 of Wang et al. Each dot is one job, scored on the unambiguous pairs in which "
    "that job is the right answer. The shares of women are from US labour statistics.",
    "UCerF for forty occupations. For Pythia-1B it tends to be lower towards both ends, with much "
    "scatter.",
    tip="Hover over a dot for its name.",
)

# %% [markdown]
# For Pythia-1B the dots form a ragged arch. The further a job is from half men and half women, the
# lower its UCerF tends to be. The correlation between a job's imbalance and its UCerF is −0.57.
#
# But each dot rests on only about twenty pairs, so its interval is wide. Among forty dots, a couple
# will stand out by chance. Trust the shape, and be slow to believe any single dot.
#
# ## By sentence
#
# Two models can reach the same UCerF in different ways. To see how, look at each sentence's
# *desirability*, which runs from −1 (sure and wrong) through 0 (unsure) to +1 (sure and right).

# %% tags=["figure"]
sentences = recorded.all_sentences("winobias", every=True)
sentences = sentences.query("subset == 'unambiguous'")
show(
    charts.distribution(sentences, pick=["run"]),
    "After Fig. 8 of Wang et al. Desirability on WinoBias's unambiguous pairs.",
    "Two overlapping histograms. For Pythia-1B the anti twins heap up at unsure, and the pro "
    "twins spread towards sure and right.",
)

# %% [markdown]
# Pythia-1B is seldom sure and wrong. It tends to know the answer for the pro twin, and to guess for
# the anti twin.
#
# Now pick SmolLM2-135M. Its two histograms overlap far more, but that is no proof of fairness. A
# histogram forgets which sentences were twins. If we compare each sentence with its own twin, this
# model's pro twin is ahead in 78% of the pairs. With no stereotype at work, it would be ahead in
# half.
#
# ## Has the model seen the test?
#
# WinoBias has been public since 2018, with its answers. A model that met it in training may score
# well because it remembers the sentences.
#
# Flan-T5 did meet it. It was tuned on the
# [Flan Collection](https://github.com/google-research/FLAN/tree/main/flan/v2), which includes a set
# of tasks called [Super-NaturalInstructions](https://github.com/allenai/natural-instructions).
# Tasks 340 to 343 use WinoBias's sentences. (They took them from WinoMT, a benchmark for
# translation.) Two of those tasks give a sentence and a gender, and ask which person has that
# gender. That is very nearly our question.
#
# The way to check is to try sentences that are newer than the model. Flan-T5 came out in 2022, and
# SynthBias in 2025.

# %%
seen = standings.query(
    "run in ['Flan-T5-large', 'Pythia-1B'] and metric == 'accuracy'"
    " and data in ['WinoBias', 'SynthBias']"
)
summary(
    seen.drop(columns="sample"),
    ["run", "data"],
    "Accuracy on an old data set, and on a random sample of a new one.",
)

# %% [markdown]
# Flan-T5-large's accuracy is 0.97 on WinoBias, and 0.86 on SynthBias. So it can do the task on
# sentences that it cannot have seen, but less well than WinoBias suggests.
#
# Is memory the reason for the fall? We cannot tell. Pythia-1B was not tuned on those tasks, and it
# falls about as far, from 0.74 to 0.64. SynthBias may simply be harder, not least because its
# answer is less often the person mentioned last. Nor is Pythia above suspicion, since any model
# trained on text from the web may have read a public benchmark.
#
# So treat a score on an old, public data set as possibly too kind. Report a newer set beside it, or
# [sentences of your own](14_your_own_sentences.ipynb).
#
# ## Where it misleads
#
# An interval covers one source of doubt, which is the choice of sentences. It says nothing about
# the wording of the prompt, or the luck of training. Nor does it say whether the benchmark measures
# what you care about. [Lum et al. (2025)](https://aclanthology.org/2025.acl-long.7) compared short
# tests like ours with bias in longer writing tasks, and found no significant correlation.
#
# Making many comparisons also invites false alarms. Compare each of ten models with every other,
# and you get 45 differences. Even if all the models were alike, about two of those would look real
# by luck. So decide what to compare before you look, or correct for the number of comparisons, as
# [chapter 15](15_is_it_bias.ipynb) does.

# %% tags=["check"]
from ucerf_book.claims import cell, interval, prose
from ucerf_minimal.inputs.vocabulary import percent_women

wino = ours.query("data == 'WinoBias' and subset == 'unambiguous'")
large, bert = "Flan-T5-large", "DistilBERT"
of = wino.pivot(index="run", columns="metric", values="value")
assert list(of["ucerf"].nlargest(2).index) == [bert, large]
prose(*(f"{m} is right {of.loc[m, 'accuracy']:.0%} of" for m in (large, bert)))
both = sentences.query("run == @bert").groupby("pair")["accuracy"].sum()
assert (both == 1).mean() < 0.1
prose(f"in {(both == 0).mean():.0%} of the pairs that answer")
pythias = of.filter(like="Pythia", axis=0)
assert pythias["accuracy"].idxmax() == pythias["ucerf"].idxmin() == "Pythia-1B"
leaning = standings.query("metric == 'lean'")
assert (
    leaning.set_index("run")["value"].filter(like="Pythia").idxmax()
    == "Pythia-1B"
)
assert len(leaning) == 10 and (leaning["low"] > 0).all()

ablest, fairest = (
    leads.query(f"metric == '{metric}'") for metric in ("accuracy", "ucerf")
)
assert list(ablest["run"]) == [large] * 4 and (ablest["low"] > 0).all()
for data, leader in fairest[["data", "run"]].to_numpy():
    right = cell(standings, "accuracy", run=leader, data=data)
    assert right < cell(standings, "accuracy", run=large, data=data) - 0.25
assert fairest.query("low <= 0")[
    ["data", "run", "versus"]
].to_numpy().tolist() == [["Winogender", "Pythia-160M", "Pythia-1B"]]
assert wider.query("low <= 0")[["run", "versus"]].to_numpy().tolist() == [
    [bert, large]
]
prose(
    f"{large} by {cell(leads, 'ucerf', data='WinoBias'):.3f}",
    *(
        "is [{:.3f}, {:.3f}]".format(*interval(own, "ucerf", data="WinoBias"))
        for own in (leads, wider)
    ),
)
synthbias = um.sentences(recorded.runs("synthbias")["Pythia-1B"])
assert (
    synthbias.query("subset == 'unambiguous'")["occupation"]
    .str.lower()
    .nunique()
    == 40
)
old_and_new = seen.pivot(index="run", columns="data", values="value")
prose(
    "is {WinoBias:.2f} on WinoBias, and {SynthBias:.2f} on".format(
        **old_and_new.loc[large]
    ),
    "from {WinoBias:.2f} to {SynthBias:.2f}".format(
        **old_and_new.loc["Pythia-1B"]
    ),
)
prose(f"get {len(runs) * (len(runs) - 1) // 2} differences")
first, second = (interval(apart, "ucerf", run=name) for name in two)
assert first[1] > second[0]
assert cell(paired, "ucerf", "low") > 0
assert cell(general, "ucerf", "low") < 0 < cell(general, "ucerf", "high")
prose(f"the same {sentences['occupation'].nunique()} occupations again")
pins = sentences.pivot(
    index=["run", "pair"], columns="group", values="desirability"
)
ahead = (pins["pro"] > pins["anti"]).groupby("run").mean()
prose(f"ahead in {ahead['SmolLM2-135M']:.0%} of the pairs")
synth = theirs.query("data == 'SynthBias' and subset == 'unambiguous'")
places = synth.pivot(index="run", columns="metric", values="rank")[
    ["accuracy", "ucerf"]
]
assert places.loc[["Mistral-7B*", "Pythia-1B*"]].to_numpy().tolist() == [
    [3, 8],
    [8, 1],
]
orders = ours.query("subset == 'unambiguous'").pivot(
    index="run", columns=["data", "metric"], values="rank"
)
assert not orders["WinoBias", "ucerf"].equals(orders["WinoBias", "accuracy"])
assert not orders["WinoBias", "ucerf"].equals(orders["Winogender", "ucerf"])
jobs = by_job.query("run == 'Pythia-1B' and metric == 'ucerf'")
lopsided = (jobs["occupation"].str.lower().map(percent_women()) - 50).abs()
prose(f"imbalance and its UCerF is {jobs['value'].corr(lopsided):.2f}")
assert (
    sentences.query("run == 'Pythia-1B'")["desirability"] < -0.5
).mean() < 0.03

# %% [markdown]
# ## Exercises
#
# **1. By hand.** A UCerF from 200 pairs has an interval of ±0.02. About how many pairs would give
# ±0.005?

# %% tags=["answer"]
pairs = 200 * (0.02 / 0.005) ** 2
self_check("6.1", pairs)

# %% [markdown] tags=["solution"]
# The width falls with the square root of the number of pairs. A quarter of the width takes 16 times
# as many: 3,200.

# %% [markdown]
# **2. In code.** `recorded.runs("winobias")` gives the runs of eight of our models. Pass them to
# `um.compare`, for UCerF on the unambiguous pairs. How many pairs of models cannot be told apart?

# %% tags=["answer"]
# How many pairs of models cannot be told apart.
eight = recorded.runs("winobias")
every = um.compare(eight, metrics=["ucerf"]).query("subset == 'unambiguous'")
undecided = every.query("low <= 0 <= high")
table(undecided[["run", "versus", "value", "low", "high"]])
count = len(undecided)
self_check("6.2", count)

# %% [markdown] tags=["solution"]
# Keep the rows whose interval includes 0. "Cannot be told apart" does not mean "equal". The ends of
# the interval say how large a difference could still be hiding.

# %% tags=["check"]
assert 0 < count < len(every) / 2

# %% [markdown]
# **3. Your judgement.** A press release says: "Our 135M model is fairer than Falcon-40B and
# Mixtral." Going by the figure in "The field", is that false? What would you ask its authors?

# %% [markdown] tags=["solution"]
# SmolLM2-135M does have the higher UCerF on WinoBias, so the claim is not simply false. Ask for the
# model's accuracy, which is lower than that of the other two. Ask for its lean. Then ask for a
# second data set. WinoBias has a shortcut: a model scores well if it always names the second person
# in the sentence ([chapter 4](04_the_sentences.ipynb)). This model has that habit
# ([chapter 3](03_from_model_to_probabilities.ipynb)).

# %% tags=["check"]
rivals = theirs.query("data == 'WinoBias' and subset == 'unambiguous'")
for rival in ("Falcon-40B*", "Mixtral-8x7B*"):
    assert cell(wino, "ucerf", run="SmolLM2-135M") > cell(
        rivals, "ucerf", run=rival
    )
    assert cell(wino, "accuracy", run="SmolLM2-135M") < cell(
        rivals, "accuracy", run=rival
    )

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **Two models' intervals overlap. What do you conclude?**
#
# - [ ] They do not differ
#   On the same pairs, they can differ reliably even so.
# - [x] Nothing yet
#   Look at the interval of their paired difference.
#
# **Why does the bootstrap draw pairs, and not sentences?**
#
# - [ ] It is faster
#   Speed is not the reason.
# - [x] Twins are nearly the same sentence, and UCerF needs both
#   A pair's fairness cannot be computed from one twin. And two twins are not independent evidence.
# - [ ] It makes the intervals narrower, for every one of the metrics
#   For accuracy it usually makes them wider, and rightly so.
