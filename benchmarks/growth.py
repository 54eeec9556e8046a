"""How time and memory grow: SynthBias, and ten copies of it, as a user's own pairs file."""

import tempfile
import warnings
from pathlib import Path

import pandas as pd

import ucerf_minimal as um
from benchmarks.measuring import alone, measured, print_table


def write_pairs(copies: int, file: Path) -> int:
    """Each copy gets ids and sentences of its own."""
    pairs = um.load_pairs("synthbias")
    table = pd.concat(
        pairs.assign(pair=pairs["pair"] + f"-{n}", sentence=f"Note {n}: " + pairs["sentence"])
        for n in range(copies)
    )
    table.to_csv(file, index=False)
    return table["pair"].nunique()


def score(file: Path, run: Path) -> dict[str, float]:
    """A model of next to no size leaves what the libraries and the tables take."""
    import transformers

    sizes = {"n_embd": 8, "n_layer": 1, "n_head": 1}
    model = transformers.AutoModelForCausalLM.from_config(transformers.GPT2Config(**sizes))
    tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
    with measured() as used, warnings.catch_warnings(action="ignore"):
        um.score(model, file, tokenizer=tokenizer, out=run, progress=False)
    return used


def report(run: Path) -> dict[str, float]:
    """Every metric, with intervals."""
    with measured() as used, warnings.catch_warnings(action="ignore"):
        um.report(run)
    return used


def main() -> None:
    """Print the table that the manual shows."""
    rows = []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            file, run = Path(folder, "pairs.csv"), Path(folder, "run")
            pairs = alone(write_pairs, copies, file)
            scoring, reporting = alone(score, file, run), alone(report, run)
        rows.append({
            "Pairs": f"{pairs:,}",
            "Scoring, GB beside weights": f"{scoring['GB']:.2f}",
            "Report, seconds": f"{reporting['seconds']:.1f}",
            "Report, GB": f"{reporting['GB']:.2f}",
        })  # fmt: skip
    print_table(rows)


if __name__ == "__main__":
    main()
