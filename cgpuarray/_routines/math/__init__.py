"""Mathematical functions, with logic, bits, windows, polynomials and functional programming."""
