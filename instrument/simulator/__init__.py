"""Simulated spectrometers and soils. Nothing here was measured: the bands are placed after textbooks."""
