"""Every pre-treatment against every regressor on the same splits. See docs/compare.md."""
