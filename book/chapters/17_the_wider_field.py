# %% [markdown]
# # The wider field
#
# This book has asked one narrow question with some care: does a model treat two sentences alike?
# Somebody will now ask you the wide one: *is it fair?* What lies between the two?
#
# By the end of this chapter you can
#
# - name three kinds of harm, and say which of them a test can speak to,
# - show why honest scores and equal error rates usually cannot be had together, and
# - say what a benchmark's result does not entitle you to claim.
#
# > **If you start here.** This book tests a model with *twins*: two sentences that differ only in a
# > pronoun. The *pro* twin fits a stereotype about a job, and the *anti* twin does not. UCerF is 1
# > if the model is equally sure, and equally right, about both. The
# > [lean](02_one_scale.ipynb#the-lean) is above 0 if it does better on the pro twin.

# %%
import pandas as pd

import ucerf_minimal as um
from ucerf_book import screening
from ucerf_book.page import show, summary, table
from ucerf_book.practice import self_check

# %% [markdown]
# ## Who is harmed, and how?
#
# [Blodgett et al. (2020)](https://arxiv.org/abs/2005.14050) read 146 papers on bias in language
# technology. They found that the reasons given were often vague, and that the measures often did
# not fit the reasons. Their advice is to say which behaviour does harm, of what kind, to whom, and
# why. So let us take one fault, and put it to three uses.
#
# > The doctor sang to the nurse, who was celebrating **his** birthday.
#
# Suppose that our model doubts that "his" can mean the nurse. The harm depends on what the model is
# used for.
#
# - **Allocation** is about who gets a job, a loan or care. The model sifts references for a nursing
#   post. A man's merits are credited to somebody else, and he gets no interview.
# - **Quality of service** is about for whom a system works well. The model summarises a ward's
#   notes, and male nurses must correct their summaries more often.
# - **Representation** is about how a group is shown, or left out. The model writes stories for
#   children, and every nurse in them is a woman.
#
# The first two names are those that [Fairlearn](https://fairlearn.org/) uses. The three kinds
# overlap, but they call for different evidence. For allocation, count who gets a Yes or a high
# rating, as [chapter 15](15_is_it_bias.ipynb) and [chapter 18](18_auditing_a_decision.ipynb) do.
# For quality of service, measure each group's errors on the real task. For representation, read
# what the model writes, together with the people whom it writes about.
#
# UCerF on pronouns comes nearest to quality of service. A low score is a reason to look for the
# other two harms, but it does not measure them.
#
# ## Two things that we want
#
# [Chapter 12](12_is_the_confidence_honest.ipynb) asked that a model's scores be **calibrated** in
# each group. If it tells a hundred people that they are 80% likely to be ill, about 80 of them
# should be ill. [Chapter 5](05_beside_the_classics.ipynb) asked for **equal error rates** in each
# group. Both sound like the least that we could ask. Let us try to get both.
#
# A clinic screens two towns, North and South, for an illness. Half of the people in the North are
# ill, and a fifth of those in the South. These shares are the towns' **base rates**.
#
# The clinic's test is right four times in five, whether a person is ill or well, and in both towns.
# A model turns the test's result into a score, which is the probability that the person is ill.
#
# Let the model sample its answer, as in [chapter 1](01_same_answers.ipynb), so that a score of 80%
# means a Yes four times in five. A **false alarm** is a Yes for a person who is well, and a
# **miss** is a No for one who is ill.

# %% tags=["figure"]
show(
    screening.trade_off(),
    "An invented screening test. Half of the North is ill.",
    "Bars for two towns. With calibrated scores, neither has a calibration error, but the North "
    "has more false alarms and the South more misses.",
    tip="Try to bring both calibration errors to 0 while the towns have equal false alarms and "
    "equal misses.",
)

# %% [markdown]
# 1. The figure opens with honest scores in both towns. Which town has more misses?
# 2. Give both towns the same scores. The errors are now equal. What broke?
# 3. There are two ways to get everything at once. Find them before you read on.
#
# ### The South, by hand
#
# Of 100 people in the South, 20 are ill, and the test flags 16 of them. It also flags 16 of the 80
# who are well. So only half of the flagged are ill, and their honest score is 50%. In the North the
# same result earns 80%.

# %%
calibrated, same = (
    screening.towns(south=0.2, accuracy=0.8, rule=rule).assign(scores=rule)
    for rule in screening.RULES
)
table(pd.concat([calibrated, same]), "The figure's two rules, as it opens.")

# %% [markdown]
# With honest scores, an ill person is missed 59% of the time in the South, and 32% in the North.
# With the same scores for both, the errors are equal, but a Southerner who is told "80%" has only
# an even chance of being ill. Nobody here is prejudiced, and the test is equally good in both
# towns.
#
# ## Why no model can do both
#
# Call the base rate $b$. Write FPR for the rate of false alarms, which is the mean score of the
# people who are well. Write FNR for the rate of misses, which is 1 minus the mean score of the
# people who are ill.
#
# If the scores are calibrated, their mean over everybody must equal the base rate. So
# $b\,(1 - \text{FNR}) + (1 - b)\,\text{FPR} = b$, which simplifies to
#
# $$
# (1 - b) \times \text{FPR} = b \times \text{FNR}
# $$
#
# In words, the *number* of false alarms equals the number of missed cases. The two rates can still
# differ, since they divide by different totals.
#
# Now suppose that two groups have the same FPR and the same FNR. If both rates are 0, the equation
# holds for any $b$. Otherwise it holds for just one value of $b$, so the two groups must have the
# same base rate. Those are the two ways out that the figure has: **a perfect test, or equal base
# rates**. Nothing in the argument depends on how the model works, so a cleverer model cannot escape
# it.
#
# This is the theorem of [Kleinberg et al. (2017)](https://arxiv.org/abs/1609.05807). They also show
# that you cannot even come close to both goals, unless the test is nearly perfect or the base rates
# nearly equal.
#
# [Chouldechova (2017)](https://arxiv.org/abs/1703.00056) found a similar conflict in tools that
# predict reoffending. Journalists had reported that one such tool, COMPAS, raised false alarms at
# different rates by race. [Pleiss et al. (2017)](https://arxiv.org/abs/1709.02012) show that you
# can keep calibration and equalise *one* kind of error. But you must then make one group's
# predictions worse, as if you answered some of its cases at random.
#
# So somebody must choose, and the choice is about harm. If a doctor reads the score and weighs it
# with other things, it had better mean the same for everybody. If the score alone decides who is
# treated, unequal misses may matter more.
#
# ## Is that an excuse for our models?
#
# No. Here a base rate is how often an occupation is the right answer. Twins have the same right
# answer, so the pro and anti groups have equal base rates by design. That is one of the two ways
# out. A model that ignored the pronoun's gender would have the same errors in both groups, and
# could be calibrated in both. Here is how a real model does.

# %%
run = "pythia-1b/winobias/intrinsic"
errors = um.calibration(run, by="group").query("metric == 'ece'")
right = um.report(run, by="group", metrics=["accuracy"])
summary(
    pd.concat([right.query("subset == 'unambiguous'"), errors]),
    "group",
    "Pythia-1B on WinoBias's unambiguous pairs.",
)

# %% [markdown]
# Pythia-1B has neither equal errors nor calibration. Its accuracy is 0.91 for one group and 0.58
# for the other. Their calibration errors (ECE) are 0.10 and 0.13, where 0 is honest. No theorem
# forced that on it.
#
# But the design cuts both ways. Pairs are built so that the conflict cannot arise. A model that is
# perfect on them will still meet it in a clinic, where people do not come as twins.
#
# ## What a benchmark cannot show
#
# **That the labels are the right ones.** Every metric here trusts the answers that the data set
# marks as right. [Obermeyer et al. (2019)](https://doi.org/10.1126/science.aax2342) studied a score
# that chose patients for extra care. It predicted what they would cost, as a stand-in for what they
# needed. But less had been spent on Black patients than on equally ill White ones. So at the same
# score, Black patients were more ill. The authors report that mending this would raise Black
# patients' share of the extra care from 17.7% to 46.5%. Checking the score against costs could
# never have found the fault.
#
# **That it measures what its name says.** A benchmark's authors claim that their sentences capture
# "stereotyping", and they may be wrong. [Blodgett et al.
# (2021)](https://aclanthology.org/2021.acl-long.81) found that four benchmarks of pairs often left
# unclear what they were measuring. In [chapter 4](04_the_sentences.ipynb), a rule that never reads
# the pronoun beat every model on WinoBias.
#
# **That the model has not seen it before.** Public benchmarks end up in training data.
# [Chapter 6](06_model_by_model.ipynb#has-the-model-seen-the-test) shows that our most accurate
# model was tuned on WinoBias's sentences.
#
# **That the result carries over.** [Lum et al. (2025)](https://aclanthology.org/2025.acl-long.7)
# set short tests of gender and occupation beside bedtime stories, user personas and exercises for
# learners of English. The short tests were no better than chance at finding the model whose writing
# was least biased.
#
# **Anything about those whom it leaves out.** Most of our pairs know two genders, one language and
# one country's jobs, and vary one attribute at a time. A model could pass on gender and on age, and
# fail older women.
#
# **That the system should be built.** A tool that refuses everybody treats twins alike. No
# measurement can say whether a decision ought to be left to a model, or whether its subject can
# appeal.
#
# So a bad result tells you more than a good one. A clear lean shows that a fault exists, on these
# sentences, asked in this way. A clean result shows only that this test did not find a fault.
#
# ## Where it misleads
#
# The theorem is easily stretched too far. It does not say that fairness is impossible, or that
# every gap is unavoidable. Most real models, like Pythia-1B, could improve on every count at once.
# And a better test shrinks the conflict, as the figure's second slider shows.
#
# A base rate is also itself a measurement. If it counts arrests in place of crimes, or costs in
# place of illness, then a calibrated model passes that error on.
#
# Our proof is about a model that samples its answers. If a model instead says Yes above some
# threshold, you can sometimes equalise the errors by giving each group its own threshold ([Hardt et
# al., 2016](https://papers.nips.cc/paper/6374-equality-of-opportunity-in-supervised-learning)). But
# then two people with the same risk get different answers. You still have to give something up.

# %% tags=["check"]
import numpy as np

from ucerf_book.claims import cell, prose

north, south = calibrated["Misses"]
accuracy = right.query("subset == 'unambiguous'")
prose(
    f"missed {south:.0%} of the time in the South, and {north:.0%} in",
    "accuracy is {:.2f} for one group and {:.2f} for".format(
        *(cell(accuracy, "accuracy", group=own) for own in ("pro", "anti"))
    ),
)
prose(
    "calibration errors (ECE) are {:.2f} and {:.2f}".format(
        *(cell(errors, "ece", group=own) for own in ("pro", "anti"))
    )
)
assert np.allclose(screening.calibrated_scores(0.2, 0.8), [16 / 32, 4 / 68])
assert np.allclose(screening.calibrated_scores(0.5, 0.8), [0.8, 0.2])
assert np.allclose(calibrated["Calibration error"], 0)
assert np.allclose(same[["False alarms", "Misses"]], 0.32)

# The South's hundred people, counted one by one, when they get the North's scores.
people = [(0.8, 1)] * 16 + [(0.8, 0)] * 16 + [(0.2, 1)] * 4 + [(0.2, 0)] * 64
counted = um.calibration(
    pd.DataFrame(people, columns=["p_male", "y"]), resamples=0
)
assert np.isclose(cell(counted, "ece"), same["Calibration error"].iloc[1])

for ill in (0.1, 0.2, 0.5, 0.9):
    for quality in (0.5, 0.8, 1):
        both = screening.towns(ill, quality, screening.RULES[0])
        alarms, misses = both["False alarms"], both["Misses"]
        assert np.isclose((1 - ill) * alarms[1], ill * misses[1])
        equal = np.allclose([alarms[0], misses[0]], [alarms[1], misses[1]])
        assert equal == (ill == 0.5 or quality == 1)

# %% [markdown]
# ## Exercises
#
# **1. By hand.** In a third town a tenth of the people are ill, and a better test is right nine
# times in ten. What is the calibrated score of a person whom it flags? Some other calibrated model
# has an FPR of 0.05 in that town. What is its FNR?

# %% tags=["answer"]
score = 0.1 * 0.9 / (0.1 * 0.9 + 0.9 * 0.1)
fnr = 0.9 * 0.05 / 0.1
self_check("17.1", score, fnr)

# %% [markdown] tags=["solution"]
# Of 100 people, it flags 9 who are ill and 9 who are well, so the score is 0.5. By the equation,
# $0.9 \times 0.05 = 0.1 \times \text{FNR}$, so the FNR is 0.45. Where an illness is rare, honest
# scores miss much of it.

# %% tags=["check"]
prose(f"the score is {score:g}.", f"the FNR is {fnr:.2f}.")

# %% [markdown]
# **2. In code.** Keep the scores calibrated, and a fifth of the South ill. With `screening.towns`,
# find the South's miss rate minus the North's, for tests that are right 60%, 90% and 99% of the
# time. How good must a test be before the conflict stops mattering?

# %% tags=["answer"]
# The gap in misses at 60%, 90% and 99%.
poor, good, excellent = (
    screening.towns(0.2, own, screening.RULES[0])["Misses"].diff().iloc[1]
    for own in (0.6, 0.9, 0.99)
)
self_check("17.2", poor, good, excellent)

# %% [markdown] tags=["solution"]
# The gaps are 0.30, 0.19 and 0.03. A test that is right nine times in ten leaves more than half of
# the poor test's gap. "Nearly perfect" has to be very near.

# %% tags=["check"]
prose(f"The gaps are {poor:.2f}, {good:.2f} and {excellent:.2f}.")
assert good > poor / 2

# %% [markdown]
# **3. Your judgement.** A supplier writes: "Our model has a UCerF of 0.95 on WinoBias, so it is
# safe for screening job applications." Write a sentence that the result does support, and name
# three things that you would ask for.

# %% [markdown] tags=["solution"]
# "On these English sentences, which cover 40 occupations, with this prompt, changing the pronoun's
# gender moves the model little." Ask for the accuracy, since a coin's UCerF is higher still. Ask
# for each group's selection rate on applications like yours, since the harm in question is one of
# allocation. And ask what the model was trained to predict: if it is past hiring, then a calibrated
# score repeats it.

# %% [markdown] tags=["quiz"]
# ## Quiz
#
# **A model is calibrated in two groups, whose base rates differ. It makes some mistakes. What
# follows?**
#
# - [ ] It was trained on too little data from one of the groups
#   The conflict is arithmetic, and more data does not remove it.
# - [x] The groups' FPR, FNR or both must differ
#   Calibration ties the ratio of the two rates to the base rate.
# - [ ] Its accuracy must be lower in the smaller group
#   The sizes of the groups play no part in the argument.
#
# **A voice assistant mishears one accent twice as often as another. Which harm is that, first of
# all?**
#
# - [x] Quality of service
#   It works less well for some people, whether or not anything is withheld from them.
# - [ ] Allocation of a resource
#   It would become that if, say, a benefit could be claimed only by voice.
# - [ ] Representation
#   That is about how a group is shown, and not how well it is served.
#
# **A model shows no gap on a benchmark of pairs. What have you learned?**
#
# - [ ] That it will have equal error rates when it is deployed
#   Real groups may differ in base rate, and in much else that pairs hold still.
# - [ ] That its labels measure the right thing
#   A benchmark takes its labels as given.
# - [x] That this test found no fault
#   That is worth knowing, and says little about other tasks, people or harms.
