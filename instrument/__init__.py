"""Spectrometers behind one interface, and dark and white referencing."""
