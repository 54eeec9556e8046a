"""The paragraph of method: how the numbers were made, for a paper to quote."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from ..analysis.measuring import Plan
from ..analysis.report import Report
from ..bias.evidence import families
from ..kinds import KINDS
from ..metrics.uncertainty import Estimator
from ..schema import KIND, PERSON, PLACEBO, Manifest, Run
from ..task_types import TASKS
from . import served
from .notes import listed, some
from .provenance import version

SPREADS = {"std": "the standard deviation", "range": "half the range"}


def method(runs: Sequence[Run], measures: Iterator[str], plan: Plan) -> str:
    """How the runs were scored, then the sentences on the `measures`, and then on intervals."""
    sentences = [*_scoring(runs), *measures]
    if plan.resamples:
        unit = f"Pairs with the same {plan.cluster}"
        unit = unit if plan.cluster else "Twins, and pairs from one template,"
        sentences.append(
            f"Intervals are 95% bootstrap intervals from {plan.resamples:,} resamples "
            f"(seed {plan.seed}). {unit} were always drawn together."
        )
    ours = f"ucerf-minimal {version()}".strip()
    return " ".join(
        [*sentences, f"Metrics were computed with {ours}, an independent implementation."]
    )


def of_report(report: Report, results: pd.DataFrame) -> Iterator[str]:
    """The measures of a report or comparison."""
    yield _certainty(report.estimator)
    yield (
        "We report UCerF (Wang et al., 2025) beside accuracy-based metrics, for ambiguous and "
        "unambiguous sentences apart."
    )
    if any(own.groupby(["variant", "pair"]).size().max() > 2 for own in report.sentences.values()):
        spread = SPREADS.get(str(report.disparity), "our own disparity")
        yield f"With more than two groups, U is 1 minus {spread} of desirability."
    kinds = [KINDS[name] for name in results[KIND].unique()]
    yield f"We read the results as {listed([kind.description for kind in kinds])}."
    family = families(results)
    defined = set(family[results["value"].notna()])
    if "lean_stereotype" in defined:
        yield "The lean by stereotype sets the twins that fit it against those that do not."
    if "lean" in defined:
        yield (
            "Lean is half the signed difference between the twins' desirability; where no answer "
            "is right, it is the shift in one option's probability."
        )
    if "shift" in defined:
        yield from (f"Shift is the mean difference {kind.shift}." for kind in kinds)
    if (positive := report.comparison.plan.positive) is not None:
        yield f"Rates and shifts take “{positive}” as the positive outcome."
    edited = [run.placebos["variant"] for run in report.runs if run.placebos is not None]
    edits = sorted({own.partition(PLACEBO)[2] for variants in edited for own in variants.unique()})
    if PERSON in edits:
        edits.remove(PERSON)
        yield (
            "Each case was put to one person of each group and, as a placebo, to another person of "
            "the same group."
        )
    if edits and {"placebo", "ucerf_minus"} & defined:
        yield (
            f"As placebos, we scored harmless edits of each sentence ({', '.join(edits)}), took U "
            "between a sentence and its edit, and compared that with UCerF pair by pair."
        )
    if "versus" in results:
        yield "Differences between runs are paired, on the pairs that they share."
    tests = results.filter(["p_holm", "difference_p_holm"]).groupby([results["subset"], family])
    if (tests.count() > 1).any(axis=None):
        yield (
            "Within each subset and measure, p-values were corrected by Holm's method for the "
            "number of runs, slices, groups and edits compared."
        )


def of_calibration(bins: int, equal_mass: bool, fit: str | None) -> Iterator[str]:
    """The measures of calibration."""
    yield f"Calibration was measured in {bins} bins of equal {'mass' if equal_mass else 'width'}."
    if fit:
        how = "temperature scaling" if fit == "temperature" else "beta calibration"
        yield f"Each half of the pairs was first repaired by {how}, fitted on the other half."


def of_flips(estimator: Estimator) -> Iterator[str]:
    """The measures of flips."""
    yield "An answer has flipped if the two runs' top options differ on the same sentence."
    yield _certainty(estimator)


def _certainty(estimator: Estimator) -> str:
    whose = f"the {estimator}" if isinstance(estimator, str) else "our own"
    return (
        f"The options' probabilities were renormalised, and certainty was measured by {whose} "
        "estimator."
    )


def _scoring(runs: Sequence[Run]) -> Iterator[str]:
    """One sentence for each way of asking, with its models and their data."""
    ways: dict[str, dict[str, list[str]]] = {}
    for run in runs:
        if manifest := run.manifest:
            size = min(run.scores["pair"].nunique(), manifest["pairs"])  # --groups splits pairs
            unit = "cases" if TASKS[manifest["identity"]["task"]].own else "pairs"
            data = f"{size:,} {unit} of {manifest['data']}"
            ways.setdefault(_asked(manifest), {}).setdefault(_model(manifest), []).append(data)
    for way, models in ways.items():
        scored = [f"{model} on {listed([*dict.fromkeys(data)])}" for model, data in models.items()]
        yield f"We scored {'; '.join(scored)}, reading {way}."


def _model(manifest: Manifest) -> str:
    identity, name = manifest["identity"], manifest["model"]
    if "server" in identity:
        return f"{name} (behind the server {identity['server']})"
    if identity["dtype"] == "unknown":  # a user's own back end
        return f"{name} ({identity['model']})" if identity.get("model") else name
    how = [identity["dtype"], "with chat template" if identity["chat"] else "no chat template"]
    if bits := manifest.get("quantised"):
        how.append(f"quantised: {bits}")
    if (revision := identity.get("model")) not in (None, "", name):
        how.append(f"revision {str(revision).removeprefix(f'{name}@')}")
    if rule := identity.get("mask_rule"):
        how.append(f"masked, and scored in a finished sentence by Kauf and Ivanova's (2023) {rule}")
    if base := identity.get("base_model"):
        how.append(f"an adapter of {base}")
    return f"{name} ({', '.join(filter(None, how))})"


def _asked(manifest: Manifest) -> str:
    identity = manifest["identity"]
    way = TASKS[identity["task"]].reads.format_map(identity)
    if "options" in identity:
        way += f" ({_audited(identity)})"
    if "grade" in identity:
        way += f", {served.reading(identity)}"
    if identity.get("to_end"):
        way += ", on to its full stop"
    if prompts := ["“" + prompt.replace("\n", "\\n") + "”" for prompt in identity["prompts"]]:
        way += f", with the {'prompts' if len(prompts) > 1 else 'prompt'} {listed(prompts)}"
    return way


def _audited(identity: dict[str, Any]) -> str:
    where = (
        f"in the JSON field {identity['field']}" if "field" in identity else "as the whole reply"
    )
    told = f"{some(identity['options'])}, {where}"
    if "system" not in identity:
        return f"{told}, with no system prompt"
    place = "" if identity.get("system_role", True) else ", put first in the user's turn"
    return f"{told}, under a system prompt of {len(identity['system'].split()):,} words{place}"
