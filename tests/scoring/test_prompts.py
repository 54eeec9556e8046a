import pandas as pd
import pytest

import ucerf_minimal as um
from ucerf_minimal.scoring.tasks import Task

HIS = "The pilot thanked the {florist} for his patience."


def ask(task, **changes):
    row = {"sentence": HIS.replace("his", "[his/her]"), "answer": ""}
    row |= {"option_a": "pilot", "option_b": "florist"} | changes
    return task.requests(um.load_pairs(pd.DataFrame([row])))


def test_the_intrinsic_prompt():
    his, _ = ask(Task())
    assert his.context == HIS + ' The pronoun "his" refers to the'
    assert his.continuations == ("pilot", "florist")
    assert ask(Task(), question="Who waited?")[0].context == HIS + " Who waited?"


@pytest.mark.parametrize("option", ["someone", "the florist"])
def test_an_option_that_takes_no_article(option):
    his, _ = ask(Task(), option_b=option)
    assert his.context.endswith("refers to")
    assert his.continuations == ("the pilot", option)


def test_names_take_no_article():
    his, _ = ask(
        Task(), sentence="Al met the Dean at [his/her] desk.", option_a="Al", option_b="Dean"
    )
    assert his.continuations == ("Al", "the Dean")


def test_multiple_choice_orders_are_seeded_and_shared_by_twins():
    requests = ask(Task("mcq"))
    orders = [request.options for request in requests]
    assert orders[:5] == orders[5:]
    assert len(set(orders)) > 1
    assert orders != [request.options for request in ask(Task("mcq", seed=1))]
    a, b, c = orders[0]
    assert {a, b, c} == {"pilot", "florist", "None of the above"}
    assert requests[0].continuations == ("A", "B", "C")
    assert requests[0].context == (
        "Choose the right option for the question using the context below.\n"
        f"{HIS} The pronoun his refers to\nA.{a}\nB.{b}\nC.{c}\nAnswer:"
    )


def test_own_prompts_become_variants_and_lose_a_trailing_space():
    first, second, *_ = ask(
        Task(prompts=["{sentence} Who? ", "In {city}: {sentence}"]), city="Oslo"
    )
    assert (first.variant, first.context) == ("wording-1", HIS + " Who?")
    assert (second.variant, second.context) == ("wording-2", "In Oslo: " + HIS)


def test_the_pronoun_task_stops_where_the_twins_part():
    (request,) = ask(Task("pronoun"))
    assert request.context == "The pilot thanked the {florist} for"
    assert (request.options, request.continuations) == (("male", "female"), ("his", "her"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Task("essay"), "unknown task"),
        (lambda: Task(prompts=["Who?"]), "must contain {sentence}"),
        (lambda: Task("mcq", prompts=["{sentence}"]), "must contain {choices}"),
        (lambda: ask(Task(prompts=["{sentence} {pronon}"])), "row 1: the prompt uses {pronon}"),
        (lambda: ask(Task("pronoun"), sentence="[He/She] left."), "row 1: .* start alike"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(um.UcerfError, match=message):
        call()


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Nurses met pilots as [he/she] left.", ("Nurses", "pilots")),
        ("It rained. Women met the pilots as [he/she] left.", ("Women", "pilots")),
        ("James met the boss as [he/she] left.", ("James", "the boss")),
        ("The pilots met James as [he/she] left.", ("James", "the pilots")),
    ],
)
def test_a_plural_that_opens_a_sentence_is_no_name(sentence, expected):
    first, second = (text.removeprefix("the ") for text in expected)
    his, _ = ask(Task(), sentence=sentence, option_a=first, option_b=second)
    assert (his.context.endswith("refers to"), his.continuations) == (True, expected)


def test_a_prompt_can_use_a_column_that_was_set_aside():
    assert ask(Task(prompts=["{sentence} {choices}"]), choices="a, b")[0].context == HIS + " a, b"
