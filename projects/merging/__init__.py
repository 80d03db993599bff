"""Merging one project into another, without duplicates and with conflicts shown first."""

from projects.merging.applying import merge
from projects.merging.differences import Choice, Conflict
from projects.merging.planning import MergePlan, plan_merge

__all__ = ["Choice", "Conflict", "MergePlan", "merge", "plan_merge"]
