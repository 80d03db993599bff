"""The one reader and the one writer of tables: CSV, TSV, .csv.gz, Excel and pasted text."""

from projects.tables.numbers import parse_number
from projects.tables.reader import TextTable, parse_table, pasted_cells, read_table
from projects.tables.writer import write_table

__all__ = ["TextTable", "parse_number", "parse_table", "pasted_cells", "read_table", "write_table"]
