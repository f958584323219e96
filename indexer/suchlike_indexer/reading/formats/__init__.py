"""Read a file, a folder of posts or a DataFrame into a table of text.

`sources` finds the file, and `files` tells its format from its bytes and hands it to the module for
that format. `cleaning` then removes what is not data.
"""
