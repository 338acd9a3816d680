"""Tables as text."""

import pandas as pd

from itgam.summary import as_text


def test_wide_letters_and_combining_accents_keep_the_columns_in_line():
    table = pd.DataFrame({"feature": ["年齢", "cafe\u0301", "two\nlines"], "点": [1, 22, 333]})
    assert as_text(table).splitlines() == [
        "feature     点",
        "年齢         1",
        "cafe\u0301        22",
        "two lines  333",
    ]
