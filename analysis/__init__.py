"""Spectra, pre-treatment, regression and validation. No files and no Qt."""
