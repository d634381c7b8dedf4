"""The data of each page. `web/src` draws them, and `somscape.explorer` has the parts that they share."""
