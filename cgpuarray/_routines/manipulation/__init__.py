"""Array manipulation: reshaping, joining, splitting, rearranging and padding."""
