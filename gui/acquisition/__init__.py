"""The acquisition panel, which stays in view beside the tabs."""
