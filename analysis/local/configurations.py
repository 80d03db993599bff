"""Every dissimilarity with every usage and regression, by name, for the leaderboard."""

from itertools import product
from typing import get_args

from analysis.local.options import Dissimilarity, Regression, Usage
from analysis.regressors.local import Local

CONFIGURATIONS = {
    f"local {dissimilarity}/{usage}/{regression}": Local(
        dissimilarity=dissimilarity, usage=usage, regression=regression
    )
    for dissimilarity, usage, regression in product(*map(get_args, (Dissimilarity, Usage, Regression)))
}
MAIN = tuple(name for name in CONFIGURATIONS if name.endswith("/none/wapls1"))
