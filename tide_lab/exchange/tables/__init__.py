"""Reads tables as people and spreadsheets save them, and writes tables that are safe to open."""

from tide_lab.exchange.tables.cells import plain_name, read_flag
from tide_lab.exchange.tables.reading import read_table
from tide_lab.exchange.tables.table import Row, Table
from tide_lab.exchange.tables.writing import write_table

__all__ = ["Row", "Table", "plain_name", "read_flag", "read_table", "write_table"]
