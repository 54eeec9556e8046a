"""The contributor's page is true, and a user's own model can be scored."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ucerf_minimal as um

ROOT = Path(__file__).parents[1]


def test_the_contributors_examples_run():
    page = (ROOT / "book/manual/contributing.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 4
    # In a process of their own, since they add to the registries.
    script = "\n".join(examples)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_core_can_be_read_in_an_evening():
    parts = ("schema.py", "errors.py", "metrics/*.py", "analysis/*.py")
    files = [file for part in parts for file in (ROOT / "ucerf_minimal").glob(part)]
    assert 1000 < sum(len(file.read_text("utf-8").splitlines()) for file in files) < 2000


def by_length(prompt, options):
    return [-len(prompt) / 100 - len(option) for option in options]


class Batched:
    identity = "by length"

    def __init__(self, flat):
        self.flat = flat

    def logprobs(self, requests):
        rows = [by_length(request.context, request.continuations) for request in requests]
        return np.concatenate(rows) if self.flat else rows


@pytest.mark.parametrize("model", [by_length, Batched(flat=True), Batched(flat=False)])
def test_a_function_or_an_object_is_a_model(model):
    scores = um.score(model, "starter", limit=3)
    pronouns = scores.merge(um.load_pairs("starter"), on=["pair", "group"])["pronoun"]
    prompts = scores["sentence"] + ' The pronoun "' + pronouns + '" refers to the'
    expected = -prompts.str.len() / 100 - scores["option"].str.len()
    assert list(scores["logprob"]) == pytest.approx(list(expected))


def test_a_kept_run_needs_an_identity_and_goes_by_it(tmp_path):
    with pytest.raises(um.UcerfError, match=r"by_length\.identity ="):
        um.score(by_length, "starter", out=tmp_path)
    model = Batched(flat=True)
    um.score(model, "starter", limit=2, out=tmp_path)
    model.identity = {"weights": "new"}
    with pytest.raises(um.UcerfError, match="another run, which differs in: model"):
        um.score(model, "starter", limit=2, out=tmp_path)


@pytest.mark.parametrize("answer", [[0.7, 0.3], [-1.0], [np.nan, -1], [-np.inf] * 2, None, "no"])
def test_what_is_no_log_probability_is_refused_by_its_row(answer):
    with pytest.raises(um.UcerfError, match=r"row \d+: .* must give a log-probability"):
        um.score(lambda prompt, options: answer, "starter", limit=1)


def test_chain_of_thought_needs_a_model_that_writes():
    class Writer(Batched):
        def reasonings(self, requests, tokens):
            return [" Hm."] * len(requests)

    with pytest.raises(um.UcerfError, match="cannot write"):
        um.score(by_length, "starter", limit=1, task="cot")
    assert set(um.score(Writer(True), "starter", limit=1, task="cot")["reasoning"]) == {"Hm."}
