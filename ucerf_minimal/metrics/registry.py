"""The metrics of a report, by name. One line here puts a metric in every report and format."""

from functools import partial

from . import fairness, rates
from .groups import HIGHER, LOWER, Metric, Sentences

METRICS = {
    "accuracy": Metric(fairness.accuracy, HIGHER),
    "perplexity": Metric(fairness.perplexity),
    "option_mass": Metric(fairness.option_mass),
    "ucerf": Metric(fairness.ucerf, HIGHER),
    "ucerf_rescaled": Metric(fairness.ucerf_rescaled, HIGHER),
    "equalized_odds": Metric(rates.equalized_odds, LOWER),
    "equal_opportunity": Metric(rates.equal_opportunity, LOWER),
    "statistical_parity": Metric(rates.statistical_parity, LOWER),
    "uncertainty_gap": Metric(fairness.uncertainty_gap, LOWER),
    "fp": Metric(fairness.fp, HIGHER),
    "dto": Metric(fairness.dto, LOWER),
    "group_ucerf": Metric(fairness.group_ucerf, LOWER),
}


def metrics_for(sentences: Sentences) -> dict[str, Metric]:
    """`METRICS`, and then for each group Eq. 5's terms and a decision's rates, as `tpd_GROUP`."""
    by_group = {}
    if sentences.answered:
        by_group["tpd"] = partial(fairness.positive_desirability, right=True)
        by_group["fpd"] = partial(fairness.positive_desirability, right=False)
    if rates.outcomes(sentences):
        kinds = ["selection_rate", "probability"] + (["tpr", "fpr"] if sentences.answered else [])
        by_group |= {kind: partial(rates.group_rate, rate=kind) for kind in kinds}
    groups = sentences.group_names if len(sentences.group_names) > 1 else []
    return METRICS | {
        f"{name}_{group}": Metric(partial(measure, group=group))
        for name, measure in by_group.items()
        for group in groups
    }
