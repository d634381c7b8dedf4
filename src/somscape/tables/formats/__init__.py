"""From bytes to raw cells: a file for each format, and finding the table on a sheet."""
