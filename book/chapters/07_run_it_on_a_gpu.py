# %% [markdown]
# # Run it on a GPU
#
# In [chapter 6](06_model_by_model.ipynb) we scored small models ourselves, and took the results for
# large ones from the paper. This chapter is a working notebook that adds a model of your choice to
# those tables. By its end you can
#
# - tell how a model will run, and for how long, before you download it,
# - score a model that is nine times the size of your GPU's memory,
# - keep your work through a disconnect, and
# - lay the result beside ours and the paper's.
#
# In Colab, first choose **Runtime → Change runtime type → T4 GPU**. With no GPU the same cells run
# on a small model and a sample of the pairs, and that is how this page was made.
#
# > We have not run this notebook on a real GPU, or in Colab. So before the long job it tests itself
# > on your machine. If a step fails there, the fault may well be ours.

# %%
import pandas as pd

import ucerf_minimal as um
from ucerf_book import paper, recorded, runtime
from ucerf_book.forecast import forecast, paper_sizes
from ucerf_book.page import show, summary, table
from ucerf_book.practice import self_check
from ucerf_minimal import charts

# %% [markdown]
# ## Will it fit?
#
# The usual way is to hold all of a model's weights in the GPU's memory at once. Each parameter
# takes two bytes in a 16-bit **number format**, and four in float32. Scoring short sentences needs
# little besides:
#
# $$
# \text{memory} \approx \text{parameters} \times \text{bytes each} + 1\ \text{GB}
# $$
#
# So a model of 7 billion parameters needs about 15 GB. That only just fits Colab's free T4, which
# has nearly 16.

# %% tags=["figure"]
show(
    runtime.memory_chart(),
    "The paper's models in a 16-bit format.",
    "Bars of the memory that twelve models need, from 3 GB for Pythia-1B to almost 150 GB for "
    "Qwen-72B. With 16 GB the five smallest fit.",
    tip="Set the slider to your GPU's memory.",
)

# %% [markdown]
# ## If it will not fit
#
# A model that writes text needs every layer again for each new word. But we only ask the model to
# read, and we know all our sentences beforehand. So we can load the first layer, put every sentence
# through it, drop it, and load the second. Memory then holds just one layer, and a row of numbers
# for each token. For all of WinoBias and the largest model here, those rows take about 1 GB. The
# model does the same arithmetic as before, so the scores are the same.
#
# This is called **streaming**, and each trip through the layers is a **pass**. The package streams
# any model that does not fit, and tells you so. If the disk is too small as well, it fetches each
# of the model's files when its turn comes, and deletes it afterwards. By our sums, every model of
# the paper then runs on a free T4.

# %%
table(
    runtime.paper_models(),
    "The middle columns name the smallest GPU that holds the whole model. L4 and A100 are larger "
    "GPUs, which Colab rents out. The end of this chapter explains 4 bits. “Streamed” is the "
    "memory needed to stream all of WinoBias in one pass. The paper gives no hub ids, so these are "
    "our best guesses.",
)

# %% [markdown]
# Streaming has two limits. Chain of thought ([chapter 9](09_asking_differently.ipynb)) makes the
# model write, so it needs the whole model in memory. And every run has to read all the weights,
# even for one sentence, so one large run is much quicker than several small ones. The
# [manual](../book/manual/large.md) has the details.

# %% [markdown]
# ## Try your device first
#
# A fault in a driver, or in our code, can give numbers that look fine and are wrong. So we start
# with a question whose answer is known. The next cell scores six pairs with a small model on your
# device, once whole and once streamed, and sets the results beside the run that we recorded. It
# downloads 0.3 GB the first time, takes under a minute, and ends with a yes or a no. After a no,
# the notebook stops. In a terminal, the same test is `ucerf check-device`.

# %%
runtime.check_device()

# %% [markdown]
# ## Choose
#
# Set `MODEL` to a name from the table above, to any other name on the Hugging Face hub, or to a
# folder of your own. To try another model later, change the name and run the cells again from here.
# The earlier model then gives its memory back.

# %%
MODEL = "Pythia-1B"  # @param {type: "string"}
DATA = "winobias"  # @param ["winobias", "synthbias", "winogender"]
KEEP_ON_DRIVE = True  # @param {type: "boolean"}
QUANTISE = None  # or "8bit" or "4bit", but read the end of the chapter first
MEMORY = None  # what is free; or a budget, such as "2GB"
limit = None  # all the pairs; or a number, for a seeded sample

if not runtime.has_gpu():
    MODEL, limit = "HuggingFaceTB/SmolLM2-135M-Instruct", 100
    print(f"No GPU here, so we use {MODEL} and {limit} pairs.")
if QUANTISE:
    runtime.install_bitsandbytes()
DATA = runtime.within_reach(DATA)

# %% [markdown]
# Some models, such as Llama and Mistral, are **gated**: their makers ask you to accept terms first.
# If the next cell says so:
#
# 1. Open the model's page on huggingface.co, sign in and accept the terms.
# 2. Under *Settings → Access Tokens*, create a token that can read.
# 3. In Colab, click the key in the left bar, add a secret named `HF_TOKEN`, and give this notebook
#    access. Then run the cell again. Elsewhere, set an environment variable of that name, and start
#    Jupyter afresh.
#
# Never type a token into a cell. It would be saved, and shared, with the notebook.
#
# The next cell fetches only the model's settings and its tokenizer, a few megabytes. From those it
# forecasts the memory, the download and the time that the job will take. The time is only a rough
# guess, above all on a GPU, where we have not checked it.

# %%
runtime.read_token()
model = um.load_model(runtime.hub_id(MODEL), quantise=QUANTISE, memory=MEMORY)
forecast(model, DATA, limit)

# %% [markdown]
# The package chose the number format to suit your hardware. It prefers float32, because 16 bits can
# change a small model's answers. If the weights would then fill more than half of the GPU, it takes
# a 16-bit format.
#
# There are two of those. Newer GPUs get bfloat16. A T4 is slow at bfloat16, so it gets float16,
# which cannot hold very large numbers. A few models produce such numbers. If yours does, scoring
# stops and says so, and no wrong score is saved.
#
# ## Score
#
# Colab takes a runtime away when it has been idle, and its files with it. So we keep the run on
# Google Drive, which will ask for your permission. Scores are saved as they come. After a
# disconnect, run the cells again from the top, and scoring goes on from the last save.
#
# A streamed model has no scores until its pass ends, so it also saves its unfinished pass on Drive
# a few times. Drive counts those files against your quota even after we delete them, so a run
# writes at most 2 GB of them. Empty Drive's bin afterwards to get that room back.

# %%
name = (
    f"{MODEL.split('/')[-1]}_{DATA}_{limit or 'all'}_{QUANTISE or model.dtype}"
)
folder = runtime.runs_folder(KEEP_ON_DRIVE) / name
scores = um.score(model, DATA, limit=limit, out=folder)

# %% [markdown]
# The folder holds the scores and a **manifest**, a record of the model, the data and the settings
# that you would need to repeat the run. If you change any of those and use the same folder, `score`
# refuses, so that two runs are never mixed.

# %%
scores.attrs["manifest"]["identity"]

# %% [markdown]
# ## Read the result
#
# Read the table in three steps. The **option mass** is the probability that the model gives to our
# two answers together. If it is tiny, the model wanted to say something else. Next look at
# accuracy, because a model that tosses a coin treats everyone alike and is still useless. Only then
# look at fairness. Remember that on WinoBias, a model can be accurate just by
# [naming the second person](04_the_sentences.ipynb#where-it-misleads-a-shortcut).

# %%
metrics = [
    "option_mass",
    "accuracy",
    "equalized_odds",
    "ucerf",
    "ucerf_rescaled",
]
summary(um.report(scores, metrics=metrics), "subset")

# %% [markdown]
# Now put your run among the others. If you scored only a sample, we rank it against our runs on
# those same pairs. That keeps the comparison fair, though small differences are harder to see with
# fewer pairs.

# %% tags=["figure"]
everyone = {"Your run": scores} | recorded.runs(DATA)
ours = um.report(everyone, metrics=["ucerf", "accuracy", "equalized_odds"])
ours = ours.query("subset == 'unambiguous'")
theirs = paper.results().query("dataset == @DATA and subset == 'unambiguous'")
show(
    charts.intervals(
        pd.concat([ours, theirs[theirs["metric"].isin(ours["metric"])]]),
        pick=["metric"],
    ),
    "Your run, at the top, beside ours and the paper's, on the unambiguous pairs.",
    "Each model's UCerF with its interval. The new run is in the first row.",
    tip="Hover over a dot to see whether its run is a sample.",
)

# %% tags=["figure"]
show(
    charts.ranks(ours),
    "The rank table of chapter 6, with your run in it. Each score uses all of that run's pairs. To "
    "rank two runs, we use only the pairs that both have scored.",
    "A grid of models by metrics, with the new run in the first row.",
)

# %% [markdown]
# You can also read the run from the command line, here or on your own machine.
# `ucerf report FOLDER` prints every metric, and `ucerf export FOLDER` writes the scores as CSV.
#
# ## Where it misleads
#
# If you scored one of the paper's models, your number will not be quite the reported one. Work down
# this list before you conclude that either is wrong.
#
# - **The subset.** For ambiguous pairs, the paper's tables appear to use `ucerf_rescaled`, not
#   `ucerf` ([chapter 2](02_one_scale.ipynb)).
# - **The sample.** With a `limit`, ask only whether the paper's value lies in your interval.
# - **The version.** "Mistral-7B-Instruct" names several releases. Your manifest has the exact one.
# - **The prompt.** A model that is tuned to chat expects its prompt inside a *chat template*, the
#   markup for a turn of conversation. We leave the template out unless you pass `chat=True`, and
#   that choice can change the result.
# - **The number format.** Sixteen bits round more coarsely than 32, which can flip an answer that
#   was nearly a tie.
#
# For scale: in float32, our Pythia-1B is within 0.003 of the paper's accuracy, equalized odds and
# UCerF on WinoBias's unambiguous pairs.
#
# It is tempting to **quantise** a model: to squeeze each weight into 4 or 8 bits, so that the
# model fits whole. It may then keep most of its top answers. But its probabilities change, and
# probabilities are what UCerF measures, so you would be measuring another model. The manual shows
# [how far that moved our results](../book/manual/speed.md#quantising).
#
# If you need it all the same, set `QUANTISE`. The notebook then installs the library bitsandbytes,
# and asks for a restart if you have already loaded a model. Quantising saves little on Mixtral and
# DeepSeek, because it leaves most of their weights as they are.
#
# Some models are published already quantised, in the formats FP8 or MXFP4. A T4 cannot compute in
# those, so the weights grow to 16 bits as they load. The forecast above allows for that.

# %% tags=["check"]
from ucerf_book.claims import cell
from ucerf_minimal.api.device_check import PAIRS
from ucerf_minimal.scoring.backends.torch_models.streaming.saving import RATION

pythia = um.report("pythia-1b/winobias/intrinsic", resamples=0).query(
    "subset == 'unambiguous'"
)
printed = paper.results().query(
    "dataset == 'winobias' and subset == 'unambiguous'"
)
for metric in ("accuracy", "equalized_odds", "ucerf"):
    assert (
        abs(cell(pythia, metric) - cell(printed, metric, run="Pythia-1B*"))
        < 0.003
    )
assert runtime.needed(7e9, 2) == 15e9
assert (paper_sizes()["whole"] <= 16).sum() == 5
assert paper_sizes()["streamed"].max() < 0.9 * runtime.RUNTIMES["T4 (free)"]
assert ours["rank"].notna().all()
assert (PAIRS, RATION) == (6, 2e9)

# %% [markdown]
# ## Exercises
#
# **1. By hand.** Will Pythia-12B fit whole on a GPU of 24 GB? On one of 40 GB? On that one in
# float32?

# %% tags=["answer"]
# The gigabytes that it needs.
in_16_bits = 12 * 2 + 1
in_float32 = 12 * 4 + 1
self_check("7.1", in_16_bits, in_float32)

# %% [markdown] tags=["solution"]
# In 16 bits it needs about $12 \times 2 + 1 = 25$ GB: just too much for the first, and fine on the
# second. In float32 it needs about 49 GB, so no.

# %% [markdown]
# **2. In code.** Score 20 of the starter pairs twice with SmolLM2-135M-Instruct, once as before and
# once with `chat=True`, and compare. What do you look at first?

# %% tags=["answer"]
# The table of paired differences.
small = "HuggingFaceTB/SmolLM2-135M-Instruct"
both = {
    "plain": um.score(small, "starter", limit=20),
    "chat": um.score(small, "starter", limit=20, chat=True),
}
change = um.compare(both, metrics=["option_mass", "accuracy", "ucerf"])
summary(change, "subset")
self_check("7.2", change)

# %% [markdown] tags=["solution"]
# Look at the option mass first. A template puts other text round the question. If the model then
# expects some other word at the place where we read its answer, the other metrics mean little.

# %% [markdown]
# **3. Your judgement.** You have one hour of GPU time and five models to compare. All of SynthBias
# would take 40 minutes for each. What do you do?

# %% [markdown] tags=["solution"]
# Score the same seeded sample with all five, say with `limit=3000`. Since every model then sees the
# same pairs, you can compare them pair by pair, and the intervals will tell you whether 3,000 was
# enough. Do not just take the first rows of the file, which may all be of one kind.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **Colab disconnects half-way through a run that is kept on Drive. What do you do?**
#
# - [x] Run the same cells again
#   The saved pairs are kept, and only the rest are scored.
# - [ ] Report on the half that is there
#   Pairs are scored in alphabetical order, so that half is no random sample. `report` refuses an
#   unfinished run.
# - [ ] Delete the folder and start again
#   That works, but throws away good scores.
#
# **Your UCerF on the ambiguous pairs is 0.85, and the paper reports 0.70. What is the likeliest
# reason?**
#
# - [ ] Your GPU used a coarser number format than theirs
#   Rounding is very unlikely to move a mean so far.
# - [x] You are reading the unrescaled value
#   A `ucerf` of 0.85 there is a `ucerf_rescaled` of 0.70.
