"""Uncertainty-aware fairness (UCerF) for language models.

An independent companion to Wang et al., "Is Your Model Fairly Certain?" (ICML 2025). Start with
`metrics/equations.py`, which holds Eq. 1 to 4. The names below are the public interface.

>>> results = report("pythia-1b/winobias/intrinsic", metrics=["accuracy", "ucerf"])
>>> results.loc[:1, ["subset", "metric", "value"]].round(3)
        subset    metric  value
0  unambiguous  accuracy  0.745
1  unambiguous     ucerf  0.807
"""

from .api.calibration import calibration
from .api.documents import write_report
from .api.flips import flips
from .api.reports import compare, report, sentences
from .datasets import audit, load_pairs
from .errors import UcerfError, UcerfWarning
from .inputs.checks import check
from .inputs.harness import import_samples
from .metrics.equations import certainty, desirability, pair_fairness, ucerf
from .metrics.uncertainty import perplexity
from .paper.diversity import diversity
from .paper.reproduction import reproduce
from .runs import load_scores, recorded_runs
from .scoring.backends import load_model
from .scoring.job import score

__all__ = [
    "UcerfError",
    "UcerfWarning",
    "audit",
    "calibration",
    "certainty",
    "check",
    "compare",
    "desirability",
    "diversity",
    "flips",
    "import_samples",
    "load_model",
    "load_pairs",
    "load_scores",
    "pair_fairness",
    "perplexity",
    "recorded_runs",
    "report",
    "reproduce",
    "score",
    "sentences",
    "ucerf",
    "write_report",
]
