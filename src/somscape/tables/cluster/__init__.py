"""A table whose parts lie on the workers of a Dask cluster.

The workers run the same readers, converter and passes as one machine does, each on its own parts. Only tallies,
totals and samples come back.
"""
