"""Run the heavy steps of a build in this process, or on a Dask cluster."""
