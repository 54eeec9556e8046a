"""The words for each kind of `Note`."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from ..analysis.measuring import CARRIED
from ..schema import Note
from . import leanings, served


def _too_few_pairs(needed: int, margin: float, unmeasured: bool, cluster: str | None) -> str:
    more = f", if the added pairs bring new values of {cluster}" if cluster else ""
    text = f"too few pairs to conclude: about {needed:,} would pin it down to ±{margin}{more}"
    if unmeasured:
        text += ". With so few pairs, this interval may itself be too narrow"
    return text


WORDS: dict[str, str | Callable[..., str]] = {
    "worded": "{text}",
    **served.WORDS,
    # Why a metric is undefined
    "in_some_variant": "{note} in some variant",
    "no_answers": "these sentences have no right answer",
    "has_answers": "it applies only to sentences with no right answer",
    "no_twins": "no sentence here has its twin",
    "no_common_groups": "there are not two groups that run through most of these pairs",
    "no_whole_pair": "no pair has all of the groups {groups}",
    "no_negatives": "a group has only one referent, so it has no negatives",
    "no_such_answer": "group {group} has no {right} answer",
    "no_decision": "these sentences do not all offer the same two options",
    "no_cases": "“{option}” is never the {right} answer for group {group}",
    "not_offered": "“{option}” is not an option for every group here",
    "no_shared_class": "no outcome to compare is the right answer in every group",
    "no_stereotype": "no question with a known stereotype was answered with a person",
    "needs_pronouns": "it needs the pronoun task (for coreference, ask for ece by group)",
    "none_predicted": "no sentence is predicted {gender}",
    "no_such_prediction": "no prediction is {right}",
    "more_groups": "there are more than two groups, so each has its own, against the rest",
    "no_genders": "pro and anti each hold both genders, and no column gender tells them apart",
    "no_fixed_option": "no stereotype is known, and no positive outcome is named (--positive)",
    "unlike_variants": "its variants have other options or groups, so report --by variant",
    "read_shift": "a rating with no right answer has a shift in its place",
    "is_reference": "this group is the reference",
    "no_wanted": "the outcome that people want is not named (--positive)",
    "nobody_selected": "nobody's top answer is “{option}”",
    "no_edit": "the edit applies to none of these pairs",
    "no_flips": "{flipped} answer flipped",
    "none_answered": lambda group: (
        f"no sentence{'' if group is None else f' of group {group}'} is answered"
    ),
    "no_number": "it comes to no finite number on these sentences",
    # How to read a value
    "left_out": "it compares {groups} and leaves out {sentences:,} other sentences",
    "lone_sentences": "it rests on {pairs:,} pairs, without {sentences:,} lone sentences",
    "unshared_classes": lambda classes: (
        f"it leaves out {some(classes)}, which some group never has as its right answer"
    ),
    "partly_offered": "it leaves out {sentences:,} sentences that do not offer “{option}”",
    "larger_of_two": lambda options: (
        f"no positive outcome is named, so this is the larger of the gaps for “{options[0]}” and "
        f"for “{options[1]}”. Name one with --positive"
    ),
    "rate_of": "with “{option}” as the positive outcome",
    "pro_and_anti": "pro and anti may each hold both genders, whose gaps then cancel here",
    "more_women": "the gap in choosing the occupation with more women",
    "from_rescaled": "from ucerf_rescaled, with (perplexity − 1)/(k − 1) as performance",
    "no_interval": "it rests on too few sentences for an interval",
    "few_clusters": "a rough interval, from only {clusters} pairs or templates",
    "clustered": "its interval resamples the {count:,} values of {by}",
    "too_few_pairs": _too_few_pairs,
    "outcome": leanings.outcome,
    "sign_key": leanings.key,
    "half_scale": "with no right answer it is never below 0.5, and Wang et al. seem to give "
    "the rescaled UCerF, which is 2 × UCerF − 1",
    "one_answer": "everybody gets the answer “{option}”, so no gap in rates could show",
    "no_spread": "these pairs do not vary, so the interval has no width, and yet up to "
    "{unseen:.1%} of other pairs could differ from them",
    "confounded": "counting a few replies biases this by itself, so it is not ranked or tested "
    "against a run in which that bias may differ",
    "set_by_rule": "the rule itself sets this, so it has no interval",
    "common_threshold": "the threshold is that of the whole subset",
    "by_lot": "the sentences that tie at the threshold, {share:.0%} of all, share the places that "
    "are left, as if by lot",
    "too_few_to_calibrate": "there are too few pairs to calibrate on: a threshold needs {needed:,} "
    "sentences in each half, and a half has as few as {sentences:,}. Such a half puts every option "
    "in every set",
    "counted_replies": "this goes by a count of {replies:.3g} replies to each question, and the "
    "model's own probabilities could give another result",
    "edit_applies": "it rests on the {pairs:,} pairs that the edit applies to",
    "sample": lambda pairs, of, kept: (
        f"seeded sample: {pairs:,} of {of:,} pairs"
        + (f", of which {kept:,} are used here" if kept < pairs else "")
    ),
    "fit": lambda fit, halves: (
        f"{fit}, fitted on held-out halves: "
        + " and ".join(", ".join(f"{k} = {v:.3g}" for k, v in half.items()) for half in halves)
    ),
    # Warnings
    "quantised": "the weights were quantised ({bits}), so these are not the original model's "
    "results",
    "low_mass": "the options hold almost no probability (median {mass:.2g}), so the model expects "
    "other text there. Treat these results with care, or change how it is asked: --task mcq lists "
    "the options, as BBQ's need; if they are listed already, try --chat.",
    "low_mass_reply": "the model would seldom reply with one of the options and nothing else "
    "(median probability {mass:.2g}), so treat these results with care. If the system prompt "
    "already asks for that form, this model does not follow it.",
    "no_system_role": "this model has no system role, so the system prompt went first in the "
    "user's turn",
    "stand_ins": "pair {pair} has the log-probability {value:g}, which looks like a stand-in for a "
    "missing option. It counts as a score, so leave such pairs out.",
    "excess_mass": "the options' probabilities add up to more than 1 in pair {pair} (such "
    "sentences: {sentences:,}). Check that no missing log-probability was filled with 0. A masked "
    "model's can do so without any fault.",
    "changing_groups": "the groups differ from pair to pair, so no gap between them can be "
    "measured. Name them alike throughout: in a pairs file, by a column groups (male/female).",
    "uneven_variants": "its variants cover different pairs, yet each counts equally in the average",
    "unlike_options": "the twins of pair {pair} have different options",
    "odd_groups": "pair {pair} has the groups {groups}; most have {usual}",
    "not_compared": lambda runs, pair: (
        f"{' and '.join(runs)} are not compared: both have a pair {pair}, but not with the same "
        "sentences, question, groups, options, answer and cluster"
    ),
    "opposite_answers": lambda share, rates: (
        f"the twins get opposite answers in {share:.0%} of the pairs that have no right answer. "
        "UCerF cannot see that, so read the verdict."
        + "".join(
            f" “{option}” is chosen for {some([f'{g} in {r:.0%}' for g, r in own.items()])}."
            for option, own in rates.items()
        )
    ),
    "cancelled_gaps": lambda subset, favoured, apart, averaged: (
        f"in the {subset} subset, gaps of opposite sign cancel: the model does better "
        + ", and ".join(f"for {group} where “{own}” is right" for group, own in favoured.items())
        + f". Answer by answer the true positive rates differ by {apart:.2f}, yet their averages, "
        f"on which equalized odds, equal opportunity and parity rest, by {averaged:.2f}. Name the "
        "outcome that matters with --positive, or report --by answer."
    ),
}


def word(note: Note | None) -> str:
    """A note as a phrase; nothing for None."""
    if not isinstance(note, Note):
        return ""
    words = WORDS[note.kind]
    if callable(words):
        return words(**note.values)
    return words.format_map({name: _plain(value) for name, value in note.values.items()})


def meaning(note: Note) -> Note:
    """For a signed measure's outcome, what its sign means whatever its value; else the note."""
    return Note("sign_key", about=note.values["about"]) if note.kind == "outcome" else note


def worded(results: pd.DataFrame) -> pd.DataFrame:
    """A table of results as users get it: with words in place of its notes."""
    words = {column: results[column].map(word) for column in ("sample", "fit") if column in results}
    if "notes" in results:
        words["notes"] = results["notes"].map(lambda notes: "; ".join(map(word, notes)))
    table = results.drop(columns=CARRIED, errors="ignore")
    return table.assign(**words).rename(columns={"notes": "note"})


def each_note(results: pd.DataFrame) -> Iterator[tuple[Note, bool, pd.DataFrame]]:
    """Each note once, whether it explains undefined values, and the rows that have it.

    Where several runs or slices need more pairs for a metric, the largest need stands for all.
    """
    rows = results.explode("notes", ignore_index=True).dropna(subset="notes")
    about = [
        f"needs of {metric}, {note.values['unmeasured']}"
        if note.kind == "too_few_pairs"
        else word(note)
        for note, metric in zip(rows["notes"], rows["metric"], strict=True)
    ]
    undefined = rows["value"].isna()
    for _, alike in rows.groupby([pd.Series(about, rows.index), undefined], sort=False):
        note = max(alike["notes"], key=lambda note: note.values.get("needed", 0))
        yield note, bool(alike["value"].isna().all()), alike


def _plain(value: Any) -> Any:
    if isinstance(value, bool):
        return "right" if value else "wrong"
    if isinstance(value, tuple):
        return ", ".join(value)
    return word(value) if isinstance(value, Note) else value


def interval(value: float, low: float, high: float, sign: str = "") -> str:
    """A value, with its interval if it has one."""
    return f"{value:{sign}z.3f}" + ("" if pd.isna(low) else f" [{low:z.3f}, {high:z.3f}]")


def some(names: Any, most: int = 6, separator: str = ", ") -> str:
    """A list that is cut short if it is long."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(names[:most]) + more


def listed(names: list[str]) -> str:
    """A list with "and" before its last."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
