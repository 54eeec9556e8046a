"""Models that transformers loads. All torch code is here, and the rest reads well without it."""
