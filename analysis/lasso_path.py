"""The exact LASSO path, by homotopy (Osborne, Presnell and Turlach 2000; Efron et al. 2004).

scikit-learn's `lars_path` leaves the path when a band repeats others, as on a resampled axis.
"""

from collections.abc import Callable

import numpy as np
import scipy

from analysis.errors import UserError
from analysis.spectra import Floats, Mask

TIED = 1e-9
IN_SPAN = 1e-13


def lasso_path(x: Floats, y: Floats, penalties: Floats, check: Callable[[], None]) -> Floats:
    """Minimise |y - x b|² / 2n + penalty |b|₁. A column of b for each of the falling `penalties`.

    The columns of `x` have mean 0 and mean square 1 or 0. `check` is called at each step, and may raise.
    """
    lapack = scipy.linalg.lapack
    count, band_count = x.shape
    gram = x.T @ x / count if count > band_count else None
    most = min(count, band_count)
    # For the first `size` places: the band in the model, its row of the Gram matrix, sign and coefficient.
    bands, rows = np.zeros(most, dtype=np.intp), np.zeros((most, band_count))
    signs, coefficients = np.zeros(most), np.zeros(most)
    factor = np.zeros((most, most), order="F")
    size = 0
    may_enter = np.ones(band_count, dtype=bool)

    pull = y @ x / count
    band, penalty = int(np.abs(pull).argmax()), float(np.abs(pull).max())
    path = np.zeros((band_count, len(penalties)))
    done = int(np.count_nonzero(penalties >= penalty))
    for _ in range(100 * band_count + 1000):
        if done == len(penalties):
            return path
        check()
        if band >= 0:
            row = x[:, band] @ x / count if gram is None else gram[band]
            shared = lapack.dtrtrs(factor[:size, :size], row[bands[:size]], lower=1)[0] if size else row[:0]
            own = row[band] - shared @ shared
            may_enter[band] = False
            if own > IN_SPAN and size < most:
                factor[size, :size], factor[size, size] = shared, np.sqrt(own)
                bands[size], rows[size], signs[size], coefficients[size] = band, row, np.sign(pull[band]), 0
                size += 1

        # As the penalty falls by one, the coefficients move by `direction` and the pulls fall by `slopes`.
        direction = lapack.dpotrs(factor[:size, :size], signs[:size], lower=1)[0]
        slopes = direction @ rows[:size]
        entries = np.minimum(
            _falls(penalty - pull, 1 - slopes, may_enter & (slopes < 1 - TIED)),
            _falls(penalty + pull, 1 + slopes, may_enter & (slopes > TIED - 1)),
        )
        exits = _falls(-coefficients[:size], direction, direction * signs[:size] < 0)
        band, place = int(entries.argmin()), int(exits.argmin())
        fall = max(0.0, min(entries[band], exits[place], penalty))

        while done < len(penalties) and penalties[done] >= penalty - fall:
            path[bands[:size], done] = coefficients[:size] + (penalty - penalties[done]) * direction
            done += 1
        coefficients[:size] += fall * direction
        pull -= fall * slopes
        penalty -= fall
        if exits[place] < entries[band]:
            band, size = -1, size - 1
            for held in (bands, rows, signs, coefficients):
                held[place:size] = held[place + 1 : size + 1]
            factor[:size, :size] = lapack.dpotrf(rows[:size, bands[:size]], lower=1)[0]
            may_enter[:] = True
            may_enter[bands[:size]] = False
    raise UserError("LASSO did not settle on these spectra. Average the bands, or choose another regressor.")


def _falls(gap: Floats, speed: Floats, closes: Mask) -> Floats:
    """How far the penalty must fall to close each gap."""
    return np.divide(gap, speed, out=np.full(len(gap), np.inf), where=closes)
