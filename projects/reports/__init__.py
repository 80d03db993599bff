"""The PDF reports. They import reportlab, so import them only when one is to be written."""
