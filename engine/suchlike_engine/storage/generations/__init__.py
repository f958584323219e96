"""The index folder and its generations, on disk or in S3."""
