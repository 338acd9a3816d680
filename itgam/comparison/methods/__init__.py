"""The rivals of HGHS, a file each."""
