"""Matrix and vector products: the linear algebra of NumPy's main namespace."""
