"""Tables: `reading` turns files into DataFrames, and the modules beside it turn those into checked columns."""
