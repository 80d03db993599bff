"""The plots and tables that every part of the window uses."""
