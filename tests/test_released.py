"""Programs written against a release, and the numbers that it gave, go on holding."""

import gzip
import json

import pytest
import released
from helpers import STORED, public

PROMISES = json.loads(gzip.decompress((STORED / "release-1" / "promises.json.gz").read_bytes()))
NO_DEFAULT = "<class 'inspect._empty'>"


def test_every_call_that_was_valid_still_is():
    assert len(PROMISES["signatures"]) > 70
    for name, old in PROMISES["signatures"].items():
        new = released.parameters(name)
        by_place = [own for own in old if own[1] == "POSITIONAL_OR_KEYWORD"]
        assert new[: len(by_place)] == by_place, name
        assert [own for own in old if own not in new] == [], name
        assert NO_DEFAULT not in [own[2] for own in new if own not in old], name


def test_every_flag_and_choice_remains():
    now = released.flags()
    for command, flags in PROMISES["flags"].items():
        for flag, choices in flags.items():
            assert set(choices) <= set(now[command][flag]), (command, flag)


@pytest.mark.parametrize("run", PROMISES["identities"])
def test_a_run_keeps_its_identity(run):
    data, task = run.split()
    public(data)
    assert released.identity(data, task) == PROMISES["identities"][run]


@pytest.mark.parametrize("run", PROMISES["reports"])
def test_a_recorded_run_keeps_its_report(run):
    now = {(row["subset"], row["metric"]): row for row in released.report(run)}
    for old in PROMISES["reports"][run]:
        new = now[old["subset"], old["metric"]]
        assert {field: new[field] for field in old} == pytest.approx(old, abs=1e-7)
