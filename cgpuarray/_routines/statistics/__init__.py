"""Statistics: quantiles, averages, correlations and histograms."""
