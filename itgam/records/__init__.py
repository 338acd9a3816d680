"""A fitted model as the records of a model file. `itgam.storage` reads such files back."""
