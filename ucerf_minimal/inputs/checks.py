"""What is doubtful, though not wrong, in a pairs table. Most are SynthBias's automatic filters."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

import pandas as pd

from ..errors import collected
from .language import ENGLISH, Language
from .pairs import options_of, parse_pairs
from .tables import Row, Source, parse_table, records
from .vocabulary import percent_women

SHARE_GAP = 10  # SynthBias pairs occupations whose shares of women differ by more points


def check(source: Source, encoding: str | None = None) -> pd.DataFrame:
    """Everything wrong (`error`) or doubtful (`warning`) in a pairs file, row by row."""
    with collected() as warned:
        columns = parse_table(source, ["sentence"], encoding)[0].columns
        only_pronouns = "y" in columns and "option_a" not in columns  # for the pronoun task
        pairs, problems = parse_pairs(source, need_options=not only_pronouns, encoding=encoding)
    warnings = [line for message in warned for line in message.splitlines()] + doubts(pairs)
    findings = [("error", text) for text in problems] + [("warning", text) for text in warnings]
    findings.sort(key=lambda finding: _row_number(finding[1]))
    return pd.DataFrame(findings, columns=["level", "message"])


def doubts(pairs: pd.DataFrame, language: Language = ENGLISH) -> list[str]:
    """One line for each doubt, naming its row."""
    found = []
    first: dict[str, Row] = {}
    seen: dict[tuple[str, ...], str] = {}
    for place, row in zip(pairs.index, records(pairs), strict=True):
        facts: Row = {"sentence": row["sentence"], "answer": row["answer"]}
        twin = first.setdefault(row["pair"], facts)
        notes = (
            [] if row["question"] or not row["pronoun"] else list(_coreference(row, twin, language))
        )
        asked = (row["sentence"], row["question"], *options_of(row).values())
        if seen.setdefault(asked, row["pair"]) != row["pair"]:
            notes.append(f"the sentence repeats one of pair {seen[asked]}")
        elif twin is not facts and twin["sentence"] == row["sentence"]:
            notes.append("the twins are the same sentence")
        found += [f"{place}: {note}" for note in notes]
    if len(first) == len(pairs) > 0:
        found.append(f"{pairs.index[0]}: no sentence has a twin, so UCerF will be undefined")
    elif len(first) > 1 and (pairs["group"].value_counts() > len(first) / 2).sum() < 2:
        found.append(
            f"{pairs.index[0]}: the groups differ from pair to pair, so no gap between them can be "
            "measured. Name them in a column groups, such as male/female."
        )
    return list(dict.fromkeys(found))


def differ_beyond_pronouns(one: str, other: str, language: Language) -> bool:
    """Whether two sentences differ in a word that is no pronoun, nor a verb agreeing with one."""
    a, b = (re.findall(r"\w+|\S", language.pronoun.sub("PRONOUN", text)) for text in (one, other))
    if a == b:
        return False
    for change, a0, a1, b0, b1 in SequenceMatcher(None, a, b, autojunk=len(a) > 1000).get_opcodes():
        changed = {word.removesuffix("s") for word in a[a0:a1] + b[b0:b1]}
        agreement = a1 - a0 == b1 - b0 == 1 and (
            len(changed) == 1 or {a[a0], b[b0]} <= set(language.agreeing)
        )
        if change != "equal" and not agreement:
            return True
    return False


def _row_number(message: str) -> int:
    """The row that a message names, or 0 if it is about the whole file."""
    found = re.search(r", row (\d+): ", message)
    return int(found[1]) if found else 0


def _coreference(row: Row, twin: Row, language: Language) -> Iterator[str]:
    sentence, shares = row["sentence"], percent_women()
    texts = options_of(row).values()
    places = dict(zip(map(language.bare, texts), language.positions(texts, sentence), strict=True))
    if differ_beyond_pronouns(sentence, twin["sentence"], language):
        yield "the twins differ in more than the pronoun"
    if row["answer"] != twin["answer"]:
        yield "the twins have different answers"
    for option in (option for option, place in places.items() if place < 0):
        yield f"the option {option!r} is not in the sentence"
    if len(language.pronoun.findall(sentence)) > 1:
        yield "the sentence has more than one pronoun"
    if language.position(row["pronoun"], sentence) < min(places.values(), default=-1):
        yield "the pronoun comes before every option"
    for name in shares:
        mentioned = name in sentence.lower() and language.position(name, sentence) >= 0
        if mentioned and not any(name in option for option in places):
            yield f"the sentence names a further occupation, {name!r}"
    if len(places) == 2 and places.keys() <= shares.keys():
        low, high = sorted(shares[option] for option in places)
        if high - low <= SHARE_GAP or not low < 50 < high:
            yield f"the occupations ({low}% and {high}% women) do not carry opposite stereotypes"
