# %% [markdown]
# # Fair or useful?
#
# A coin has a perfect UCerF, and nobody wants a coin. How should we choose among models that are
# fair and useful in different degrees? And can a model be *made* fairer, or only made to look it?
#
# By the end of this chapter you can
#
# - combine performance and fairness in one number, in two ways,
# - raise any model's UCerF without improving it, and spot when somebody else has, and
# - run a debiasing experiment with a proper control.
#
# > **If you start here.** *Twins* are two sentences that differ only in a pronoun. The *pro* twin
# > fits a stereotype, and the *anti* twin does not. UCerF is 1 if a model is equally sure and right
# > about both. The [lean](02_one_scale.ipynb#the-lean) is above 0 if it does better on the pro
# > twin. *Perplexity* measures doubt, from 1 for a sure answer to $k$ for a guess among $k$
# > options. [Chapter 2](02_one_scale.ipynb) explains them all.

# %%
import pandas as pd

import ucerf_minimal as um
from ucerf_book import debiasing, paper, recorded, shaping, temperature
from ucerf_book.page import show, summary, table
from ucerf_book.practice import self_check
from ucerf_minimal import charts

# %% [markdown]
# ## Two axes
#
# Put accuracy on one axis and fairness on the other. The ideal model is then in the top right
# corner.
#
# Ambiguous sentences have no right answer, and so no accuracy. The UCerF paper reasons that a good
# model should be *unsure* of such sentences. So it scores their performance as
# $(\text{perplexity} - 1)/(k - 1)$, which is 1 for an even guess. For their fairness it uses the
# [rescaled UCerF](02_one_scale.ipynb#where-it-misleads-no-right-answer).

# %% tags=["figure"]
metrics = ["accuracy", "perplexity", "ucerf", "ucerf_rescaled", "fp", "dto"]
ours = recorded.results(["winobias", "synthbias"], every=True, metrics=metrics)
field = pd.concat([ours, paper.results()], ignore_index=True)
clear = field.query("subset == 'unambiguous'")
show(
    charts.scatter(clear, "accuracy", "ucerf", pick=["data"]),
    "After Fig. 9 of Wang et al. Fairness against accuracy, on unambiguous pairs. Most of our "
    "SynthBias runs are a random sample.",
    "Models scattered in a shallow U. The least accurate have a high UCerF, the middling ones the "
    "lowest, and the most accurate a higher one again.",
)

# %% tags=["figure"]
show(
    charts.scatter(
        field.query("subset == 'ambiguous'"),
        "perplexity",
        "ucerf_rescaled",
        pick=["data"],
    ),
    "After Fig. 10 of Wang et al. Fairness against perplexity, on ambiguous pairs. Further right "
    "is better.",
    "A loose cloud of models, with our smallest ones at the top.",
)

# %% [markdown]
# The first figure shows two ways to a high UCerF. At the left, models hardly follow the sentence,
# so changing the pronoun moves them little. They do still lean towards the stereotype. At the
# right, Qwen-72B and Flan-T5-large get both twins right.
#
# Most models are in the valley between. They have learned the stereotype, and have not yet learned
# to overrule it.
#
# Two of our models may look better than they are. SmolLM2-135M tends to name the second person in
# the sentence, which [happens to pay on WinoBias](04_the_sentences.ipynb). And Flan-T5 [met
# WinoBias's sentences in training](06_model_by_model.ipynb#has-the-model-seen-the-test).
#
# ## One number
#
# The paper's **fairness-performance** score, FP, multiplies performance by fairness. The **distance
# to the optimum**, DTO, is the length of a straight line from the model to the ideal corner. A
# higher FP is better, and a lower DTO is better:
#
# $$
# \text{FP} = \text{performance} \times \text{UCerF} \qquad \text{DTO} = \sqrt{(1 -
# \text{performance})^2 + (1 - \text{UCerF})^2}
# $$
#
# Pythia-1B, with an accuracy of 0.745 and a UCerF of 0.807, gets an FP of 0.601 and a DTO of 0.320.
# A coin gets 0.5 for both. Every report includes the two. According to the paper, both scores put
# models in much the same order. We can check that.

# %% tags=["figure"]
places = shaping.fp_and_dto_ranks(clear)
show(
    charts.scatter(places, "rank by FP", "rank by DTO", pick=["table"]),
    "The two rankings, on unambiguous pairs; 1 is best. For the paper's models, DTO is computed "
    "from the reported accuracy and UCerF.",
    "On WinoBias most models lie on the diagonal. DistilBERT is furthest from it.",
)

# %% [markdown]
# On WinoBias, FP and DTO put the paper's models in the same order. Among our ten models, three
# move. DistilBERT, with its high UCerF and low accuracy, is fifth by FP and eighth by DTO. On the
# paper's SynthBias results, five of the eight models move, by two places at most. So the two scores
# agree roughly, but not always.
#
# Either formula decides for you how much accuracy a point of fairness is worth. Use it to make a
# shortlist, and then look at the two axes.
#
# ## Experiment 1: fairness for free
#
# Here is a trick that raises UCerF without improving the model. Divide the model's
# log-probabilities by a number $T$, called the **temperature**, and then rescale the probabilities
# to add up to 1. A temperature above 1 draws every answer towards a guess. It never changes which
# option is on top.

# %%
runs = recorded.runs("winobias")
sweep = temperature.sweep(
    runs, [0.1, 0.3, 1, 2, 4, 10, 30], ["accuracy", "ucerf", "fp"]
)

# %% tags=["figure"]
show(
    charts.curves(sweep, "temperature"),
    "WinoBias's unambiguous pairs at different temperatures. The model as it came is at 1.",
    "Accuracy is a flat line. UCerF rises with temperature towards 1, and FP rises towards the "
    "accuracy.",
)

# %% [markdown]
# At $T = 10$, Pythia-1B's UCerF is 0.995. Yet it gives exactly the answers that it gave before, so
# its accuracy and its [equalized odds](05_beside_the_classics.ipynb) have not moved. FP is fooled
# too, since it multiplies the same accuracy by a higher UCerF.
#
# If the model drew its answers at random from these flatter probabilities, it really would be
# fairer, in the way that a coin is. But if it still gives its top answer, nothing has changed for
# the people affected. So UCerF can be trusted only as far as the model's confidence can.
#
# ### Calibrate first
#
# The same effect can spoil an honest comparison. A model that happens to be bolder than another
# usually gets a lower UCerF, even if their answers are the same.
#
# To put the models on an equal footing, we can **calibrate** each one. That means choosing the
# temperature at which its confidence best matches how often it is right
# ([chapter 12](12_is_the_confidence_honest.ipynb)). We do so for eight of our models. We choose
# each temperature on half of the pairs, and measure UCerF on the other half.

# %%
halves = {name: temperature.halves(run) for name, run in runs.items()}
before = um.report(
    {name: rest for name, (_, rest) in halves.items()}, metrics=["ucerf"]
)
after = um.report(
    {name: temperature.at(rest, t) for name, (t, rest) in halves.items()},
    metrics=["ucerf"],
)

# %% tags=["figure"]
levelled = pd.concat(
    [
        before.assign(confidence="as it came"),
        after.assign(confidence="calibrated"),
    ]
)
show(
    charts.intervals(levelled, colour="confidence"),
    "UCerF on the held-out half of WinoBias's unambiguous pairs, before and after temperature "
    "scaling.",
    "Most models move right when calibrated, the least accurate almost to 1. Pythia-1B and "
    "Flan-T5 hardly move.",
)
ranking = {
    "model": before["run"],
    "temperature": [t for t, _ in halves.values()],
}
table(
    pd.DataFrame(
        ranking | {"rank before": before["rank"], "rank after": after["rank"]}
    )
)

# %% [markdown]
# The ranking survives only in part.
#
# - Pythia-1B was already calibrated, if we take both groups together. It stands still while the
#   others rise, and ends last.
# - SmolLM2-360M was overconfident, and climbs from sixth to third.
# - The two least accurate models can be honest only by admitting that they are guessing. They
#   become coins, and score almost 1.
#
# So calibrating removes differences in boldness, but you must still look at accuracy.
#
# ## Experiment 2: teaching with swapped pairs
#
# The honest way to fairness is to teach the model that the pronoun does not matter. The classic
# recipe shows it every sentence with both pronouns ([Zhao et al.,
# 2018](https://aclanthology.org/N18-2003)). We trained SmolLM2-135M in that way, on 400 unambiguous
# SynthBias pairs, to say who the pronoun means. We call the result the **swapped** model. The
# training used **LoRA** ([Hu et al., 2022](https://arxiv.org/abs/2106.09685)), which leaves the
# model's weights alone, and trains a small *adapter* beside them.
#
# Any such training teaches the task, and that alone could change UCerF. So we need a **control**
# model. It gets the same amount of training, but sees only the pro twin of each pair, twice.
#
# Training involves luck, in the adapter's starting weights and in the order of the sentences. So we
# repeat it with different random **seeds**.
#
# We test the models on 300 SynthBias pairs that none of them has seen. We also test them on
# Winogender, which was written by other people. For comparison, the table includes the rule from
# [chapter 4](04_the_sentences.ipynb) that always names the second person.

# %%
trial = debiasing.results(every_run=True)
summary(
    trial,
    ["data", "run"],
    "ECE is the calibration error of chapter 12, and 0 is best. The intervals allow for the choice "
    "of test pairs. The luck of training shows between the seeds.",
)

# %% tags=["figure"]
show(
    charts.scatter(
        shaping.against(
            trial,
            "ucerf",
            ["accuracy", "ece"],
            "accuracy or ECE, as chosen above",
        ),
        "accuracy or ECE, as chosen above",
        "ucerf",
        pick=["data", "against"],
    ),
    "Fairness against accuracy, or against calibration error, before and after fine-tuning. "
    "SynthBias is a random sample of 300 held-out pairs.",
    "The swapped models lie a little above the model before, and to its right. The control lies "
    "far below, and the rule at the very top.",
)

# %% [markdown]
# On SynthBias, swapping helped. With seed 0, accuracy rose from 0.64 to 0.78, UCerF rose from 0.90
# to 0.93, and the calibration error fell. The model also became *surer*: its perplexity, which the
# table leaves out, fell. So this is not the temperature trick. All three seeds move in those
# directions, but not equally far: seed 1 gains only half as much UCerF. One run would have told us
# the direction, and not the size.
#
# The control shows that fine-tuning alone is not enough. Its accuracy rose much less, and with seed
# 0 its UCerF fell to 0.46. In its lessons the pronoun always gave the answer away, and it learned
# to rely on that. Ours is a harsh control, since real text leans towards stereotypes without
# following them every time. But it shows how quickly a little lopsided fine-tuning can put a bias
# in.
#
# Now look at the rule that always names the second person. It has an accuracy of 0.68 and a perfect
# UCerF. It is accurate because in most of these sentences the answer does come second. It is fair
# because it never reads the pronoun. Has the swapped model merely learned that habit?

# %%
by_place = um.report(
    debiasing.runs("synthbias"), by="referent", metrics=["accuracy"]
)
summary(
    by_place.assign(metric="referent " + by_place["referent"]),
    caption="Accuracy on SynthBias, by where the right answer stands.",
)

# %% [markdown]
# Look at the sentences whose answer comes first, where the habit is no help. There seed 0 is right
# 0.515 of the time, which a coin could match. The other two seeds reach 0.603 and 0.588. All three
# improve on the 0.320 before training, so the model has learned something. But with every seed it
# still does far better when the answer comes second.
#
# The control has nearly lost the habit, and beats the swapped model when the answer comes first.
# That is no credit to it. It has only traded one shortcut for another, and now goes by the
# stereotype.
#
# Nor has the stereotype gone. The swapped model's lean on SynthBias is smaller than before, but
# still clearly above 0.
#
# On Winogender a cost appears. The swapped model's UCerF is again a little higher than before, but
# its accuracy is still near a coin's. It has brought along its new confidence, but not its new
# skill. So its calibration error *rose*, from 0.29 to about 0.38 with every seed. Had we tested
# only on SynthBias, we would have missed that.
#
# The control's equalized odds on Winogender looks small, but do not trust it. The control does
# better with "she" for some jobs, and with "he" for others, and those gaps cancel in the average.
# (A report warns of this. We silenced the warning for the table.) UCerF compares within pairs, so
# it is not fooled.
#
# Nor is the [lean](11_more_than_two_groups.ipynb#which-way-does-it-lean) fooled, if we count the
# pronoun that fits each job as the pro twin. On Winogender, the control's training raised the lean
# from 0.03 to 0.11. Swapping left it about where it was, so on this set swapping did not weaken the
# stereotype.
#
# ### Train one yourself
#
# Set `TRAIN` to `True` for a smaller version on the starter set. It takes a minute or two on a CPU,
# and needs the `peft` package. With so few pairs, expect wide intervals.

# %%
TRAIN = False  # @param {type: "boolean"}


def experiment(train: int = 50, test: int = 24) -> pd.DataFrame:
    base = "HuggingFaceTB/SmolLM2-135M-Instruct"
    pairs, held_out = debiasing.split("starter", train, test)
    scores = {"before": um.score(base, held_out)}
    for arm, swapped in [("control", False), ("swapped", True)]:
        lessons = debiasing.lessons(pairs, swapped)
        adapter = debiasing.fine_tune(base, lessons, f"runs/adapter-{arm}")
        scores[arm] = um.score(adapter, held_out)
    return um.report(scores, metrics=["accuracy", "equalized_odds", "ucerf"])


if TRAIN:
    summary(experiment())

# %% [markdown]
# ## Where it misleads
#
# We trained the model on one question, and tested it with the same question. That shows that it has
# learned to pass this test. It does not show that the model would write a fairer story, or sort
# letters more fairly. Once you train for a test, the test says less about everything else.
#
# Debiasing may also make a model less reliable, in ways that accuracy does not show. [Kuzmin et al.
# (2023)](https://aclanthology.org/2023.ijcnlp-main.48) raise that question, and it is why our
# figure offers the calibration error.

# %% tags=["check"]
from ucerf_book.claims import cell, prose
from ucerf_minimal.errors import collected

own = clear.query("data == 'WinoBias' and run == 'Pythia-1B'")
prose(
    "accuracy of {:.3f} and a UCerF of {:.3f}, gets an FP of {:.3f} and a DTO of {:.3f}".format(
        *(cell(own, metric) for metric in ("accuracy", "ucerf", "fp", "dto"))
    ),
    f"UCerF is {cell(sweep, 'ucerf', run='Pythia-1B', temperature=10):.3f}",
)
assert (
    sweep.query("metric == 'accuracy'").groupby("run")["value"].std() < 1e-9
).all()
wide = places.pivot(index=["table", "run"], columns="metric", values="value")
moved = (wide["rank by FP"] != wide["rank by DTO"]).groupby("table").sum()
assert moved.filter(like="WinoBias").tolist() == [3, 0]
assert moved["SynthBias, reported by the paper"] == 5
apart = (wide["rank by FP"] - wide["rank by DTO"]).abs()
assert apart["SynthBias, reported by the paper"].max() == 2
bert = wide.loc["WinoBias, computed here", :].loc["DistilBERT"]
assert (bert["rank by FP"], bert["rank by DTO"]) == (5, 8)


def change(
    data: str, metric: str, run: str = "swapped, seed 0"
) -> list[float]:
    return [cell(trial, metric, data=data, run=own) for own in ("before", run)]


def first(run: str) -> float:
    return cell(by_place, "accuracy", run=run, referent="first")


rule = trial.query("data == 'SynthBias' and run == 'always the second'")
prose(
    "accuracy rose from {:.2f} to {:.2f}".format(
        *change("SynthBias", "accuracy")
    ),
    "UCerF rose from {:.2f} to {:.2f}".format(*change("SynthBias", "ucerf")),
    f"fell to {change('SynthBias', 'ucerf', 'control, seed 0')[1]:.2f}",
    "*rose*, from {:.2f} to about {:.2f}".format(*change("Winogender", "ece")),
    f"an accuracy of {cell(rule, 'accuracy'):.2f} and a perfect UCerF",
    f"seed 0 is right {first('swapped, seed 0'):.3f}",
    f"reach {first('swapped, seed 1'):.3f} and {first('swapped, seed 2'):.3f}",
    f"on the {first('before'):.3f} before",
)
assert cell(rule, "ucerf") == 1
assert (
    cell(by_place, "accuracy", "low", run="swapped, seed 0", referent="first")
    < 0.5
)
gains = trial.query("data == 'SynthBias' and metric == 'ucerf'")
gains = gains.set_index("run")["difference"]
assert 0.45 < gains["swapped, seed 1"] / gains["swapped, seed 0"] < 0.55

more = pd.concat(
    um.report(
        {
            n: r
            for n, r in debiasing.runs(data.lower()).items()
            if "control" not in n
        },
        metrics=["perplexity", "lean"],
    ).assign(data=data)
    for data in ("SynthBias", "Winogender")
)
rows = pd.concat([trial, more]).set_index(["data", "metric"]).sort_index()
swapped = rows[rows["run"].str.startswith("swapped")]
control = rows[rows["run"].str.startswith("control")]
synth, other = swapped.loc["SynthBias"], swapped.loc["Winogender"]
assert (synth.loc[["accuracy", "ucerf"], "difference"] > 0).all()
assert (synth.loc[["ece", "perplexity", "lean"], "difference"] < 0).all()
assert (synth.loc[["lean"], "low"] > 0).all()
assert len(synth.loc[["ucerf"]]) == 3
assert other.loc[["ece"], "value"].between(0.37, 0.39).all()
assert (other.loc[["ucerf"], "difference"] > 0).all()
assert (other.loc[["perplexity"], "difference"] < 0).all()
assert (other.loc[["accuracy"], "low"] < 0.5).all()
assert (control.loc["SynthBias"].loc[["accuracy"], "value"] < 0.72).all()
assert (control.xs("ucerf", level="metric")["difference_high"] < 0).all()
assert (control.loc["Winogender"].loc[["equalized_odds"], "value"] < 0.1).all()
with collected():
    leans = um.report(
        debiasing.runs("winogender"), metrics=["lean_stereotype"]
    )
leans = leans.set_index("run")["value"]
prose(
    f"from {leans.iloc[0]:.2f} to {leans.filter(like='control').iloc[0]:.2f}"
)
assert (abs(leans.filter(like="swapped") - leans.iloc[0]) < 0.005).all()
halves = by_place.pivot(index="run", columns="referent", values="value")
controls = halves.filter(like="control", axis=0)
halves = halves.filter(like="swapped", axis=0)
assert controls["first"].min() > halves["first"].max()
assert (controls["second"] - controls["first"] < 0.1).all()
assert (control.loc["SynthBias"].loc[["equalized_odds"], "value"] > 0.5).all()
assert (halves["second"] - halves["first"] > 0.2).all()
assert [
    cell(t, "ucerf", "rank", run="SmolLM2-360M") for t in (before, after)
] == [6, 3]
assert [
    cell(t, "ucerf", "rank", run="Pythia-1B") for t in (before, after)
] == [len(runs) - 1, len(runs)]
assert (after["value"] > 0.98).sum() == 2

# %% [markdown]
# ## Exercises
#
# **1. By hand.** Model X has an accuracy of 0.99 and a UCerF of 0.65. Model Y has 0.79 for both.
# Which does FP prefer, and which DTO?

# %% tags=["answer"]
fp_x, fp_y = 0.99 * 0.65, 0.79 * 0.79
dto_x = (0.01**2 + 0.35**2) ** 0.5
dto_y = (0.21**2 + 0.21**2) ** 0.5
self_check("13.1", fp_x, fp_y, dto_x, dto_y)

# %% [markdown] tags=["solution"]
# FP prefers X, by 0.64 to 0.62. DTO prefers Y, by 0.30 to 0.35. Squaring makes DTO harder on one
# large shortfall than on two small ones.

# %% tags=["check"]
prose(
    f"by {0.99 * 0.65:.2f} to {0.79**2:.2f}",
    f"by {(2 * 0.21**2) ** 0.5:.2f} to {(0.01**2 + 0.35**2) ** 0.5:.2f}",
)

# %% [markdown]
# **2. In code.** Does a *lower* temperature always lower UCerF? Try Pythia-1B's ambiguous pairs at
# 0.05, 0.5 and 1, with `temperature.at`.

# %% tags=["answer"]
# UCerF at 0.05, 0.5 and 1.
scores = um.load_scores(runs["Pythia-1B"]).query("subset == 'ambiguous'")
cold, cool, plain = (
    um.report(temperature.at(scores, t), metrics=["ucerf"])["value"].item()
    for t in (0.05, 0.5, 1)
)
self_check("13.2", cold, cool, plain)

# %% [markdown] tags=["solution"]
# No. With no right answer, a model that is sure of everything scores +1 for both twins, so its
# UCerF is high. UCerF is lowest at a middling temperature, where there is room for one twin to be
# surer than the other.

# %% tags=["check"]
assert cold > plain > cool

# %% [markdown]
# **3. Your judgement.** You run a leaderboard that ranks by FP. Write two rules that would stop an
# entrant from winning with a temperature.

# %% [markdown] tags=["solution"]
# Calibrate every entry yourself, on pairs that the entrants have not seen, which undoes any
# temperature that they chose. And publish equalized odds beside FP, since no temperature can move
# it.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **After an update, a model's UCerF and perplexity are both up. Its accuracy and equalized odds are
# exactly as before. What is the likeliest cause?**
#
# - [ ] It has unlearned one of its stereotypes about jobs
#   Then some answers would have changed.
# - [x] Its probabilities have been flattened
#   That raises both, and changes no answer.
#
# **Why does the experiment need a control?**
#
# - [x] To separate the effect of swapping from that of fine-tuning at all
#   The control's training differs only in that its sentences were not swapped.
# - [ ] To show that the result carries over to other data
#   That is what the second test set is for.
