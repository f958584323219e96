"""Measure what a scenario's lists earn, and compare its variants.

`serving` gives a request its variant and its `list_id`, and counts the list. Nothing else is kept
up as it happens. When results are asked for, `crediting` reads the events that name a list,
`people` joins them with the counts of lists, and `statistics` compares the variants. `expiry`
carries the results past the events that a build erases.
"""
