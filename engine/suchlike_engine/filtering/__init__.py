"""Which items a request may be answered with."""
