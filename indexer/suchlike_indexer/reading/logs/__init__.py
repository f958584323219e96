"""Turn tables into one log of events.

This package says what the files hold, and the engine's event model says what that is worth.
`reader` takes each file through three steps: its lists of items are unpacked (`item_lists`), its
columns are told apart (`columns`) and its rows become events (`events`). The files are then joined
(`joining`), and each event gets its user (`people`) and its item (`matching`).

Order lines that are given as the catalog (`order_lines`) also yield one (`products`).
"""
