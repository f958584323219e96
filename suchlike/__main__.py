"""`python -m suchlike`, which is the `suchlike` command."""

from suchlike.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
