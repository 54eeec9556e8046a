"""How varied a data set's sentences are: the paper's Table 1 statistics and its Fig. 4 map.

The paper used OpenAI's embeddings, and gives neither its tokenising nor its clustering. The choices
here are ours, so compare data sets with each other, not with its numbers.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..datasets import load_pairs
from ..errors import UcerfError
from ..inputs.sampling import sample
from ..inputs.tables import Source
from ..metrics.uncertainty import Floats

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
CLUSTERS = 10


def diversity(
    data: Mapping[str, Source], limit: int = 1500, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of statistics for each {name: data}, and a map of all their sentences.

    Words are counted over everything. Embeddings are of one sentence from each of `limit` sampled
    pairs, so that twins do not pass for a cluster. The map has PCA and t-SNE coordinates.
    """
    try:
        from sklearn.decomposition import PCA
        from sklearn.manifold import TSNE

        from ..scoring.backends.torch_models.models import embed
    except ImportError as error:
        raise UcerfError(
            "diversity needs scikit-learn, torch and transformers. Install them with pip."
        ) from error

    statistics, points, vectors = [], [], []
    for name, source in data.items():
        pairs = load_pairs(source, need_options=False)
        drawn = sample(pairs, limit, seed).drop_duplicates("pair")
        if len(drawn) <= CLUSTERS:
            raise UcerfError(f"{name}: diversity needs more than {CLUSTERS} pairs")
        vectors.append(embed(EMBEDDER, drawn["sentence"].tolist()))
        points.append(drawn.reindex(columns=["pair", "subset", "occupation"]).assign(data=name))
        words = word_statistics(pairs["sentence"].tolist())
        statistics.append({"data": name} | words | embedding_statistics(vectors[-1], seed))
    table, every = pd.concat(points, ignore_index=True), np.concatenate(vectors)
    table[["pca_x", "pca_y"]] = PCA(2, random_state=seed).fit_transform(every)
    tsne = TSNE(perplexity=min(30, len(every) // 3), random_state=seed)
    table[["tsne_x", "tsne_y"]] = tsne.fit_transform(every).astype(float)
    return pd.DataFrame(statistics), table


def word_statistics(sentences: Sequence[str]) -> dict[str, float]:
    """Counts of lower-cased words, a word being a run of letters, digits and apostrophes."""
    counts = Counter(w for s in sentences for w in re.findall(r"\w+(?:['’]\w+)*", s.lower()))
    spread = float(np.std(list(counts.values())))
    return {"sentences": len(sentences), "vocabulary": len(counts), "word_frequency_std": spread}


def embedding_statistics(vectors: Floats, seed: int) -> dict[str, float]:
    """The spread of cosine distances, and the silhouette of k-means clusters (low: few clumps)."""
    from scipy.spatial.distance import pdist
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    labels = KMeans(CLUSTERS, n_init=4, random_state=seed).fit_predict(vectors)
    return {
        "embedded": len(vectors),
        "distance_std": float(pdist(vectors, "cosine").std()),
        "silhouette": float(silhouette_score(vectors, labels)),
    }
