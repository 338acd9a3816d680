"""report.html: one file that works offline, with the answer first."""
