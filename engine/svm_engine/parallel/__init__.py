"""Thread pool, resource limits and task dispatch to threads or a Dask cluster."""
