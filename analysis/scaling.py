"""Scaling that loses no digits, for libraries that treat small numbers as zero."""

import numpy as np

from analysis.spectra import Floats, Mask


def varies(values: Floats) -> Mask:
    """Whether each column varies by more than rounding error."""
    return values.std(axis=0) > 1e-12 * np.abs(values).max(axis=0)


def binary_scale(values: Floats) -> Floats:
    """For each column, the power of two that brings its SD to between 1 and 2. A constant column gets 1."""
    return np.where(varies(values), np.ldexp(2.0, -np.frexp(values.std(axis=0))[1]), 1.0)
