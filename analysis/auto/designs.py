"""The members of the blend. They differ so that their errors partly cancel."""

from functools import partial

from analysis.auto.member import Design
from analysis.auto.views import Treatment

smooth, slope, curve = (partial(Treatment, derivative) for derivative in range(3))

DESIGNS = (
    Design(
        (smooth(4), smooth(4, snv=True), slope(1), slope(2, snv=True), curve(2), curve(4, snv=True)),
        robust=True,
    ),
    Design((smooth(8), slope(1), smooth(3, whitened=True)), linear=True),
    Design((slope(1, snv=True, whitened=True), curve(3, snv=True)), root=False, robust=True),
    Design((smooth(1, without_baseline=True), smooth(1, without_baseline=True, whitened=True)), robust=True),
    Design((slope(1, autoscaled=False), slope(1, snv=True, autoscaled=False))),
    Design((smooth(8, snv=True), slope(2), curve(3)), root=False, linear=True),
)
