"""Stands in for seabreeze."""
