"""Files to DataFrames: read a user's table, in any of the forms that people save one."""

from itgam.data.reading.names import find_column
from itgam.data.reading.table import read_table

__all__ = ["find_column", "read_table"]
