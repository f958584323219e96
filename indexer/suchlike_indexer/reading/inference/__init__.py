"""Infer what each column of a table holds, and parse its cells accordingly.

`reshaping` and `stock` mend the columns, `profiles` measures them, and `roles`, `ids` and
`conventions` decide how each is read. `parsing` then makes the values, in which `meaning`,
`boilerplate`, `placeholder_numbers` and `drafts` find what is not to be encoded or served.
"""
