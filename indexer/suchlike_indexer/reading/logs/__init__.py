"""Tables into one log of events. This package says what the files hold; the event model says what that is worth.

Each file is unpacked (`item_lists`), its columns are told apart (`columns`) and its rows become events (`events`).
The files are then joined (`joining`), each event gets its person (`people`) and its item (`matching`).
"""
