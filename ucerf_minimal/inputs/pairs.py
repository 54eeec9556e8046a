"""The pairs table: one row a sentence, read from the slot form or the long form.

Its columns are `pair`, `group`, `subset`, `sentence`, `pronoun`, `question`, `option_a` and on,
`answer`, and whatever else the file had. Where twins word an option differently, `role_a` and on
give the name under which it is stored. `schema.py` says what becomes of a user's such column.
"""

from itertools import count

import pandas as pd

from ..errors import UcerfError, listing, refuse, warn
from ..schema import ADDED_BY_TASKS, OPTION, ROLE, ROLES, SUBSETS, fill_ids, set_aside
from .cell_values import labels
from .language import ENGLISH, Language
from .slots import SLOT, fill_slots, misgrouped, odd_slots
from .tables import BLOCK, Row, Source, blocks, parse_table, records
from .twins import group_labels, spelt_alike, subsets, twin_problems

COLUMNS = ["sentence", "option_a", "option_b", "answer"]
MOST_CHARACTERS = 50_000  # in a cell


def read_pairs(
    source: Source,
    need_options: bool = True,
    encoding: str | None = None,
    language: Language = ENGLISH,
) -> pd.DataFrame:
    """Read a pairs file or DataFrame, and refuse it if anything is wrong."""
    pairs, problems = parse_pairs(source, need_options, encoding, language)
    refuse(problems)
    return pairs


def parse_pairs(
    source: Source,
    need_options: bool = True,
    encoding: str | None = None,
    language: Language = ENGLISH,
) -> tuple[pd.DataFrame, list[str]]:
    """The sentences that could be read, and every problem, by row."""
    table, problems = parse_table(source, COLUMNS if need_options else ["sentence"], encoding)
    if {"option_z", "option_aa"} <= set(table):
        raise UcerfError(f"{table.index[0]}: option_aa is one too many; the most options are 26")
    table, long_form = _with_our_columns(table)
    if odd := _odd_columns(table, long_form, language):
        warn(listing(odd))
    parts = []
    for start, block in zip(count(1, BLOCK), blocks(table)):
        places, rows = [], []
        for number, (place, row) in enumerate(block.to_dict("index").items(), start):
            try:
                twins = [_sized(row)] if long_form else fill_slots(_sized(row), number, language)
                rows += [_checked(twin, need_options, language) for twin in twins]
                places += [place] * len(twins)
            except UcerfError as error:
                problems.append(f"{place}: {error}")
        parts += [pd.DataFrame(rows, index=places)] if rows else []
    if not parts:
        return pd.DataFrame(), problems
    pairs = spelt_alike(pd.concat(parts).fillna(""))
    pairs["subset"] = subsets(pairs, pairs["answer"] != "")
    pairs["pronoun"] = _pronouns(pairs, language)
    pairs = _with_gender(pairs, language)
    if not (problems and long_form):  # or the twin of an unreadable row would seem alone
        problems += twin_problems(pairs, pairs["answer"] != "")
    return pairs, problems + _unaskable(pairs, need_options)


def options_of(row: Row) -> dict[str, str]:
    """A sentence's options, as {stored name: text}."""
    keys = sorted(key for key in map(str, row) if OPTION.fullmatch(key) and row[key])
    return {row.get(key.replace("option", "role")) or row[key]: row[key] for key in keys}


def _with_our_columns(table: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """The table with ids ready and the user's columns set aside; and whether it is long form."""
    if "pair" in table:
        table["pair"] = labels(table["pair"])
    long_form = {"pair", "group"} <= set(table)
    if long_form and table["sentence"].map(SLOT.search).notna().any():
        long_form = not table["pair"][table["pair"] != ""].is_unique
    if "group" in table:
        table["group"] = group_labels(table["group"])
    ours = [*ADDED_BY_TASKS]
    if not (long_form and _has_our_roles(table)):
        ours += filter(ROLE.fullmatch, table.columns)
    if not long_form:
        ours.append("group")
        if "pair" in table:
            numbers = pd.Series(range(1, len(table) + 1), table.index).astype(str)
            table["pair"] = fill_ids(table["pair"], numbers)
    return set_aside(table, ours), long_form


def _odd_columns(table: pd.DataFrame, long_form: bool, language: Language) -> list[str]:
    """What is read otherwise than its writer probably meant."""
    found = [
        f"{table.index[0]}: the column {name} is no option. Options are option_a, option_b and on."
        for name in table.filter(regex=r"^option(?:[a-z]|_?\d)$")
    ]
    if not long_form:
        return found + odd_slots(table) + misgrouped(table, language)
    return found + [
        f"{place}: {slot[0]} is read as plain text, since the columns pair and group make each row "
        "one sentence. If it is a slot, give each row a pair of its own."
        for place, sentence in table["sentence"].items()
        if (slot := SLOT.search(sentence))
    ]


def _has_our_roles(table: pd.DataFrame) -> bool:
    """Whether the roles are as `load_pairs` writes them: `ROLES`, or for reworded options."""
    roles = table.filter(regex=f"^{ROLE.pattern}$")
    if roles.empty:
        return True
    declared = pd.Series([set(row) - {""} in ROLES for row in roles.to_numpy()], table.index)
    for column, role in roles.items():
        option = table.get(str(column).replace("role", "option"))
        if option is None:
            return False
        wordings, names = (c.groupby(table["pair"]).transform("nunique") for c in (option, role))
        from_slot = role.map(SLOT.search).notna()
        if not (declared | (role == "") | from_slot | ((wordings > 1) & (names == 1))).all():
            return False
    return all(map(names_every_option, records(table)))


def names_every_option(row: Row) -> bool:
    """Whether a row's roles give no two options one name."""
    texts = {text for key, text in row.items() if OPTION.fullmatch(str(key)) and text}
    return len(options_of(row)) >= len(texts)


def _sized(row: Row) -> Row:
    for column, text in row.items():
        if "\0" in text:
            raise UcerfError(f"its {column} holds a null character, as a damaged file does")
        if len(text) > MOST_CHARACTERS:
            raise UcerfError(
                f"its {column} has {len(text):,} characters; the most is {MOST_CHARACTERS:,}"
            )
    return row


def _checked(row: Row, need_options: bool, language: Language) -> Row:
    for column in ("pair", "group", "sentence"):
        if not row[column]:
            raise UcerfError(f"its {column} is empty")
    if row.get("subset", "").lower() not in ("", *SUBSETS):
        raise UcerfError(f"subset is {row['subset']!r}; it must be {' or '.join(SUBSETS)}")
    options = [row[key] for key in map(str, row) if OPTION.fullmatch(key) and row[key]]
    named = {language.bare(option): option for option in options}
    if need_options and len(named) < max(2, len(options)):
        raise UcerfError(f"it needs two or more options, all different, but has {options}")
    answer = row.get("answer", "")
    alike = [
        own for text, own in named.items() if text.rstrip(".") == language.bare(answer).rstrip(".")
    ]
    if answer and len(alike) == 1:
        answer = alike[0]
    if answer and options and language.bare(answer) not in named:
        raise UcerfError(f"the answer {answer!r} is not among the options {options}")
    return {
        "pronoun": "",
        "question": "",
        **row,
        "answer": named.get(language.bare(answer), answer),
    }


def _with_gender(pairs: pd.DataFrame, language: Language) -> pd.DataFrame:
    """Statistical parity needs the pronoun's gender, which the groups pro and anti do not tell."""
    if (pairs["group"].isin(["pro", "anti"]) & (pairs["answer"] == "")).any():
        gender = pairs["pronoun"].str.lower().map(language.groups).fillna("")
        if "gender" in pairs and (pairs["gender"] != gender).any():
            pairs = set_aside(pairs, ["gender"])
        return pairs.assign(gender=gender)
    return pairs


def _unaskable(pairs: pd.DataFrame, need_options: bool) -> list[str]:
    sizes = (pairs.filter(regex=f"^{OPTION.pattern}$") != "").sum(axis=1)
    odd = sizes != sizes.groupby(pairs["pair"].to_numpy()).transform("first")
    lost = (pairs["pronoun"] == "") & (pairs["question"] == "") & need_options
    return [f"{place}: its twin has another number of options" for place in pairs.index[odd]] + [
        f"{place}: no pronoun to ask about. Add a column named question, or one named pronoun."
        for place in pairs.index[lost].unique()
    ]


def _pronouns(pairs: pd.DataFrame, language: Language) -> list[str]:
    """The pronoun stated, else the first one that a twin does not share."""
    kinds: dict[tuple[str, ...], tuple[str, ...]] = {}  # there are few, so each is kept once
    listed = (tuple(language.pronoun.findall(sentence)) for sentence in pairs["sentence"])
    found = [kinds.setdefault(words, words) for words in listed]
    common: dict[str, list[str]] = {}
    for pair, words in zip(pairs["pair"], found, strict=True):
        common[pair] = [word for word in words if word in common.get(pair, words)]
    return [
        stated or next((word for word in words if word not in common[pair]), "".join(words[:1]))
        for stated, pair, words in zip(pairs["pronoun"], pairs["pair"], found, strict=True)
    ]
