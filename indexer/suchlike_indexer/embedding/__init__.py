"""Download, export and run a text model."""
