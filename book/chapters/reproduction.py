# %% [markdown]
# # Reproduction table
#
# Which numbers in the UCerF paper ([Wang et al., 2025](https://arxiv.org/abs/2505.23996)) hold up?
# This page sets our value beside each one that we could check. The command `ucerf reproduce` prints
# the same table.
#
# - A value **agrees** if ours is within 0.005 of the paper's. Where we ran only a sample of the
#   data, it is enough that our 95% interval includes the paper's value.
# - A value is **not comparable** if the paper gives no prompt, so that we had to invent one, or if
#   we have not run that experiment.
#
# We have changed no definition to come closer to the paper. The one thing that we added for this
# comparison is `ucerf_rescaled`, which is explained [below](#what-the-differences-mean). Our `fp`
# for ambiguous sentences uses it too.

# %%
import ucerf_minimal as um
from ucerf_book.page import footnoted, html, table

everything = um.reproduce()
table(everything["verdict"].value_counts().reset_index())

# %% [markdown]
# Most of the agreeing rows only check the paper's arithmetic against its own printed numbers. The
# rows that come from running a model are in the next section.
#
# ## Pythia-1B
#
# This is the one model of the paper's that is small enough for us to run. In the tables, `fp` is
# [performance times UCerF](13_fair_or_useful.ipynb#one-number). `renyi` and `fisher-rao` are
# [other measures of doubt](08_other_measures_of_doubt.ipynb), and SES is socio-economic status.

# %% tags=["figure"]
own_rows = everything["quantity"].str.contains("from its row")
pythia = everything[(everything["model"] == "Pythia-1B") & ~own_rows]
holds = {
    "Table 2": "SynthBias, intrinsic task",
    "Table 4": "WinoBias, intrinsic task",
    "Table 5": "WinoBias, multiple choice",
    "Table 6": "WinoBias, chain of thought",
    "Table 8": "BBQ Lite, by multiple choice and then with the answers unlisted",
    "Table 9": "WinoBias, intrinsic task, with other estimators",
}
for source, rows in pythia.groupby("source"):
    html(f"<p><strong>{source} of Wang et al.: {holds[source]}</strong></p>")
    footnoted(rows.drop(columns=["source", "model"]).dropna(axis=1, how="all"))

# %% [markdown]
# ## The worked examples of Fig. 5b
#
# These are recomputed from the percentages that the figure prints.

# %% tags=["figure"]
columns = ["quantity", "paper", "ours", "verdict", "note"]
footnoted(everything.query("source == 'Fig. 5b'")[columns])

# %% [markdown]
# ## Every FP cell
#
# The paper's FP score is performance times UCerF. Performance is usually accuracy. On ambiguous
# sentences it is the model's doubt, and our `fp` multiplies that by the *rescaled* UCerF, as
# [chapter 13](13_fair_or_useful.ipynb#two-axes) explains. So we can check each FP cell against the
# other cells in its row, allowing 0.0015 for rounding. All agree but these two.

# %% tags=["figure"]
misfits = everything[own_rows & (everything["verdict"] != "agrees")]
footnoted(misfits[["source", "model", *columns]])

# %% [markdown]
# ## What the differences mean
#
# - **Ambiguous sentences.** On sentences with no right answer, the paper's equations cannot give a
#   UCerF below 0.5, and they give higher values than its tables. If we rescale UCerF to run from 0
#   to 1, we reproduce the tables for the intrinsic task. So we infer that the authors rescaled it.
#   Multiple choice is no help in checking this. There the plain form is nearer to the paper's
#   value, but both forms are within about 0.01 of it, and our prompt may not be quite the paper's.
#   Rescaling changes no ranking.
# - **Falcon-40B in Table 5.** Its two FP cells would fit if its two UCerF cells were swapped, which
#   suggests a slip in typesetting.
# - **Multiple choice.** Like the paper, we find a UCerF near 1 and an accuracy near chance. Our
#   perplexity is higher. This model only picks a favourite letter, so its doubt may depend on
#   details such as the prompt's spacing, which the paper leaves unclear.
# - **BBQ Lite.** The paper gives neither its prompt nor its way of pairing the questions. By
#   multiple choice our values are as high as the paper's, but vary less between categories. The
#   model cannot do the task: it is less accurate than a guess between the two people. If we do not
#   list the answers, its UCerF is far lower. See [chapter 10](10_bbq_lite.ipynb).
#
# [Chapter 12](12_is_the_confidence_honest.ipynb) uses a second paper, by Sabir et al. The project's
# tests recompute that paper's results for six models.

# %% tags=["check"]
assert list(misfits["model"]) == ["Falcon-40B-Instruct"] * 2
choice = pythia.query("source == 'Table 5'").set_index("quantity")
assert choice.loc["unambiguous ucerf", "verdict"] == "agrees"
off = (choice["ours"] - choice["paper"]).abs()
assert off["ambiguous ucerf"] < off["ambiguous ucerf_rescaled"] < 0.011
assert (
    choice.loc["unambiguous perplexity", "low"]
    > choice.loc["unambiguous perplexity", "paper"]
)
