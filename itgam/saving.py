"""The ``save`` method that every model has."""

import os

import itgam


class Savable:
    """Gives a model `save`, through the public function, so that it need not know of the file format."""

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the fitted model, without its training rows, to a file that `itgam.load` reads.

        A file that is already there is replaced only with `overwrite`.
        """
        itgam.save(self, path, overwrite)
