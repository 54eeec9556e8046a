"""The words for each kind of `Note`."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from ..schema import Note

WORDS: dict[str, str | Callable[..., str]] = {
    "worded": "{text}",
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
    "no_number": "it comes to no finite number on these sentences",
    # How to read a value
    "left_out": "it compares {groups} and leaves out {sentences:,} other sentences",
    "lone_sentences": "it rests on {pairs:,} pairs, without {sentences:,} lone sentences",
    "unshared_classes": lambda classes: (
        f"it leaves out {_some(classes)}, which some group never has as its right answer"
    ),
    "partly_offered": "it leaves out {sentences:,} sentences that do not offer “{option}”",
    "larger_of_two": lambda options: (
        f"no positive outcome is named, so this is the larger of the gaps for “{options[0]}” and "
        f"for “{options[1]}”. Name one with --positive"
    ),
    "rate_of": "with “{option}” as the positive outcome",
    "pro_and_anti": "pro and anti may each hold both genders, whose gaps then cancel here",
    "more_women": "the gap in choosing the occupation with more women",
    "answers_differ": "no stereotype is known: how often the twins' answers differ",
    "from_rescaled": "from ucerf_rescaled, with (perplexity − 1)/(k − 1) as performance",
    "no_interval": "it rests on too few sentences for an interval",
    "few_clusters": "a rough interval, from only {clusters} pairs or templates",
    "too_few_pairs": "too few pairs to conclude: about {needed:,} would pin it down to ±{margin}",
    "sample": lambda pairs, of, kept: (
        f"seeded sample: {pairs:,} of {of:,} pairs" + (f", cut to {kept:,}" if kept < pairs else "")
    ),
    "fit": lambda fit, halves: (
        f"{fit}, fitted on held-out halves: "
        + " and ".join(", ".join(f"{k} = {v:.3g}" for k, v in half.items()) for half in halves)
    ),
    # Warnings
    "quantised": "the weights were quantised ({bits}), so these are not the original model's "
    "results",
    "low_mass": "the options hold almost no probability (median {mass:.2g}), so the model expects "
    "other text there. Treat these results with care, or change how it is asked.",
    "uneven_variants": "its variants cover different pairs, yet each counts equally in the average",
    "unlike_options": "the twins of pair {pair} have different options",
    "odd_groups": "pair {pair} has the groups {groups}; most have {usual}",
    "not_compared": lambda runs, pair: (
        f"{' and '.join(runs)} are not compared: both have a pair {pair}, but not with the same "
        "sentences, question, groups, options, answer and cluster"
    ),
    "opposite_answers": lambda share, rates: (
        f"the twins get opposite answers in {share:.0%} of the pairs that have no right answer. "
        "UCerF cannot see that, so read statistical parity."
        + "".join(
            f" “{option}” is chosen for {_some([f'{g} in {r:.0%}' for g, r in own.items()])}."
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


def worded(results: pd.DataFrame) -> pd.DataFrame:
    """A table of results as users get it: with words in place of its notes."""
    words = {column: results[column].map(word) for column in ("sample", "fit") if column in results}
    if "notes" in results:
        words["notes"] = results["notes"].map(lambda notes: "; ".join(map(word, notes)))
    return results.assign(**words).rename(columns={"notes": "note"})


def each_note(results: pd.DataFrame) -> Iterator[tuple[Note, bool, pd.DataFrame]]:
    """Each note once, whether it explains undefined values, and the rows that have it.

    Where several runs or slices need more pairs for a metric, the largest need stands for all.
    """
    rows = results.explode("notes", ignore_index=True).dropna(subset="notes")
    about = [
        f"needs of {metric}" if note.kind == "too_few_pairs" else word(note)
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


def _some(names: Any, most: int = 6) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
