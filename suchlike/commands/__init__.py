"""One module for each command, or family of commands. `suchlike.cli` lists them.

A command imports the engine, the indexer and the service only when it runs, so that `--help` is
quick. Results go to standard output, and everything else to standard error.
"""
