"""The icon, styles and built-in recipes."""

from pathlib import Path

FOLDER = Path(__file__).parent
