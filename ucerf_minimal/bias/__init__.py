"""Is it bias? Measures that the paper does not have: who is favoured, and beyond what noise.

Like the core, on which it builds, this reads no file and words no document.
"""
