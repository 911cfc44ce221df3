import io

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from causal.base.tables import escape_formula, to_csv, unescape_formula


@given(st.text("'=+-@ \t\ra1"))
def test_an_escaped_cell_is_no_formula_and_can_be_read_back(text):
    escaped = escape_formula(text)
    assert not escaped.lstrip().startswith(tuple("=+-@")) and not escaped.startswith(("\t", "\r"))
    assert unescape_formula(escaped) == text


def test_csv_escapes_text_and_leaves_numbers():
    table = pd.DataFrame({"=a": ["-x", "y"], "b": [-1.5, 2], "c": pd.Categorical(["@z", "w"])})
    written = pd.read_csv(io.BytesIO(to_csv(table)))
    assert written.to_dict("list") == {"'=a": ["'-x", "y"], "b": [-1.5, 2], "c": ["'@z", "w"]}
    assert table["=a"][0] == "-x"
