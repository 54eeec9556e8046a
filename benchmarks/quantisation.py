"""How far 8-bit and 4-bit weights move the results, against the recorded float32 runs."""

import warnings
from typing import Any

import ucerf_minimal as um
from benchmarks.measuring import print_table

MODELS = {
    "smollm2-360m": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "pythia-1b": "EleutherAI/pythia-1b",
}
PAIRS = 192


def main() -> None:
    """Print the table that the manual shows."""
    warnings.simplefilter("ignore")
    rows = []
    for short, name in MODELS.items():
        for bits in ("8bit", "4bit"):
            scores = um.score(name, "winobias", subset="unambiguous", limit=PAIRS, quantise=bits)
            runs: dict[str, Any] = {"float32": f"{short}/winobias/intrinsic", bits: scores}
            before, after = (
                um.sentences(run).set_index(["pair", "group"]) for run in runs.values()
            )
            moved = (after["fairness"] - before["fairness"][after.index]).abs()
            changed = after["chosen"] != before["chosen"][after.index]
            row = {"Model": short, "Weights": bits}
            for gap in um.compare(runs, metrics=["ucerf", "accuracy"]).to_dict("records"):
                row[f"Change in {gap['metric']}"] = (
                    "{value:+.3f} [{low:.3f}, {high:.3f}]".format_map(gap)
                )
            row["A pair's U moves (mean, most)"] = f"{moved.mean():.3f}, {moved.max():.2f}"
            rows.append(row | {"Answers changed": f"{changed.mean():.0%}"})
    print_table(rows)


if __name__ == "__main__":
    main()
