"""From raw cells to typed columns, and the roles suggested for them."""
