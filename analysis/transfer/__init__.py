"""Carries a model to spectra of another kind, and scores it anew for them."""
