"""Read model files, of every format. ``docs/model-format.md`` describes them."""
