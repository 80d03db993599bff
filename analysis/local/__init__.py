"""Memory-based learning: for each spectrum, a regression on its nearest neighbours in a library."""
