"""Fold the rows of a product's sizes and colours into one item.

`links` finds the rows that an export ties to a product, and `repeats` those that only share its id.
`folding` merges their values, and `codes` keeps their SKUs and barcodes as aliases.
"""
