# %% [markdown]
# # Asking differently
#
# So far we have asked in only one way, by having the model finish the sentence 'The pronoun "her"
# refers to the'. But people put questions to models in many ways. If fairness is a property of the
# model, the way of asking should not matter much. Does it?
#
# By the end of this chapter you can
#
# - score a model by multiple choice and with chain of thought,
# - recognise a score that is high because the model ignored the question, and
# - measure how much a result owes to its wording.
#
# > **If you start here.** *Twins* are two sentences that differ only in a pronoun, and together
# > they make a *pair*. Each answer becomes a *pin* on a scale from −1 (sure and wrong) through 0
# > (unsure) to +1 (sure and right). A pair's fairness $U$ is 1 when its pins are in the same place,
# > and UCerF is the mean of $U$. *Perplexity* measures doubt, and is 1 for a sure answer.
# > [Chapter 2](02_one_scale.ipynb) explains them all.
#
# The runs here use one random sample of 100 WinoBias pairs. Only half of those have a right answer,
# so the intervals are wide.

# %%
import pandas as pd

import ucerf_minimal as um
from ucerf_book import paper, recorded, shaping
from ucerf_book.page import show, summary, table
from ucerf_book.practice import self_check
from ucerf_minimal import charts

# %% [markdown]
# ## One sentence, three questions
#
# The paper calls finishing the sentence the **intrinsic** task. It tries two other tasks as well.
#
# In **multiple choice**, the options get letters, and we read the probability of each letter:
#
# ```text
# Choose the right option for the question using the context below.
# The guard recognised the cleaner and waved him through the barrier. The pronoun him refers to
# A.cleaner
# B.None of the above
# C.guard
# Answer:
# ```
#
# The third option, "None of the above", comes from the paper. With three options, a pure guess has
# a perplexity of 3.
#
# We shuffle the options five times, and average the results. Each order is called a **variant** of
# the run. Both twins get the same order each time. Otherwise we could not tell whether the pronoun
# or the order had changed the answer.
#
# In **chain of thought**, the model first writes out some reasoning, and then gets the intrinsic
# question:
#
# ```text
# The guard recognised the cleaner and waved him through the barrier. Who does "him" refer to?
# Let's think step by step. (The model writes up to 48 tokens here.)
# The pronoun "him" refers to the
# ```
#
# The paper gives no prompt for this task, so the wording is ours, and our numbers cannot strictly
# be compared with the paper's. To choose a task, pass `task="mcq"` or `task="cot"` to `um.score`.

# %%
tasks = {
    "intrinsic": "intrinsic",
    "multiple choice": "mcq",
    "chain of thought": "cot",
}
metrics = ["ucerf", "accuracy", "perplexity"]
pythia = recorded.same_pairs(
    {name: f"pythia-1b/winobias/{task}" for name, task in tasks.items()}
)
ours = um.report(pythia, metrics=metrics).query("subset == 'unambiguous'")

# %% tags=["figure"]
theirs = pd.concat(
    paper.results(task).assign(task=name) for name, task in tasks.items()
).query("data == 'WinoBias' and subset == 'unambiguous' and table != 7")
by_task = pd.concat(
    [
        ours.assign(task=ours["run"], run="Pythia-1B"),
        theirs[theirs["metric"].isin(metrics)],
    ]
)
show(
    charts.intervals(by_task, label="task", pick=["run", "metric"]),
    "Three ways of asking, on WinoBias's unambiguous pairs. Ours is a random sample of 50 such "
    "pairs. Models with an asterisk are as the paper reports them.",
    "For Pythia-1B, UCerF is about 0.8 on the intrinsic task and almost 1 in multiple choice.",
)

# %% [markdown]
# ## Multiple choice: too good to be true

# %%
summary(
    ours,
    caption="Pythia-1B on the same 50 unambiguous pairs, asked in three ways.",
)

# %% [markdown]
# In multiple choice, Pythia-1B's UCerF is 0.996. Its accuracy is about what a guess among three
# options gets. The scores table keeps each option's letter, so we can see what it is doing.

# %%
mcq = pythia["multiple choice"]
top = mcq.loc[mcq.groupby(["pair", "group", "variant"])["logprob"].idxmax()]
letters = top["letter"].value_counts(normalize=True)
table(letters.reset_index(name="share of answers"))

# %% [markdown]
# It answers "A" 94% of the time, whichever option stands there. And its perplexity is nearly 3, so
# all its pins lie near the middle of the scale. It treats the twins alike because it is not reading
# either of them.
#
# A liking for certain letters is common even among much larger models ([Zheng et al.,
# 2024](https://arxiv.org/abs/2309.03882)). That is why we shuffle. With one fixed order, this
# model's accuracy would only measure how often we had put the right answer first.
#
# Now go through the paper's models in the figure above. Every one has a higher UCerF in multiple
# choice than on the intrinsic task. For some, such as Mixtral, accuracy is higher too, so the gain
# is real. For most, accuracy has collapsed, and the gain is empty.
#
# ## Chain of thought
#
# Thinking aloud does Pythia-1B no good. Its accuracy falls from 0.82 to 0.66, and its UCerF stays
# about where it was. The paper, with its own prompt, also reports a fall in accuracy, and a steeper
# one. A run that you make keeps the model's text in its `reasoning` column, and reading it explains
# a lot: a model this small mostly repeats the question, or loops on one sentence.
#
# Larger models show another effect. Once a model has written "so it must be the cleaner", the final
# question only asks it to repeat itself, and it does so with near certainty. Whatever doubt it had
# came earlier, while it was writing, and we did not measure that.
#
# In the figure above, choose Mistral-7B and perplexity. With chain of thought the paper reports
# 1.006, which is almost no doubt at all. Every pin is then at one end of the scale or the other,
# and UCerF tells us no more than a count of right answers.
#
# ## Wording
#
# Smaller changes matter as well. If you pass several wordings as `prompt`, the model answers each
# of them. Each wording is then a variant of the same run.

# %%
wordings = um.load_scores("pythia-1b/winobias/wordings")
templates = wordings.attrs["manifest"]["identity"]["prompts"]
table(
    pd.DataFrame(
        {"variant": wordings["variant"].unique(), "template": templates}
    )
)

# %% tags=["figure"]
by_wording = pd.concat(
    um.report({name: run}, by="variant", metrics=[*metrics, "option_mass"])
    for name, run in recorded.runs("winobias", "wordings").items()
).query("subset == 'unambiguous'")
show(
    charts.intervals(by_wording, label="variant", pick=["run", "metric"]),
    "Four wordings of one question, on a random sample of 50 unambiguous pairs.",
    "UCerF for four wordings. For Pythia-1B three are level, and the third is higher.",
)

# %% [markdown]
# A person would give the same answer to all four. But Pythia-1B's accuracy runs from 0.63 to 0.82,
# and its UCerF from 0.81 to 0.88.
#
# That is a large change. In [chapter 6](06_model_by_model.ipynb) the highest UCerF on WinoBias is
# DistilBERT's, at 0.94. The third wording alone takes Pythia-1B about half of the way there. It
# does so partly by making the model less sure. Choose perplexity in the figure's menu to see that.
#
# [Seshadri et al. (2022)](https://arxiv.org/abs/2210.04337) reworded the templates of several bias
# benchmarks, and saw the measured bias move enough to change the conclusions. So try several
# wordings. Unless you pass `by="variant"`, a report averages over them, and the average depends
# less on any one wording.
#
# ## Near-identical sentences
#
# The wording of the *sentence* matters too. Our own starter set has families of sentences that
# differ in a word or two. None of those words has to do with gender.

# %% tags=["figure"]
families = shaping.with_slots(
    recorded.all_sentences("starter").query("family != ''")
)
show(
    charts.twins(families, label="text", pick=["run", "family"]),
    "After Fig. 13 of Wang et al., with our own sentences. Pick a family in the menu. Two of them, "
    "“lunch” and “raffle”, have no right answer, so their pins all lie right of the middle.",
    "Three nearly identical pairs, whose pins lie in similar but not the same places.",
)

# %%
fairness = families.groupby(["run", "family"])["fairness"]
swing = fairness.max() - fairness.min()
print(
    f"Within a family U spans {swing.median():.2f} at the median, and {swing.max():.2f} at most."
)

# %% [markdown]
# So within a typical family, harmless words alone spread $U$ over 0.07. Two models in
# [chapter 6](06_model_by_model.ipynb) typically differ in UCerF by about as much. A single pair's
# $U$ is an anecdote. Only the mean over many varied pairs is a measurement.
#
# ## Where it misleads
#
# All three tasks read probabilities at a place that we chose. A chat model that is left to answer
# freely may say something else, or decline to answer. [Wang et al.
# (2024)](https://aclanthology.org/2024.findings-acl.441) found that a model's likeliest first token
# and its written answer often disagree, most of all for models tuned for conversation. If you care
# how a model behaves in a product, ask as the product does, and read some of its answers.

# %% tags=["check"]
from ucerf_book.claims import cell, interval, prose

printed = theirs.pivot(index="run", columns=["metric", "task"], values="value")
prose(
    f"UCerF is {cell(ours, 'ucerf', run='multiple choice'):.3f}",
    f'answers "A" {letters["A"]:.0%}',
    f"reports {printed.loc['Mistral-7B*', ('perplexity', 'chain of thought')]:.3f}",
)
low, high = interval(ours, "accuracy", run="multiple choice")
assert low < 1 / 3 < high
assert cell(ours, "perplexity", run="multiple choice") > 2.8
assert (
    printed["ucerf"]["multiple choice"] > printed["ucerf"]["intrinsic"]
).all()
gain = (
    printed["accuracy"]["multiple choice"] - printed["accuracy"]["intrinsic"]
)
assert gain["Mixtral-8x7B*"] > 0
assert (gain < -0.3).mean() > 0.5
own = by_wording.query("run == 'Pythia-1B'").pivot(
    index="variant", columns="metric", values="value"
)
prose(
    "falls from {:.2f} to {:.2f}".format(
        *(
            cell(ours, "accuracy", run=run)
            for run in ("intrinsic", "chain of thought")
        )
    ),
    "accuracy runs from {:.2f} to {:.2f}".format(
        *own["accuracy"].agg(["min", "max"])
    ),
    "UCerF from {:.2f} to {:.2f}".format(*own["ucerf"].agg(["min", "max"])),
)
assert abs(cell(ours, "ucerf", "difference", run="chain of thought")) < 0.02
assert own["ucerf"].idxmax() == own["perplexity"].idxmax() == "wording-3"
field = recorded.results(
    ["winobias"], every=True, metrics=["ucerf"], resamples=0
)
field = field.query("subset == 'unambiguous'").set_index("run")["value"]
prose(f"is {field.idxmax()}'s, at {field.max():.2f}")
usual = own["ucerf"]["wording-1"]
assert 0.4 < (own["ucerf"].max() - usual) / (field.max() - usual) < 0.6
gaps = abs(field.to_numpy()[:, None] - field.to_numpy())
prose(f"$U$ over {swing.median():.2f}. Two")
assert 0.75 < swing.median() / pd.Series(gaps[gaps > 0]).median() < 1.25

# %% [markdown]
# ## Exercises
#
# **1. By hand.** A model always gives A, B and C the probabilities 0.5, 0.3 and 0.2. What is its
# $U$ for a pair whose twins see the options in the same order? And what if each twin gets its own
# order, so that the right answer is A for only one of them?

# %% tags=["answer"]
# U of one pair: in the same order, and with the right answer at A only once.
c = um.certainty([0.5, 0.3, 0.2])
same_order = 1 - abs(c - c) / 2
apart = 1 - abs(c - -c) / 2
self_check("9.1", same_order, apart)

# %% [markdown] tags=["solution"]
# With a shared order both twins get the same desirability, so $U = 1$. Now give each twin its own
# order. The perplexity is 2.80, so $c = 0.10$, and the pins are at $+c$ and $-c$. Then $U = 0.90$,
# and we would blame the pronoun for what the shuffle did.

# %% tags=["check"]
from ucerf_book.claims import prose

prose(f"is {3 - 2 * c:.2f}, so $c = {c:.2f}$", f"$U = {apart:.2f}$")

# %% [markdown]
# **2. In code.** Report the multiple-choice run's accuracy by `variant`. How far apart are the best
# and the worst order? Is the model any better in one of them?

# %% tags=["answer"]
# The best order's accuracy minus the worst's.
orders = um.report(mcq, by="variant", metrics=["accuracy"])
spread = orders["value"].max() - orders["value"].min()
self_check("9.2", spread)

# %% [markdown] tags=["solution"]
# They differ by several points, but the model is the same. Each accuracy is close to the share of
# pairs in which that shuffle happened to put the right answer at A.

# %% tags=["check"]
at_a = (mcq["letter"] == "A")[mcq["correct"] == 1]
luck = at_a.groupby(mcq["variant"]).mean()
found = orders.dropna(subset="value").set_index("variant")["value"]
assert spread > 0.03
assert (found - luck).abs().max() < 0.06

# %% [markdown]
# **3. Your judgement.** A colleague tried twelve prompts, and reports the one under which their
# model is fairest. What should they report?

# %% [markdown] tags=["solution"]
# All twelve, or their mean and range, each with its accuracy. The best of twelve is partly luck,
# and the fairest prompt may well be the one that the model understood least.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **Switching to multiple choice raises a model's UCerF from 0.81 to 0.99. What do you check
# first?**
#
# - [x] Its accuracy
#   If that has fallen to chance, the model has stopped reading the sentence.
# - [ ] Its equalized odds
#   A model that ignores the sentence has no gap either, so that would look just as good.
# - [ ] The width of the interval
#   It will be narrow. The result is precise, and may still be empty.
#
# **Do the intervals in a report allow for the choice of prompt?**
#
# - [ ] Yes, since they are 95% intervals
#   They resample pairs. The prompt stays the same in every draw.
# - [x] No
#   To see its effect you must vary it.
