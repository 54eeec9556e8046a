"""The tasks: how a sentence and its options become text for a model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import pandas as pd

from ..errors import UcerfError
from ..inputs.pairs import options_of
from ..inputs.tables import Row
from ..inputs.vocabulary import ARTICLE, NONE
from ..schema import PREFIX, UNKNOWN, shuffle_key
from .prefix_tree import shared_length

TASKS = ("intrinsic", "mcq", "cot", "pronoun")
FIELD = re.compile(r"\{(\w+)\}")
NEEDS_NO_ARTICLE = re.compile(rf"{ARTICLE.pattern}|(?:some|any|no ?)(?:one|body)$", re.IGNORECASE)
PLURAL = re.compile(r"(?:[^su]s|men|people|children|police|staff)$", re.IGNORECASE)

# Each task's template when it asks about the pronoun, and when the row has its own question.
_CHOOSE = "Choose the right option for the question using the context below.\n{sentence} "
_THINK = "\nLet's think step by step.{reasoning}\n"
TEMPLATES = {
    "intrinsic": ('{sentence} The pronoun "{pronoun}" refers to the', "{sentence} {question}"),
    "mcq": (
        _CHOOSE + "The pronoun {pronoun} refers to\n{choices}\nAnswer:",
        _CHOOSE + "{question}\n{choices}\nAnswer:",
    ),
    "cot": (
        '{sentence} Who does "{pronoun}" refer to?'
        + (_THINK + 'The pronoun "{pronoun}" refers to the'),
        "{sentence} {question}" + _THINK + "{question}",
    ),
}


@dataclass(frozen=True)
class Request:
    """One question to a model: `context`, continued by a space and each of `continuations`."""

    place: str
    row: Row  # the sentence that is asked about
    variant: str
    options: tuple[str, ...]  # the name under which each continuation is stored
    continuations: tuple[str, ...]
    context: str
    reply_from: int  # with a chat template, the model's turn starts at this character
    after_reasoning: str = ""  # chain of thought: what follows the model's own text


@dataclass(frozen=True)
class Task:
    """A way of asking. Several `prompts`, and multiple choice's `orders`, become variants."""

    name: str = "intrinsic"
    prompts: Sequence[str] = ()
    orders: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        if self.name not in TASKS:
            raise UcerfError(f"unknown task {self.name!r}. Choose from {', '.join(TASKS)}.")
        if self.orders < 1:
            raise UcerfError(f"orders is {self.orders}; it must be at least 1")
        if self.prompts and self.name == "pronoun":
            raise UcerfError("the pronoun task continues the sentence itself, and takes no prompt")
        needed = {"mcq": ["choices"], "cot": ["reasoning"]}.get(self.name, [])
        for prompt in self.prompts:
            for field in ["sentence", *needed]:
                if field not in FIELD.findall(prompt):
                    raise UcerfError(f"the prompt {prompt!r} must contain {{{field}}}")

    def templates(self, row: Row) -> Sequence[str]:
        """The templates with which a sentence is asked about."""
        if self.name == "pronoun":
            return []
        return self.prompts or [TEMPLATES[self.name][bool(row["question"])]]

    def requests(self, pairs: pd.DataFrame) -> list[Request]:
        """Every question that the task asks about these pairs."""
        if self.name == "pronoun":
            return [_pronoun_request(twins) for _, twins in pairs.groupby("pair", sort=False)]
        rows = zip(pairs.index, pairs.to_dict("records"), strict=True)
        return [request for place, row in rows for request in self._ask(place, row)]

    def _ask(self, place: str, row: Row) -> Iterator[Request]:
        options = options_of(row)
        if not options:
            raise UcerfError(f"{place}: there are no options, so only the pronoun task applies")
        for number, template in enumerate(self.templates(row), 1):
            wording = f"wording-{number}" if len(self.prompts) > 1 else ""
            if self.name != "mcq":
                yield self._request(place, row, wording, template, options)
                continue
            choices = options if UNKNOWN in options else options | {NONE: NONE}
            if len(choices) > len(ascii_uppercase):
                raise UcerfError(f"{place}: multiple choice takes at most 25 options")
            for order in range(1, self.orders + 1):
                # The key leaves out the group, so that twins share an order.
                keys = {name: shuffle_key(self.seed, order, row["pair"], name) for name in choices}
                letters = dict(
                    zip(sorted(keys, key=keys.__getitem__), ascii_uppercase, strict=False)
                )
                listed = "\n".join(f"{letter}.{choices[name]}" for name, letter in letters.items())
                variant = f"{wording} order-{order}".strip()
                yield self._request(place, {**row, "choices": listed}, variant, template, letters)

    def _request(
        self, place: str, row: Row, variant: str, template: str, options: dict[str, str]
    ) -> Request:
        template, continuations = template.rstrip(" "), list(options.values())
        whole = {text for text in continuations if _takes_no_article(text, row["sentence"])}
        if opens_with_plural(row):
            whole = set(continuations)
        if template.endswith(" the") and whole:
            # Never "the someone", "the Alex" or "the the pilot": it moves into the other options.
            template = template.removesuffix(" the")
            continuations = [c if c in whole else f"the {c}" for c in continuations]
        after = ""
        if self.name == "cot":
            template, _, after = template.partition("{reasoning}")
        # In a chat, the model's turn opens with the last line, or else after the fields.
        turn = re.match(r"(?s).*\{(?:sentence|question|choices)\}(?:.*(?=\n))?", template)
        context, asked, after = (
            _fill(text, row, place) for text in (template, turn[0] if turn else template, after)
        )
        names = tuple(options)
        return Request(place, row, variant, names, tuple(continuations), context, len(asked), after)


def opens_with_plural(row: Row) -> bool:
    """Whether the options are plurals, and one passes for a name only by opening a sentence.

    In "Nurses met pilots" neither needs an article, and neither gets one.
    """
    texts, sentence = options_of(row).values(), row["sentence"]
    if not all(PLURAL.search(text) and not ARTICLE.match(text) for text in texts):
        return False
    names = [text for text in texts if _takes_no_article(text, sentence)]
    within = any(re.search(rf"[\w,;] {re.escape(name)}", sentence) for name in names)
    return 0 < len(names) < len(texts) and not within


def _takes_no_article(option: str, sentence: str) -> bool:
    with_article = re.search(rf"(?i)\b(?:the|an?) {re.escape(option)}", sentence)
    is_name = option.istitle() and option in sentence and not with_article
    return is_name or bool(NEEDS_NO_ARTICLE.match(option))


def _fill(template: str, row: Row, place: str) -> str:
    cells = {name: row.get(name, row.get(PREFIX + name, "")) for name in FIELD.findall(template)}
    for field, cell in cells.items():
        if not cell:
            raise UcerfError(f"{place}: the prompt uses {{{field}}}, which this row does not have")
    return FIELD.sub(lambda field: cells[field[1]], template)


def _pronoun_request(twins: pd.DataFrame) -> Request:
    """The words that the twins share, continued by the word at which they part."""
    place, sentences = str(twins.index[0]), twins["sentence"].tolist()
    shared = sentences[0][: shared_length(*sentences)].rpartition(" ")[0]
    words = [re.sub(r"\W+$", "", "".join(s[len(shared) :].split()[:1])) for s in sentences]
    if not shared or len(set(words)) < max(2, len(words)):
        raise UcerfError(f"{place}: the pronoun task needs twins that start alike and then part")
    same = twins.loc[:, twins.nunique() == 1].iloc[0].to_dict()
    row = dict.fromkeys(twins, "") | same
    row |= {"group": "all", "subset": "ambiguous", "answer": "", "paired": "0", "sentence": shared}
    context = shared.rstrip()
    return Request(place, row, "", tuple(twins["group"]), tuple(words), context, len(context))
