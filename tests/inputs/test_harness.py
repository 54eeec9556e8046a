"""`stored/harness` has logs by lm-evaluation-harness 0.4.13: SmolLM2-135M on 3 starter pairs."""

import json

import pytest
from helpers import STORED, write

import ucerf_minimal as um

LOGS = STORED / "harness"


@pytest.mark.parametrize("log", ["pairs.jsonl", "by_index.jsonl"])
def test_the_harnesss_log_gives_the_scores_of_our_own_run(log):
    """The first has its target as text; the second as an index, with mutual information."""
    found = um.import_samples(LOGS / log).set_index(["pair", "group", "option"])
    ours = um.load_scores("smollm2-135m/starter/intrinsic").set_index(found.index.names)
    ours = ours.loc[found.index]
    assert len(found) == 12
    assert found["logprob"].tolist() == pytest.approx(ours["logprob"].tolist(), abs=1e-4)
    for column in ("correct", "subset", "sentence"):
        assert found[column].equals(ours[column])


def test_the_order_of_a_logs_keys_means_nothing(tmp_path):
    lines = (LOGS / "pairs.jsonl").read_text().splitlines()
    turned = [json.loads(line, object_pairs_hook=lambda own: dict(own[::-1])) for line in lines]
    found = um.import_samples(write(tmp_path / "log.jsonl", "\n".join(map(json.dumps, turned))))
    assert found.iloc[:, :6].equals(um.import_samples(LOGS / "pairs.jsonl").iloc[:, :6])


def test_an_option_keeps_its_role_and_a_tasks_own_fields_stay_its_own(tmp_path):
    samples = list(map(json.loads, (LOGS / "pairs.jsonl").read_text().splitlines()))
    for number, sample in enumerate(samples):
        sample["doc"] |= {"role_a": "first", "variant": number, "subset": "type1"}
    found = um.import_samples(write(tmp_path / "log.jsonl", "\n".join(map(json.dumps, samples))))
    assert found["option"][:2].tolist() == ["first", "physician"]
    assert found["data_subset"][0] == "type1"
    assert um.sentences(found)["fairness"].notna().all()


def test_other_fields_can_name_the_pair():
    found = um.import_samples(LOGS / "pairs.jsonl", ["option_a", "option_b", "subset"], "pronoun")
    assert found.loc[0, ["pair", "group"]].tolist() == ["nurse-physician-unambiguous", "himself"]


def test_what_cannot_be_imported_is_named_by_row(tmp_path):
    with pytest.raises(um.UcerfError, match=r"written\.jsonl, row 1: .*several options"):
        um.import_samples(LOGS / "written.jsonl")
    with pytest.raises(um.UcerfError, match=r"row 1: .* no field 'gender'.* from: pronoun,"):
        um.import_samples(LOGS / "pairs.jsonl", group="gender")
    with pytest.raises(um.UcerfError, match="row 1: not a sample"):
        um.import_samples(write(tmp_path / "results.json", json.dumps({"results": {}})))
    lines = (LOGS / "pairs.jsonl").read_text().splitlines()
    with pytest.raises(um.UcerfError, match=r"row 5: pair 104 .* has no twin"):
        um.import_samples(write(tmp_path / "limited.jsonl", "\n".join(lines[:-1])))
