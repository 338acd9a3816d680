"""Terms and sums: their values, ranges, standard forms and printing."""
