"""Merging one project into another, without duplicates and with conflicts shown first."""

from projects.merging.applying import merge
from projects.merging.differences import Choice, Conflict
from projects.merging.plan import MergePlan
from projects.merging.planning import plan_merge

__all__ = ["Choice", "Conflict", "MergePlan", "merge", "plan_merge"]
