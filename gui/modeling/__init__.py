"""The Modeling tab."""
