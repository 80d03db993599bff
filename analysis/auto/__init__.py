"""The automatic model: a blend of Gaussian processes that each learn which bands matter."""
