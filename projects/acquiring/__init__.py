"""Measuring at the bench: what the acquisition panel and `loamlight acquire` both run."""
