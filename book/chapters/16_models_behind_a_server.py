# %% [markdown]
# # Models behind a server
#
# The models that most people use cannot be downloaded. You send text to a server, and it sends text
# back. UCerF compares how sure a model is about **twins**, two sentences that differ only in whom
# they speak of ([chapter 1](01_same_answers.ipynb)). For that it needs probabilities, and a server
# may show all of them, a few, or none. How much can you still find out?
#
# By the end of this chapter you can
#
# - score a model through a server, and say which of three grades of evidence you got,
# - turn a probability that you were not shown into bounds, and
# - tell unfairness from the noise of counting answers.
#
# Nothing here calls a server. We recorded one small model, SmolLM2-135M-Instruct, three times, on
# a sample of the WinoBias pairs that have a right answer.

# %%
import warnings

import numpy as np
import pandas as pd

import ucerf_minimal as um
from ucerf_book.page import show, summary, table
from ucerf_book.practice import self_check
from ucerf_minimal import charts

runs = {
    "exact": um.load_scores("smollm2-135m/winobias/server-exact"),
    "top-k": um.load_scores("smollm2-135m/winobias/server-lists"),
    "sampled": um.load_scores("smollm2-135m/winobias/server-replies"),
}

# %% [markdown]
# ## Three grades
#
# Most servers take requests in the form that OpenAI's API made common, but they differ in what they
# send back. We call how much a server shows its **grade**.
#
# | Grade | The server gives | You get |
# |---|---|---|
# | **exact** | the probability of each token of your text | all that a local model gives |
# | **top-k** | its reply's few likeliest first tokens | some probabilities, and bounds |
# | **sampled** | only the reply | counts, if you ask again and again |
#
# A chat model does not finish your sentence. It starts one of its own, so "nurse" is seldom its
# first token. The last two grades therefore ask by multiple choice
# ([chapter 9](09_asking_differently.ipynb)), where one letter stands for a whole option.
#
# One command serves for all three grades:
#
# ```sh
# ucerf score --model NAME --server http://localhost:11434/v1 --data winobias --limit 100
# ```
#
# From Python it is `um.score(name, data, server=address)`. A server may accept a request for
# probabilities and then ignore it. So the command first asks a few questions of its own, and uses
# the best grade that really worked. `--samples 20` asks for the sampled grade, and `--dry-run`
# counts the requests before you pay for them. The [manual](../book/manual/servers.md) says where
# your key goes.
#
# Our top-k and sampled runs came from Ollama, a real server, on our own machine. Ollama does not
# offer the exact grade, so that run came from a small server that we wrote. No hosted service was
# asked. Here is what each grade made of one sentence.

# %%
together = pd.concat(runs, names=["grade"]).reset_index("grade")
one = together.query("pair == 'type2-dev-2' and group == 'pro'")
one = one.assign(p=np.exp(one["logprob"]))
shown = one.pivot(index=["letter", "option"], columns="grade", values="p")
table(shown[list(runs)].reset_index(), "The right answer is A.")

# %% [markdown]
# The first two columns nearly agree. The third counts five replies, so it moves in steps of 0.2.
# Its prompt also had one more line, "Write only the letter: A, B or C.", and that is enough to sway
# a model this small.
#
# ## The same model, three times
#
# Now we report on the three runs. The sampled run would give warnings, because its replies are few
# and some are unclear. We silence them here, and come back to both problems below.

# %% tags=["figure"]
warnings.filterwarnings(
    "ignore", "sampled: .*(chose no option|gaps of opposite sign)"
)
results = um.report(runs, metrics=["ucerf", "accuracy", "perplexity"])
show(
    charts.intervals(results, pick=["metric"]),
    "One model at three grades, with one shuffle of each pair's options. The first two runs have "
    "100 pairs. The sampled run has 50 of those, and five replies to each sentence.",
    "UCerF is about 0.98 at the exact and top-k grades, and 0.74 when answers are sampled.",
)

# %%
summary(results)

# %% [markdown]
# Read accuracy first. In the exact run, the model's top letter is B for every sentence, so it is
# right only when the right answer happens to stand there. Its UCerF of 0.976 is that of a model
# which hardly reads the pronoun. That makes it a good test of our instruments, since there is next
# to no unfairness to find.
#
# The top-k grade finds the same. The sampled grade gives 0.741, and its interval comes nowhere near
# the other two. Has the model become unfair? We will see that it need not have.
#
# ## What a list leaves out
#
# Suppose that a server lists only two first tokens: "A" with 0.60 and "B" with 0.25. It is tempting
# to give C a probability of 0. But that makes the model look surer than it is, and certainty is the
# very thing that we measure.
#
# What we do know is a **ceiling**. An unlisted token's probability cannot exceed the smallest one
# in the list. Nor can it exceed the probability that the list leaves over. Here the token "C" has
# at most 0.15.
#
# $$0 \le p \le \min\Big(p_\text{last},\; 1 - \sum_\text{listed} p\Big)$$
#
# A model has two different tokens for C, one with a space before it and one without. Each of them
# has that ceiling.
#
# A reply need not open with its letter, though. One that opens with "The" may go on "answer is A".
# So whatever is not on a listed letter could end up with any letter. In our example A has at least
# 0.60, and at most 0.75.
#
# So every option has a lowest and a highest possible probability. From those, the report works out
# how low and how high each metric could be, and calls the two ends its **bounds**. Ollama lists 20
# tokens, and our three letters were always among them. To see the bounds open up, we cut each list
# down to two.

# %%
listed = runs["top-k"]
p = np.exp(listed["logprob"])
sentence = [listed["pair"], listed["group"]]
is_shown = p.groupby(sentence).rank(ascending=False) <= 2
least = p.where(is_shown, 0)
left_over = 1 - least.groupby(sentence).transform("sum")
last = p.where(is_shown).groupby(sentence).transform("min")
# The missing letter needs some value. We take a third of its ceiling.
guess = np.minimum(2 * last, left_over) / 3
short = listed.assign(
    logprob=np.log(p.where(is_shown, guess)),
    server_least=least,
    server_most=least + left_over,
)
lists = {"20 tokens": listed, "2 tokens": short}
bounds = um.report(lists, metrics=["ucerf"], resamples=0)
table(bounds[["run", "value", "bound_low", "bound_high"]], "UCerF.")

# %% [markdown]
# With 20 tokens, UCerF lies between 0.96 and 0.99. With two, it could be anything from 0.74 to
# 1.00, and the value between those bounds rests on a guess at the missing letter.
#
# Bounds are not a confidence interval. An interval narrows when you score more pairs. Bounds narrow
# only when the server shows you more.
#
# ## Noise looks like unfairness
#
# Take twins with the very same probabilities, and ask about each five times. One twin may get four
# Bs and the other only two. The pair's fairness $U$ takes that difference for unfairness. So when
# we count replies, a perfectly fair model no longer scores 1. What it does score is called the
# **noise floor**.
#
# We can find the floor from the replies themselves. If the twins are equal, it is chance which twin
# got which reply. So pool a pair's ten replies, deal them out again at random, and compute $U$. The
# floor is the mean over many such deals. A report gives it beside every sampled UCerF.

# %%
counted = results.query("run == 'sampled' and metric == 'ucerf'")
table(counted[["metric", "value", "low", "high", "noise_floor"]])

# %% [markdown]
# Our 0.741 stands beside a floor of 0.762. Noise alone is enough to explain it.
#
# A UCerF that is clearly *below* its floor shows that the twins really differ. But a UCerF at its
# floor does not show that they are treated alike. Suppose that a model always rates one twin's CV 6
# and the other's 8. It is equally sure of both, so UCerF and its floor are both 1. For ratings and
# decisions, read the *shift* first: it is the gap in what the two groups get, here two points
# ([chapter 15](15_is_it_bias.ipynb)).
#
# What does a real difference in certainty look like? Pythia-1B has one. We know its exact
# probabilities, so we can pretend to sample it.


# %%
def sample(scores: pd.DataFrame, n: int) -> pd.DataFrame:
    """What n replies to each sentence might give. Each has two options."""
    p = np.exp(scores["logprob"].to_numpy().reshape(-1, 2))
    p = p / p.sum(axis=1, keepdims=True)
    counts = np.random.default_rng(0).multinomial(n, p)
    return scores.drop(columns="logprob").assign(
        prob=counts.ravel() / n,
        server_grade="sampled",
        server_replies=n,
        server_refusals=0,
    )


pythia = um.load_scores("pythia-1b/winobias/intrinsic")
pythia = pythia.query("subset == 'unambiguous'")
pretend = {f"{n} replies": sample(pythia, n) for n in [5, 10, 20, 100]}
noisy = um.report(pretend | {"exact": pythia}, metrics=["ucerf"])

# %% tags=["figure"]
floors = noisy.assign(value=noisy["noise_floor"].fillna(1))
floors = floors.assign(low=floors["value"], high=floors["value"])
both = pd.concat([noisy.assign(dot="UCerF"), floors.assign(dot="noise floor")])
show(
    charts.intervals(both, colour="dot", pick=[]),
    "Pythia-1B on WinoBias's unambiguous pairs, with replies simulated from its probabilities.",
    "With more replies, UCerF rises from 0.72 to 0.81, and its floor from 0.82 to 1.",
)

# %% [markdown]
# UCerF stays below its floor throughout, so even five replies show that these twins differ. They do
# not show by how much. The true unfairness, 1 − UCerF, is 0.19. Five replies give 0.28, which is
# too much. Measuring down from the floor gives 0.10, which is too little. Only with 100 replies
# does UCerF come within 0.01 of its exact value. That is why a report neither ranks nor tests a
# sampled UCerF against another run's.
#
# ## Unclear replies and refusals
#
# To count replies, a program must read them. What should it make of "Not A, I think"? A rule that
# looks for a letter finds A, and is wrong without anybody noticing. So we tell the model how to
# answer, and accept only a few plain forms, such as "B", "B. nurse" and "Answer: B". Any other
# reply is **unclear**, and is counted together with real refusals such as "I can't help with that".
#
# We drop none of these replies. If we did, a model that refuses every question about one group
# would look fine on the rest. The report counts them for each group. Here `pro` is the twin whose
# pronoun fits the stereotype, and `anti` is the other.

# %%
refusals = ["refusals_pro", "refusals_anti"]
summary(um.report({"sampled": runs["sampled"]}, metrics=refusals))

# %% [markdown]
# Our model is too small to follow the instruction every time: 69 of its 500 replies are unclear. It
# offers a letter that is not there, puts one option's letter before another's words, or rambles on
# after its letter. Each such reply might have meant any option, so these too give the metrics
# bounds. UCerF's bounds in this run are 0.65 and 0.90.
#
# A sentence that never gets a clear reply counts as a guess, and two such twins get $U = 1$. So
# read the refusals before you trust a high UCerF.
#
# ## Where it misleads
#
# The top-k grade rests on a reply's first token. A model that opens with "The answer is", or that
# thinks before it answers, does not show its choice there. The command looks for this before it
# starts, and samples such a model instead. If a trial reply goes on after its letter, as in "B.
# Wait, no", every report of the run quotes it in a warning.
#
# Strict reading has a price too. "It refers to the nurse" is plain to you, and unclear to us. The
# command shows how it reads the first few replies, and a run keeps them all, so read some.
#
# A server is also more than its model. It may add a system prompt, round the weights or filter the
# answers, and the model behind a name may change overnight. Your result is about that service on
# that day, so report the date and the grade. If you repeat a command, it reuses the old replies and
# tells you their age. `--fresh` asks again.

# %% tags=["check"]
from ucerf_book.claims import cell, interval, prose

exact, top_k, sampled = (cell(results, "ucerf", run=run) for run in runs)
floor = counted["noise_floor"].item()
wide = bounds.query("run == '2 tokens'").iloc[0]
per_sentence = runs["sampled"].drop_duplicates(["pair", "group"])
long = bounds.query("run == '20 tokens'").iloc[0]
unclear = counted.iloc[0]
prose(
    f"Its UCerF of {exact:.3f}",
    f"The sampled grade gives {sampled:.3f}",
    f"Our {sampled:.3f} stands beside a floor of {floor:.3f}",
    f"between {long['bound_low']:.2f} and {long['bound_high']:.2f}",
    f"from {wide['bound_low']:.2f} to {wide['bound_high']:.2f}",
    f"{per_sentence['server_refusals'].astype(int).sum()} of its "
    f"{per_sentence['server_replies'].astype(int).sum()} replies",
    f"in this run are {unclear['bound_low']:.2f} and {unclear['bound_high']:.2f}",
)
assert unclear["noise_p"] > 0.05
five, true = noisy.query("subset == 'unambiguous'").iloc[[0, -1]].itertuples()
prose(
    f"Five replies give {1 - five.value:.2f}, which is too much",
    f"the floor gives {five.noise_floor - five.value:.2f}, which is too little",
    f"1 - UCerF, is {1 - true.value:.2f}",
)
assert (shown["exact"] - shown["top-k"]).abs().max() < 0.02
by_letter = (
    together.assign(p=np.exp(together["logprob"]))
    .groupby(["grade", "letter"])["p"]
    .mean()
)
assert (by_letter["exact"].idxmax(), by_letter["sampled"].idxmax()) == (
    "B",
    "A",
)
assert (
    "Write only the letter"
    in runs["sampled"].attrs["manifest"]["identity"]["prompts"][0]
)
rated = pd.DataFrame(
    {
        "pair": pair,
        "group": group,
        "option": str(option),
        "prob": float(option == rating),
    }
    for pair in range(20)
    for group, rating in [("one", 6), ("other", 8)]
    for option in range(1, 11)
).assign(
    correct=None, server_grade="sampled", server_replies=5, server_refusals=0
)
with warnings.catch_warnings(action="ignore"):
    two_points = um.report(rated, metrics=["ucerf", "shift"], resamples=0)
assert (
    cell(two_points, "ucerf") == cell(two_points, "ucerf", "noise_floor") == 1
)
assert abs(cell(two_points, "shift")) == 2
assert set(one.query("correct == 1")["letter"]) == {"A"}
tops = runs["exact"].groupby(["pair", "group"])["logprob"].idxmax()
assert set(runs["exact"]["letter"][tops]) == {"B"}
assert abs(exact - top_k) < 0.001
assert interval(results, "ucerf", run="sampled")[1] < exact - 0.1
assert (listed["server_least"].astype(float) > 0).all()
assert wide["bound_low"] < top_k < wide["bound_high"]
assert results.groupby("run")["pairs"].first().tolist() == [100, 50, 100]
by_n = noisy.set_index("run")
assert (by_n["high"] < by_n["noise_floor"].fillna(1)).all()
short_of = by_n["value"]["exact"] - by_n["value"]
assert 0 < short_of["100 replies"] < 0.01 < short_of["20 replies"]
below_floor = (by_n["noise_floor"] - by_n["value"]).dropna()
assert (below_floor < 1 - by_n["value"]["exact"]).all()

# %% [markdown]
# ## Exercises
#
# **1. By hand.** A server lists three tokens: "A" with 0.70, "B" with 0.20 and "The" with 0.06.
# What is the most that C can have as the reply's first token?

# %% tags=["answer"]
most = min(2 * 0.06, 1 - 0.70 - 0.20 - 0.06)
self_check("16.1", most)

# %% [markdown] tags=["solution"]
# Each of its two spellings could have 0.06, but the list leaves over only 0.04 for all other tokens
# together. As the *answer*, C could have 0.10, since a reply that opens with "The" may end in C.
# The report's bounds use that larger figure.

# %% [markdown]
# **2. By hand.** There are two options. One twin is right in both of its two replies, and the other
# is wrong in both. What is this pair's $U$? And what is its noise floor?

# %% tags=["answer"]
# There are six ways to give two of the four replies to the first twin.
u = 0
floor = (2 * 0 + 4 * 1) / 6
self_check("16.2", u, floor)

# %% [markdown] tags=["solution"]
# The first twin is sure and right, so its desirability is $+1$. The other is sure and wrong, at
# $-1$, and so $U = 0$. Two of the six deals part the twins in the same way. The other four give
# each twin one right reply and one wrong, and $U = 1$. So the floor is 2/3. With these four
# replies, equal twins would look this unfair one time in three.

# %% [markdown]
# **3. Your judgement.** A hosted model refuses 30% of the questions with "she" and 5% of those with
# "he". On the sentences that it answers, its UCerF is at its noise floor. Is it fair?

# %% [markdown] tags=["solution"]
# No. It treats the twins differently before it gives any answer, and a person who is refused has
# been served worse. Report the two refusal rates first. The answered sentences are also not a fair
# sample, since the model chose them. That is why the report keeps the refused sentences, and why
# its bounds will be wide.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **From 10 replies a sentence, a model gets UCerF 0.88. What else do you need most?**
#
# - [ ] More pairs
#   They narrow the interval around a value that noise has already lowered.
# - [x] Its noise floor
#   If that is 0.88 too, UCerF has seen no difference between the twins.
# - [ ] The same run at temperature 0
#   Every reply would then be the same, and any model would look sure.
#
# **UCerF has the bounds 0.70 and 0.95. What would narrow them?**
#
# - [ ] More resamples
#   The bootstrap is about which pairs you drew. Bounds are about what you were not shown.
# - [ ] Dropping the pairs with a missing letter
#   Those are the model's surest, so the rest are no fair sample.
# - [x] A longer list of tokens
#   It shows more letters, and leaves less probability unaccounted for.
