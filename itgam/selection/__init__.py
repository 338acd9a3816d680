"""HGHS: the search for the best GAM free of concurvity, and the proof that it is the best."""
