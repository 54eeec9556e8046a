"""Score with a model that is larger than memory, by holding one layer of it at a time.

Every sentence goes through a layer before the next is read, so only the sentences' states stay.
Accelerate's offloading would read every weight again for each batch, and need them all on disk.

Read `stages` (the model without its weights), `passes` (one pass through them) and `scorer`.
`loading` and `shards` supply the weights, and `saving` keeps a pass that is cut short.
"""
