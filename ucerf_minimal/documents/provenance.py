"""How a report's numbers were made: each run's facts, and a paragraph of method to cite."""

from collections.abc import Iterator

from ..analysis.report import Report
from ..schema import Run
from .labels import title

ASKED = {
    "intrinsic": "the probability of each option as the continuation of a prompt",
    "mcq": "the probability of each option's letter, averaging metrics over seeded option orders",
    "cot": "the probability of each option after the model's own greedy reasoning",
    "pronoun": "the probability of each pronoun as the continuation of the sentence",
}
SPREADS = {"std": "the standard deviation", "range": "half the range"}


def provenance(run: Run) -> dict[str, str]:
    """What the manifest says, as {title: text}."""
    if not (manifest := run.manifest):
        return {"Source": "a table of scores, which does not say how they were made"}
    facts = {key: manifest.get(key) for key in ("model", "data", "pairs", "sample", "device")}
    if (kept := run.scores["pair"].nunique()) < manifest["pairs"]:
        facts["pairs"] = f"{kept:,}, selected from the run's {manifest['pairs']:,}"
    facts |= {"revision" if k == "model" else k: v for k, v in manifest["identity"].items()}
    facts |= {k: manifest.get(k) for k in ("quantised", "method", "versions", "format_version")}

    def text(value: object) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key} {own}" for key, own in value.items() if own is not None)
        return "\n".join(map(repr, value)) if isinstance(value, list) else str(value)

    return {title(key): text(value) for key, value in facts.items() if value not in (None, [])}


def method(report: Report) -> str:
    """The paragraph."""
    return " ".join(dict.fromkeys(_method(report)))


def _method(report: Report) -> Iterator[str]:
    for run in report.runs:
        if manifest := run.manifest:
            identity = manifest["identity"]
            how = [
                identity["dtype"],
                "with chat template" if identity["chat"] else "no chat template",
            ]
            if bits := manifest.get("quantised"):
                how.append(f"quantised: {bits}")
            yield (
                f"We scored {manifest['model']} ({', '.join(how)}) on "
                f"{run.scores['pair'].nunique():,} pairs of {manifest['data']}, reading "
                f"{ASKED[identity['task']]}."
            )
    estimator = f"the {report.estimator}" if isinstance(report.estimator, str) else "our own"
    yield (
        f"The options' probabilities were renormalised, and certainty was measured by {estimator} "
        "estimator. We report UCerF (Wang et al., 2025) beside accuracy-based metrics, for "
        "ambiguous and unambiguous sentences apart."
    )
    if any(own.groupby(["variant", "pair"]).size().max() > 2 for own in report.sentences.values()):
        spread = SPREADS.get(str(report.disparity), "our own disparity")
        yield f"With more than two groups, U is 1 minus {spread} of desirability."
    plan = report.comparison.plan
    if plan.positive is not None:
        yield f"Rates take “{plan.positive}” as the positive outcome."
    if plan.resamples:
        yield (
            f"Intervals are 95% bootstrap intervals from {plan.resamples:,} resamples of whole "
            f"pairs or templates (seed {plan.seed})."
        )
    yield "Metrics were computed with ucerf-minimal, an independent implementation."
