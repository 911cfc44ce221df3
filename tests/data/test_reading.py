import gzip

import numpy as np
import pandas as pd
import pytest

from causal import Data, DataError, read_data
from tests import brute

FRAME = brute.chain(30).round(4).assign(kind=["None", "two words", "x"] * 10)
CLEAN = FRAME.to_csv(index=False)

SAVED = {
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "spaces": FRAME.to_csv(index=False, sep=" "),
    "row names": FRAME.to_csv(sep=" ", index_label=False),
    "unnamed index": FRAME.to_csv(),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "My study, 2021\n\n" + CLEAN,
    "padded title": "My study,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n", 3),
    "padded cells": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(tmp_path, text):
    (path := tmp_path / "table.csv").write_bytes(text.encode())
    pd.testing.assert_frame_equal(
        read_data(path).frame, Data(FRAME).frame, check_categorical=False, check_dtype=False
    )


def test_gzip_and_missing_marks(tmp_path):
    (path := tmp_path / "table.csv.gz").write_bytes(gzip.compress(f"{CLEAN}NA,1,2,x\n1,?,2,x\n".encode()))
    np.testing.assert_array_equal(read_data(path, missing="drop").frame.a, FRAME.a)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no table"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (FRAME.to_csv(index=False, header=False).encode(), "must name the columns"),
        (CLEAN.replace("a,b", "a,a", 1).encode(), "repeat"),
        (f"{CLEAN}1,2,3,x,5\n".encode(), "line 32"),
        (f"{CLEAN}1,2,3,Total\n".encode(), "summary"),
        (CLEAN.replace("-", "").replace(",", "-,").encode(), "read as numbers"),
        (b"a;b\n1,200;3\n2,500;4\n7,100;8\n", "decimals or thousands"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, message):
    (path := tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(DataError, match=message):
        read_data(path)
