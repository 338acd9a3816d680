"""The model file: a zip of JSON and arrays, with no code in it. ``docs/model-format.md`` describes it."""
