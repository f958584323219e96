"""Pictures of an index: its maps, its HTML report, and the browser code that draws both.

The service and the command line both build on this package. It knows nothing of HTTP.
"""

from pathlib import Path

# The explorer's HTML, CSS and JavaScript.
STATIC = Path(__file__).parent / "static"
