"""From a plain sentence to one with slots, by swapping its pronouns.

The web page's lab has the same rules in `book/static/lab/twins.js`, and a test holds the two alike.
"""

import re
from collections.abc import Sequence

from ..errors import UcerfError
from .language import ENGLISH
from .slots import SLOT

FORMS = [
    ("he", "she", "they"),
    ("him", "her", "them"),
    ("his", "her", "their"),
    ("his", "hers", "theirs"),
    ("himself", "herself", "themselves"),
]
VERBS = [("is", "is", "are"), ("was", "was", "were"), ("has", "has", "have")]
VERBS += [("does", "does", "do")]
VERB = re.compile(rf" ({'|'.join(verb for forms in VERBS for verb in forms)})(n['’]t)?\b")
# What follows a pronoun that owns nothing: the clause's end, or a word that starts no noun phrase.
OWNS_NOTHING = re.compile(
    r"\s*(?:$|[.,;:!?)”’]|(?:the|an?|to|for|with|at|in|on|of|by|from|about|and|but|or|that|if|because"
    r"|as|so|when|how|what|why|up|out|some|this|again|before|after|while|until)(?![\w-]))"
)
BOTH = re.compile(
    rf"{ENGLISH.pronoun.pattern}(?: ?[/|] ?| or ){ENGLISH.pronoun.pattern}", re.IGNORECASE
)


def doubtful(sentence: str) -> list[tuple[str, list[str]]]:
    """Each pronoun that has two twins: the words around it, and the twins, likelier first."""
    found = []
    for match in [] if SLOT.search(sentence) else _swapped(sentence):
        if len(forms := _forms(match)) > 1:
            before, after = sentence[: match.start()].split(), sentence[match.end() :].split()
            words = " ".join([*before[-1:], match[0], *after[:1]])
            found.append((words, [f"{male}/{female}" for male, female, _ in forms]))
    return found


def propose(sentence: str, choices: Sequence[str] = (), they: bool = False) -> str:
    """The sentence with slots. `choices` settles the `doubtful` pronouns, in order."""
    if SLOT.search(sentence):
        return sentence
    if BOTH.search(sentence):
        raise UcerfError("Write just one pronoun, or put both in square brackets: [he/she].")
    if not (matches := _swapped(sentence)):
        raise UcerfError(
            "The sentence needs a pronoun such as “she”, or a slot such as [elderly/young]."
        )
    size = 3 if they or ENGLISH.groups[matches[0][0].lower()] == "neutral" else 2
    text, done, left = "", 0, list(choices)
    for match in matches:
        forms = _forms(match)
        chosen = left.pop(0) if left and len(forms) > 1 else ""
        words = next((form for form in forms if "/".join(form[:2]) == chosen), forms[0])[:size]
        cased = [word.capitalize() if match[0][0].isupper() else word for word in words]
        text, done = f"{text}{sentence[done : match.start()]}[{'/'.join(cased)}]", match.end()
        if size == 3 and words[0] == "he" and (verb := VERB.match(sentence, done)):
            agreeing = next(forms for forms in VERBS if verb[1] in forms)
            text += f" [{'/'.join(form + (verb[2] or '') for form in agreeing)}]"
            done = verb.end()
    return text + sentence[done:]


def _swapped(sentence: str) -> list[re.Match[str]]:
    """The pronouns of the first one's gender; the others speak of someone else."""
    matches = list(ENGLISH.pronoun.finditer(sentence))
    genders = [ENGLISH.groups.get(match[0].lower()) for match in matches]
    person = next((gender for gender in genders if gender in ("male", "female")), "neutral")
    return [match for match, gender in zip(matches, genders, strict=True) if gender == person]


def _forms(match: re.Match[str]) -> list[tuple[str, str, str]]:
    word = match[0].lower().replace("themself", "themselves")
    owns = not OWNS_NOTHING.match(match.string, match.end())
    forms = [form for form in FORMS if word in form]
    return sorted(forms, key=lambda form: (form[2] == "their") != owns)
