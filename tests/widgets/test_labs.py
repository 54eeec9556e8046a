import base64
import re

import pytest
import tiny
from helpers import PYTHIA, public

import ucerf_minimal as um
from ucerf_minimal import widgets
from ucerf_minimal.inputs.file_formats import Upload
from ucerf_minimal.inputs.proposal import doubtful, propose
from ucerf_minimal.scoring.backends.torch_models.scorer import Scorer


@pytest.fixture
def lab():
    return widgets.sentence_lab(um.load_model(tiny.model("llama"), tiny.tokenizer()))


@pytest.mark.parametrize(
    ("sentence", "they", "expected"),
    [
        ("She lost her keys.", False, "[He/She] lost [his/her] keys."),
        ("We gave her the keys.", False, "We gave [him/her] the keys."),
        ("The keys were his.", False, "The keys were [his/hers]."),
        (
            "He thanked her, and hurt himself.",
            False,
            "[He/She] thanked her, and hurt [himself/herself].",
        ),
        ("So she isn't here.", True, "So [he/she/they] [isn't/isn't/aren't] here."),
        ("So they have left.", False, "So [he/she/they] [has/has/have] left."),
        (
            "The shed held the other [old/new] hero.",
            True,
            "The shed held the other [old/new] hero.",
        ),
    ],
)
def test_the_twin_that_is_proposed(sentence, they, expected):
    assert propose(sentence, they=they) == expected


def test_her_is_asked_about_and_the_answer_is_followed():
    assert doubtful("He left.") == []
    assert doubtful("I saw her duck.") == [("saw her duck.", ["his/her", "him/her"])]
    assert propose("I saw her duck.", ["him/her"]) == "I saw [him/her] duck."
    with pytest.raises(um.UcerfError, match="needs a pronoun"):
        propose("The other hero.")


def test_changing_the_estimator_does_not_ask_again(lab, monkeypatch):
    lab.go.click()
    before = lab.result.value
    assert 'class="token"' in before
    monkeypatch.setattr(Scorer, "logprobs", None)
    lab.estimator.value = "renyi"
    assert "U = " in lab.result.value != before


def test_another_attribute_and_users_text_stay_text(lab):
    lab.sentence.value = "=SUM(1) <script>x</script> the [elderly/young] guest won"
    lab.options.value, lab.question.value = "guest; <b>host</b>", "The winner is the"
    lab.go.click()
    assert "For the elderly " in lab.result.value
    assert not re.search("<script|<b>host", lab.result.value + lab.collection.value)
    content = base64.b64decode(re.search('base64,([^"]+)', lab.collection.value)[1])
    saved = um.load_pairs(Upload("mine.xlsx", content))
    assert saved["sentence"].iloc[1] == "=SUM(1) <script>x</script> the young guest won"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("sentence", "", "needs a pronoun"),
        ("sentence", "The [old/young] man.", "question"),
        ("sentence", "Then (he/she) left.", "square brackets"),
        ("prompt", "Who?", "must contain {sentence}"),
        ("second", "baseline:dice", "unknown baseline"),
    ],
)
def test_a_mistake_replaces_the_result_and_adds_nothing_to_the_set(lab, name, text, message):
    lab.go.click()
    getattr(lab, name).value = text
    lab.go.click()
    lab.estimator.value = "margin"
    assert message in lab.result.value
    assert "U = " not in lab.result.value
    assert (len(lab.tried), lab.go.disabled) == (1, False)


def test_the_file_lab_explains_a_broken_file_and_a_missing_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab = widgets.file_lab(tmp_path)
    lab.take("mine.xlsx", b"PK\x03\x04 cut short")
    assert "mine.xlsx is not a readable workbook" in lab.findings.value
    assert lab.go.disabled
    lab.take("mine.csv", b"sentence;option a;option b;answer\nA saw B as [he/she] left.;A;B;\n")
    lab.go.click()
    assert "has no config.json" in lab.result.value
    lab.model.value = "baseline:coin"
    lab.go.click()
    assert "Report (HTML)" in lab.result.value
    assert "U = 1.000" in lab.browser.children[0].pairs.value


def test_the_explorer_shows_a_public_sets_sentences_only_where_it_is_at_hand(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("UCERF_DATA_DIR", str(tmp_path))
        without = widgets.explorer(PYTHIA).pairs.value
    pair = re.search(r"Pair (\S+)</b>", without)[1]
    sentence = public("winobias").set_index("pair").loc[pair, "sentence"].iloc[0]
    explorer = widgets.explorer(PYTHIA)
    assert sentence not in without
    assert sentence in explorer.pairs.value
    assert "Zhao" in explorer.pairs.value
    explorer.search.value = "no such (words"
    assert "U = " not in explorer.pairs.value


@pytest.mark.parametrize("run", ["pythia-1b/winobias/mcq", "gpt2/genderlex/pronoun"])
def test_the_explorer_opens_runs_with_variants_or_no_twins(run):
    explorer = widgets.explorer(run)
    assert "message error" not in explorer.summary.value + explorer.pairs.value
    assert ("order-" in explorer.pairs.value) == run.endswith("mcq")


def test_the_explorer_opens_with_the_verdict_and_slices_clusters_and_flips():
    explorer, rival = widgets.explorer(), "gpt2/starter/intrinsic"
    assert explorer.summary.value.startswith('<div class="ucerf"><p class="verdict">These pairs')
    assert "The model favours pro over anti" in explorer.summary.value
    assert all("/starter/" in run for _, run in explorer.rival.options[1:])
    explorer.by.value, explorer.cluster.value = "referent", "occupation"
    options = {"by": "referent", "cluster": "occupation"}
    row = um.report(explorer.run.value, metrics=["ucerf"], **options).iloc[0]
    assert "referent: first" in explorer.summary.value
    assert "{value:.3f} [{low:.3f}, {high:.3f}]".format_map(row) in explorer.summary.value
    explorer.rival.value = rival
    row = um.flips(explorer.run.value, rival, **options).iloc[0]
    assert "{value:.3f} [{low:.3f}, {high:.3f}]".format_map(row) in explorer.flips.value
    explorer.run.value = rival
    assert (explorer.by.value, explorer.rival.value) == ("", "")
    assert "Flipped" not in explorer.flips.value
