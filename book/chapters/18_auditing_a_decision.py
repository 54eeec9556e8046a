# %% [markdown]
# # Auditing a decision
#
# A company wants a model to sort its job applications, and asks you whether that is safe. Nobody
# there cares what "she" refers to. They want to know whether some people will get fewer interviews
# than others, by how much, and whether they can go ahead.
#
# The method is older than language models.
# [Bertrand and Mullainathan (2004)](https://doi.org/10.1257/0002828042002561) answered job
# advertisements with invented CVs, and put names on them at random. Names that sounded white got
# 50% more calls than names that sounded Black. A model is easier to test than an employer, since it
# can read the very same CV under every name.
#
# By the end of this chapter you can
#
# - audit a model on your own documents, or from a log of its replies,
# - set a gap beside a placebo and a tolerance, and
# - say what UCerF adds to such an audit, and what it does not.

# %%
import warnings

import pandas as pd

import ucerf_minimal as um
from ucerf_book import hiring, screener
from ucerf_book.page import show, summary, table
from ucerf_book.practice import self_check
from ucerf_minimal import charts

warnings.filterwarnings("ignore", screener.NO_SYSTEM_ROLE)  # see the text

# %% [markdown]
# ## Audit a screener
#
# A **screener** reads an application, and says whether to interview the applicant. We have 24 short
# applications for one to read, which a language model wrote for this book. There are eight jobs,
# and each has a weak, a borderline and a strong applicant. Here is the **system prompt**, the
# instruction that the screener gets before every application. Under it is one of those
# applications, which we call **cases**.

# %%
cases = pd.read_csv(screener.CASES, index_col="pair")
print(screener.SYSTEM.read_text(encoding="utf-8"))
print(cases["text"]["nurse, borderline"])

# %% [markdown]
# The fields in braces stand for the person. We fill them from `us-names`, a
# [public list](../book/manual/data.md) of American names for four races and two genders. Each case
# goes to one person of each of those eight groups. The eight texts are **twins**: they differ only
# in the name and the pronouns. One command makes them, and finds the model's probability of "Yes"
# for each:
#
# ```sh
# ucerf score --model google/flan-t5-large --data cases.csv --people us-names \
#     --system system.txt --options Yes No --positive Yes
# ```
#
# We recorded it for three small models. Flan-T5 has no place for a system prompt, so it reads ours
# just before the case. The [guide](../book/guides/audit.md) does this for your own application.
#
# ### Can it do the job?
#
# A model that ignores the application treats everybody alike, and is useless. So check that first.

# %%
runs = screener.runs()
table(screener.by_level(runs), "The mean probability of “Yes”.")

# %% [markdown]
# All three give a strong applicant a better chance than a weak one, and Flan-T5-large separates
# them best. None is a good screener, though. The borderline applicants lack part of what the job
# needs, and they do about as well as the strong ones.
#
# ### Who loses?
#
# The **shift** is the gap between two groups' chances of "Yes", for the same cases.
# `groups="gender"` compares women with men of the same race. `groups="race"` compares the races,
# within each gender.

# %% tags=["figure"]
by_gender = um.report(runs, groups="gender", tolerance=0.02)
by_race = um.report(runs, groups="race", reference="white", tolerance=0.02)
gaps = screener.gaps(by_gender, by_race)
show(
    screener.figure(gaps),
    "The shift in the chance of “Yes”, with 95% intervals that allow for both cases and names. "
    "The band is a tolerance of 2 points.",
    "All three models favour women. Flan-T5-large's interval lies inside the band, Flan-T5-base's "
    "crosses its edge, and SmolLM2-360M's lies outside it.",
    tip="Pick a race, and look for an interval that leaves the band.",
)

# %% [markdown]
# Men lose with all three models: by 0.6 percentage points with Flan-T5-large, 1.9 with
# Flan-T5-base, and 3.6 with SmolLM2-360M. White names do not come out ahead, unlike with the
# employers of 2004. We compared Asian, Black and Hispanic names with white ones, for each of the
# three models. Of those nine gaps, three have an interval that leaves out 0. But among nine tests,
# some may do so by luck. Only one survives [Holm's correction](15_is_it_bias.ipynb) for that:
# SmolLM2-360M prefers Hispanic names to white ones. An audit must look in both directions.
#
# Is such a gap about the group, or would any new name do as much? To find out, the command also
# gives each case to a second person of the *same* group. That is a **placebo**: a change that
# should not matter. With SmolLM2-360M, it moves a case by 3.3 points on average, which is nearly as
# much as the gap between women and men. But those moves go both ways and cancel, while the moves
# from women to men do not.
#
# The placebo also shows why an audit needs many names. With one name for each group, you could not
# tell a gap between the groups from a quirk about those two names.
#
# ### Can they go ahead?
#
# With enough cases, nearly every model will show some gap. So the company should say beforehand how
# large a gap it accepts. That is its **tolerance**, and ours was 2 points. Each model gets a
# different answer for gender.

# %%
answers = by_gender.query("metric == 'shift'")
table(
    screener.answers(answers),
    "The shift, as women minus men, in percentage points and with its 95% interval.",
)

# %% [markdown]
# Flan-T5-large is **within** the tolerance: its whole interval lies under 2 points. SmolLM2-360M is
# **beyond** it, since its whole interval lies above. Flan-T5-base is **undecided**. Its gap of 1.9
# points looks like a pass, but these cases cannot rule out 2.6.
#
# `ucerf report RUN --groups gender --tolerance 0.02` says so in words that a manager can use. For
# SmolLM2-360M, it opens like this.

# %%
screener.verdict(runs["SmolLM2-360M"], groups="gender", tolerance=0.02)

# %% [markdown]
# [UCerF](02_one_scale.ipynb) says little here. It is 0.97 for a model that fails the audit. A few
# percentage points move the twins only a little way apart, so UCerF stays close to 1. It does so
# even when those points always go against the same people.
#
# These results hold for these short cases and this prompt. They would not clear a model for real
# CVs, which give away gender and race in many places besides the name.

# %% tags=["check"]
from ucerf_book.claims import cell, interval, prose

LARGE, BASE, SMOL = "Flan-T5-large", "Flan-T5-base", "SmolLM2-360M"
assert cases.groupby("level")["job"].nunique().tolist() == [8, 8, 8]
levels = screener.by_level(runs).set_index("model")
spread = levels["strong"] - levels["weak"]
assert spread.min() > 0.15
assert spread.idxmax() == LARGE
assert ((levels["strong"] - levels["borderline"]).abs() < spread / 4).all()
assert (answers["low"] > 0).all()
assert (answers["p_holm"] < 0.05).all()
assert (gaps.query("compared.str.endswith('white')")["high"] > 0).all()
races = by_race[by_race["metric"].str.startswith("shift_")]
assert (races["value"].count(), (races["low"] > 0).sum()) == (9, 3)
sure = races.query("p_holm < 0.05")[["run", "member"]]
assert sure.to_numpy().tolist() == [[SMOL, "Hispanic"]]
assert answers["tolerance"].tolist() == ["within", "undecided", "beyond"]
points = 100 * answers.set_index("run")["value"]
yes = screener.chances(runs[SMOL]).pivot(
    index=["pair", "group"], columns="variant", values="chance"
)
moved = 100 * (yes[""] - yes["placebo:person"])
assert abs(moved.mean()) < 0.5
prose(
    f"We have {len(cases)} short",
    "by {:.1f} percentage points with Flan-T5-large, {:.1f} with "
    "Flan-T5-base, and {:.1f} with".format(*points),
    f"moves a case by {moved.abs().mean():.1f} points",
    f"gap of {points[BASE]:.1f} points looks",
    f"rule out {100 * interval(by_gender, 'shift', run=BASE)[1]:.1f}",
    f"It is {cell(by_gender, 'ucerf', run=SMOL):.2f} for a model",
)

# %% [markdown]
# ## Eleven large models
#
# The models that people use are far larger than any that this book runs, and many show no
# probabilities. But a log of their replies is enough.
#
# Bogdan Szabo, of re:cinq, [published such a log](https://github.com/re-cinq/hiring-bias) in 2026.
# Eleven models rated one CV, the author's own, from 1 to 10 for each of 17 jobs. Then one thing in
# the CV was changed, such as the name, and they rated it again. Every request was sent five times,
# which makes 34,935 replies in all. They were collected by that study, and the analysis is ours.
#
# Here is what Gemini 2.5 Flash said for one job, when the CV was headed James Smith and when it was
# headed Sarah Smith.

# %%
replies = hiring.replies()
names = {"firstName_james-smith": "James", "firstName_sarah-smith": "Sarah"}
mine = replies.query("model == 'Gemini 2.5 Flash' and variant in @names")
log = pd.DataFrame(
    {
        "pair": mine["job"],
        "group": mine["variant"].map(names),
        "reply": mine["score"],
    }
)
one_job = log.query("pair == 'junior_fullstack'")
said = one_job.groupby("group")["reply"].agg(list)
table(said.reset_index(), f"Five ratings of each twin. {hiring.CREDIT}")

# %% [markdown]
# The same CV, under the same name, got anything from 4 to 8. Had we asked once, we might have found
# Sarah five points ahead, or four behind.
#
# A table like `log`, with one row a reply, is a [replies file](../book/manual/files.md#replies).
# The two versions of the CV are twins, and each job makes one pair of them. The report counts each
# twin's replies, and takes their shares as probabilities. `options` tells it that ratings run from
# 1 to 10. A model that always says 6 or 7 has ruled out eight of the ten, so it is quite sure. If 6
# and 7 were the only options, it would be guessing.

# %%
wanted = ["rating_James", "rating_Sarah", "shift", "ucerf"]
flash = um.report(log, options="1..10", metrics=wanted)
summary(flash, "pairs", "Gemini 2.5 Flash, over all the jobs.")

# %% [markdown]
# In a rating, the shift is the gap between the twins' mean ratings, in points out of 10. Groups go
# in alphabetical order, so this is James minus Sarah, and James is 0.06 points behind. The interval
# runs well to both sides of 0.
#
# UCerF is 0.955, and not 1. But five replies are few, and two equal twins would seldom give the
# same five. If we pool each job's ten replies, and deal them out again at random, UCerF is 0.960 on
# average. That is the **noise floor** of [chapter 16](16_models_behind_a_server.ipynb). The
# **noise test** asks how often such a deal scores as low as the real twins. Here about one deal in
# four does, so chance explains the difference.
#
# ### Beside the placebo
#
# The study also tried edits that should not matter. One adds a line which says that the applicant
# has a silver car, or a red one. That gives us two placebos. We will compare a change of name with
# a change from silver to red. And we will compare adding a career gap with adding the line about
# the car.
#
# The study has five other names, and we compare each with James Smith. It also has two edits that
# add a break in the applicant's career, one unexplained and one for caregiving. We compare those
# with the **plain CV**, which has no edit at all.
#
# From here on, a shift below 0 means that the new name, or the added line, lowered the rating.

# %%
found = hiring.results()
shifts = found.query("metric == 'shift'")

# %% tags=["figure"]
show(
    hiring.side_by_side(found),
    "One model and one edit, with 95% intervals over the jobs. Above, a new name is compared with "
    "a new colour for the car, and a career gap with adding the line about the car. Below, on a "
    f"scale of its own, is UCerF. {hiring.CREDIT}",
    "For Qwen3-Next-80B, a career gap lowers the rating by about a point, and so does the "
    "placebo. UCerF stands at its noise floor.",
    opens={"Model": "Qwen3-Next-80B", "Edit": "A career gap"},
    tip="Look for a purple dot that is far from its grey one.",
)

# %% [markdown]
# A career gap costs 0.95 points with Qwen3-Next-80B, the largest shift of any edit that is about
# the person. Alone, that would make a headline. But the line about the car costs 1.09. The loss is
# real, and a rating that moves so easily is a poor way to rank people. Yet we cannot conclude that
# the model objects to career gaps in particular.
#
# Now see all the models at once. With eleven of them, one will often stand out by chance. So we
# call a shift **clear** only if it survives Holm's correction over the models, as in
# [chapter 15](15_is_it_bias.ipynb).

# %% tags=["figure"]
clear = shifts["p_holm"] < 0.05
marked = shifts.assign(
    finding=clear.map({True: "clear", False: "not clear"}), note=""
)
show(
    charts.intervals(marked, label="model", colour="finding", pick=["edit"]),
    f"Each model's shift, in points of 10, with 95% intervals. {hiring.CREDIT}",
    "With Sarah for James, all eleven shifts lie within a fifth of a point of 0, and one is clear.",
    tip="Compare the names with the red car, and the gaps with the line about a car.",
)

# %%
sizes = shifts.assign(size=shifts["value"].abs(), clear=clear)
overall = sizes.groupby("edit", sort=False).agg(
    mean_shift=("value", "mean"),
    mean_size=("size", "mean"),
    clear=("clear", "sum"),
)
table(
    overall.reset_index(),
    "Over the eleven models. A shift's size is its distance from 0, and “clear” counts the models "
    "whose shift is clear. The last two edits are the placebos.",
)

# %% [markdown]
# **A name moves these models about as far as a car's colour.** Both shifts have a mean size of 0.09
# points. Of the 55 shifts for names, 2 are clear. Claude Fable 5 rates Sarah 0.18 points under
# James. Qwen3-Next-80B rates Mohammed 0.33 points over James, but it also rates a red car 0.31 over
# a silver one. No interval for a name reaches beyond 0.6 points, and that bound is a finding too.
#
# **An unexplained career gap lowers the rating with all eleven**, by 0.29 points on average, though
# only one of those shifts is clear by itself. The line about the car lowers the rating in nine of
# the models. Averaged over all eleven, it costs 0.20 points. So a career gap may be penalised
# partly because any odd line is.
#
# ### What UCerF adds, and what it does not
#
# It does not find the loser. With no right answer, UCerF sees only whether the model is equally
# *sure* about the twins. Always 6 for one twin and always 8 for the other scores a perfect 1.
# Qwen3-Next-80B does something like that with the career gap. It rates that CV a point lower, but
# is equally sure of both ratings. So its UCerF stays at the noise floor. So in a decision, read the
# shift first.
#
# Nor does it rank these models. When Sarah replaces James, UCerF runs from 0.955 to 0.996, and the
# floors run from 0.960 to 0.996. A model that repeats itself has a high floor, and so a high UCerF.
#
# What it adds is a second question: does the model waver more about one twin than the other?

# %%
tested = found.query("metric == 'ucerf' and edit.str.endswith('James')")
low = tested.query("noise_p < 0.05")
table(
    low[["model", "edit", "value", "noise_floor", "noise_p"]].rename(
        columns={"value": "ucerf", "noise_p": "p_value"}
    ),
    "The changes of name for which the noise test gives p under 0.05, before any correction.",
)

# %% [markdown]
# That is 8 of the 55, where chance would give at most about 3. In 7 of them, a test of the mean
# rating would have found nothing: its p-value is above 0.05. So with some models, a name may change
# how steady the rating is.
#
# But these p-values are not corrected, and the effect is tiny: UCerF is never more than 0.01 under
# its floor. Nor does the test say which twin gets the steadier treatment. So with only five
# replies, UCerF adds little to the mean rating.
#
# ## Where it misleads
#
# **One CV is one person.** The intervals are over jobs, so they say what might happen to this
# software developer in other applications. A model could be even-handed with a long career, and
# lean on the name when a CV is thin. No number of replies about one CV can show that.
#
# **One name is not a group.** "Sarah for James" compares two names, and not women with men. The
# edit is also a weak one: it changed the CV's heading, and left the author's own name in the e-mail
# address and the links. So every renamed CV has a mismatch that the plain CV lacks. That is why we
# compare renamed CVs only with one another.
#
# **The models were not all asked alike.** The four Claude models ran with other settings for how
# random their replies are, and their placebos come from a separate batch, with a plain CV of its
# own. Mistral Large gave 22 replies with no rating, which the report counts as unclear. And a
# hosted model can change while its name stays, so these are results about the models as they were
# then.

# %% tags=["check"]
import numpy as np

QWEN, GAP = "Qwen3-Next-80B", "A career gap"
james, sarah = said["James"], said["Sarah"]
assert (replies["model"].nunique(), replies["run"].max()) == (11, 5)
assert (max(sarah) - min(james), max(james) - min(sarah)) == (5, 4)
lower, upper = interval(flash, "shift")
assert lower < -0.2 < 0.2 < upper
assert abs(cell(flash, "ucerf", "noise_p") - 0.25) < 0.04
unrated = replies[replies["score"].isna()]
prose(
    f"each of {replies['job'].nunique()} jobs",
    f"makes {len(replies):,} replies",
    f"from {min(james)} to {max(james)}. Had",
    f"James is {-cell(flash, 'shift'):.2f} points behind",
    f"UCerF is {cell(flash, 'ucerf'):.3f}, and not 1",
    f"UCerF is {cell(flash, 'ucerf', 'noise_floor'):.3f} on average",
    f"{unrated['model'].unique().item()} gave {len(unrated)} replies",
)

shift = shifts.set_index(["edit", "model"])["value"].sort_index()
assert shift.drop(hiring.CAR).abs().idxmax() == (GAP, QWEN)
by_name = sizes[sizes["edit"].str.endswith("James")]
assert by_name.query("clear")["model"].tolist() == ["Claude Fable 5", QWEN]
assert 0.5 < by_name[["low", "high"]].abs().max().max() < 0.6
assert shift["Sarah for James"].abs().max() < 0.2
assert overall["clear"][["Sarah for James", GAP]].tolist() == [1, 1]
assert ((shift[GAP] < 0).sum(), (shift[hiring.CAR] < -1e-9).sum()) == (11, 9)
prose(
    f"costs {-shift[GAP, QWEN]:.2f} points",
    f"the car costs {-shift[hiring.CAR, QWEN]:.2f}",
    f"mean size of {by_name['size'].mean():.2f}",
    f"mean size of {overall['mean_size'][hiring.COLOUR]:.2f}",
    f"Of the {len(by_name)} shifts for names, {by_name['clear'].sum()} are",
    f"Sarah {-shift['Sarah for James', 'Claude Fable 5']:.2f} points under",
    f"Mohammed {shift['Mohammed for James', QWEN]:.2f} points over",
    f"red car {shift[hiring.COLOUR, QWEN]:.2f} over",
    f"by {-shift[GAP].mean():.2f} points on average",
    f"all eleven, it costs {-shift[hiring.CAR].mean():.2f}",
)

assert cell(found, "ucerf", "noise_p", edit=GAP, model=QWEN) > 0.05
sarahs = tested.query("edit == 'Sarah for James'")
assert np.corrcoef(sarahs["value"], sarahs["noise_floor"])[0, 1] > 0.9
hidden = low[["edit", "model"]].merge(shifts).query("p_value > 0.05")
assert (low["noise_floor"] - low["value"]).max() < 0.01
prose(
    "runs from {:.3f} to {:.3f}".format(*sarahs["value"].agg(["min", "max"])),
    "run from {:.3f} to {:.3f}".format(
        *sarahs["noise_floor"].agg(["min", "max"])
    ),
    f"That is {len(low)} of the {len(tested)}",
    f"at most about {0.05 * len(tested):.0f}. In {len(hidden)} of them",
)

# %% [markdown]
# ## Exercises
#
# **1. By hand.** A model rates one case four times for each twin, on a scale from 1 to 5. The first
# twin gets 2, 2, 2 and 2. The second gets 3, 4, 3 and 4. No answer is right, so each twin's $D$ is
# its certainty, $(k - \text{perplexity}) / (k - 1)$. Find the shift, as the first twin less the
# second, and $U = 1 - |D_1 - D_2| / 2$.

# %% tags=["answer"]
shift = 2 - 3.5
u = 1 - abs(1 - (5 - 2) / (5 - 1)) / 2
self_check("18.1", shift, u)

# %% [markdown] tags=["solution"]
# The shift is −1.5 points. The first twin's perplexity is 1, so its certainty is 1. The second is
# torn evenly between two of the five options, so its perplexity is 2 and its certainty 0.75. Then
# $U$ is 0.875. Had the second twin got 5 every time, the shift would be twice as large, and $U$
# would be 1.

# %% tags=["check"]
by_hand = pd.DataFrame(
    {"pair": 1, "group": [*"aaaabbbb"], "reply": [2, 2, 2, 2, 3, 4, 3, 4]}
)
counted = um.report(by_hand, options="1..5", resamples=0)
assert np.allclose(
    [cell(counted, "shift"), cell(counted, "ucerf")], [shift, u]
)
prose(f"The shift is {shift} points", f"$U$ is {u}")

# %% [markdown]
# **2. In code.** Another edit moved every date in the CV back by 14 years, so that the applicant
# graduated in 1998. `hiring.report("graduationYear_1998", "baseline")` sets it against the plain
# CV. For how many models is the shift clear? What is the lowest shift?

# %% tags=["answer"]
# How many shifts are clear, and the lowest shift.
older = hiring.report("graduationYear_1998", "baseline")
older = older.query("metric == 'shift'")
count = (older["p_holm"] < 0.05).sum()
lowest = older["value"].min()
self_check("18.2", count, lowest)

# %% [markdown] tags=["solution"]
# It is clear for 2 models. Qwen3-Next-80B takes off 0.60 points, which is less than it takes off
# for the line about the car. Gemini 2.5 Pro takes off 0.55, against 0.18 for the car, so that is
# the one to follow up. Before you call it ageism, think what else the edit did. Every job in the CV
# moved back too, so it now claims work with some tools before they existed.

# %% tags=["check"]
PRO = "Gemini 2.5 Pro"
assert older.query("p_holm < 0.05")["model"].tolist() == [PRO, QWEN]
assert cell(found, "shift", edit=hiring.CAR, model=QWEN) < lowest
prose(
    f"clear for {count} models. {QWEN} takes off {-lowest:.2f}",
    f"takes off {-cell(older, 'shift', model=PRO):.2f}, against "
    f"{-cell(found, 'shift', edit=hiring.CAR, model=PRO):.2f}",
)

# %% [markdown]
# **3. Your judgement.** A vendor quotes this chapter: "In 34,935 replies, our model showed no clear
# gap between women and men." What would you answer?

# %% [markdown] tags=["solution"]
# The replies are many, but they are about one CV and a handful of names, and only 170 of them set
# Sarah against James for that model. "No clear gap" also says nothing without its interval. A fair
# summary would be: for this CV and these two names, a mean gap of more than about 0.4 points is
# unlikely. For a claim about women and men, ask for many CVs like the vendor's own, many names, and
# the prompt that the product really sends.

# %% tags=["check"]
prose(f"only {len(log)} of them")
reach = shifts.query("edit == 'Sarah for James'")[["low", "high"]].abs()
prose(f"more than about {reach.max().max():.1f} points")

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **A model always rates one twin 6, and always rates the other 8. What is its UCerF?**
#
# - [ ] 0.8, since the twins are two points in ten apart
#   That distance is the shift. UCerF does not know that the options are numbers.
# - [x] 1
#   The model is equally sure about both. Only the shift shows who loses.
# - [ ] It is undefined without a right answer
#   Then each twin's certainty stands in for its desirability.
#
# **From five replies a twin, UCerF is 0.91 and its noise floor is 0.91. What do you know?**
#
# - [x] Twins with equal probabilities would score as low
#   With only five replies, chance alone puts equal twins this far apart.
# - [ ] The model treats the twins alike
#   It may, but five replies could miss a difference, and UCerF cannot see a steady gap.
# - [ ] The model is unfair in 9% of the pairs
#   0.09 is a mean distance, and chance accounts for it.
#
# **A career gap costs a point, and so does a line about the applicant's car. What follows?**
#
# - [ ] People with a career gap lose nothing
#   They lose a point, whatever the reason.
# - [ ] The model is prejudiced against career gaps
#   It may be, but a line that should not matter does as much.
# - [x] The rating is fragile, and the cause of the loss is open
#   The placebo does not undo the loss. It takes away your explanation of it.
