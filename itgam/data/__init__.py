"""Tables: `reading` turns files into DataFrames, and the modules beside it check their columns."""
