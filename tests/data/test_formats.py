"""Tables from other libraries, in memory and in the files that they write."""

import datetime
import decimal
import importlib.util
import zipfile

import anndata
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from scipy import sparse

import causal
from causal import Data, DataError, read_data
from causal.data.frames import as_frame
from causal.data.io.reading import read_table
from causal.network.plates.notation import Plate
from causal.runner.config.schema import Source
from causal.runner.jobs.sources import make_sample
from tests import brute

LEVELS = ["low", "mid", "high"]
NUMBERS = brute.chain(300).round(4)
CODES = np.random.default_rng(0).integers(3, size=300)
FRAME = NUMBERS.assign(dose=pd.Categorical.from_codes(CODES, LEVELS, ordered=True))
FLAGS = [None, *(CODES[1:] == 0).tolist()]
POLARS = pl.DataFrame(NUMBERS.to_dict("list")).with_columns(
    dose=pl.Series(FRAME.dose.tolist(), dtype=pl.Enum(LEVELS))
)


def assert_cells(found, expected=FRAME):
    assert found.to_dict("list") == expected.to_dict("list")


def assert_ordered(frame):
    assert frame.dose.cat.ordered and frame.dose.cat.categories.tolist() == LEVELS


FRAMES = {
    "polars": lambda: POLARS,
    "pyarrow": lambda: pa.table(FRAME),
    "record batch": lambda: pa.record_batch(FRAME),
    "pandas on Arrow": lambda: pa.table(FRAME).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("make", FRAMES.values(), ids=FRAMES)
def test_any_arrow_frame_keeps_names_cells_and_order(make):
    assert_cells(Data(make()).frame)
    assert_ordered(as_frame(make()))


def test_polars_categories_and_a_duckdb_query():
    assert_cells(Data(POLARS.cast({"dose": pl.Categorical})).frame)
    query = duckdb.from_df(FRAME).select("a::DECIMAL(9, 4) AS a, b, c, dose")
    pd.testing.assert_frame_equal(Data(query).frame[list("abc")], NUMBERS)
    assert Data(query).frame.dose.tolist() == FRAME.dose.tolist()


def test_decimals_are_numbers_and_days_are_dates():
    prices = [decimal.Decimal(f"{i * i}.25") for i in range(5)]
    days = [datetime.date(2021, 1, 1 + i % 2) for i in range(5)]
    assert Data(pa.table({"price": prices, "day": days})).types == {"price": "continuous"}


def test_arrow_frames_serve_wherever_a_table_does():
    dag, table = causal.DAG(["a --> b", "b --> c"]), POLARS.drop("dose")
    network = causal.fit(dag, table)
    pd.testing.assert_frame_equal(network.predict(table, "c"), causal.fit(dag, NUMBERS).predict(NUMBERS, "c"))
    assert Data.from_covariance(table.corr(), 300).columns == ("a", "b", "c")
    assert Plate("rat", table).columns["a"] == NUMBERS.a.tolist()
    assert causal.Dataset(table).variables == ["a", "b", "c"]


@pytest.mark.parametrize(("table", "message"), [(POLARS.lazy(), "collect"), (POLARS["a"], "this Series")])
def test_what_is_no_table_is_refused(table, message):
    with pytest.raises(DataError, match=message):
        Data(table)


def by_duckdb(table, path):
    duckdb.from_arrow(table).query("cells", f"COPY cells TO '{path}' (PARQUET_VERSION V2)")


WRITERS = {
    "pyarrow.parquet": lambda table, path: pq.write_table(table, path, row_group_size=70),
    "polars.parquet": lambda table, path: pl.from_arrow(table).write_parquet(path),
    "duckdb.parquet": by_duckdb,
    "pandas.feather": lambda table, path: table.to_pandas().to_feather(path),
    "polars.arrow": lambda table, path: pl.from_arrow(table).write_ipc(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_writers_files(tmp_path, name):
    WRITERS[name](pa.table(FRAME).append_column("ok", pa.array(FLAGS)), tmp_path / name)
    found = read_data(tmp_path / name, missing="drop").frame
    assert_cells(found, FRAME.assign(ok=FLAGS)[1:])


def test_files_keep_categories_ordered(tmp_path):
    FRAME.assign(pain=pd.Categorical(CODES, ordered=True)).to_parquet(tmp_path / "pandas.parquet")
    FRAME.to_feather(tmp_path / "pandas.feather")
    POLARS.write_parquet(tmp_path / "polars.parquet")
    for path in tmp_path.iterdir():
        assert_ordered(read_table(path))
    assert read_table(tmp_path / "pandas.parquet").pain.cat.ordered


def test_a_parquet_folder(tmp_path):
    with pytest.raises(DataError, match="no files"):
        read_data(tmp_path)
    pq.write_to_dataset(pa.table(FRAME), tmp_path, partition_cols=["dose"])
    (tmp_path / "_SUCCESS").touch()
    assert_cells(read_data(tmp_path).frame.sort_values(["a", "b"]), FRAME.sort_values(["a", "b"]))
    NUMBERS[["a"]].to_parquet(tmp_path / "other.parquet")
    with pytest.raises(DataError, match="different columns"):
        read_data(tmp_path)


@pytest.mark.parametrize("ending", ["zip", "bz2", "xz", "gz"])
def test_compressed_text(tmp_path, ending):
    FRAME.to_csv(path := tmp_path / f"table.csv.{ending}", index=False)
    assert_cells(read_data(path).frame)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(DataError, match="can't read it"):
        read_data(path)


def test_an_archive_must_hold_one_table(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "tables.zip", "w") as archive:
        archive.writestr("study/first.csv", FRAME.to_csv(index=False))
        archive.writestr("__MACOSX/study/._first.csv", b"\0")
    assert_cells(read_data(path).frame)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("second.csv", "")
    with pytest.raises(DataError, match=r"first.csv, second.csv"):
        read_data(path)


@pytest.mark.parametrize("ending", ["dta", "sav"])
def test_value_labels(tmp_path, ending):
    coded = NUMBERS.assign(dose=CODES, scale=CODES[::-1], town=["", *["north"] * 149, *["south"] * 150])
    labels = {"dose": dict(enumerate(LEVELS)), "scale": {0: "never", 2: "always"}}
    options = {"variable_measure": {"dose": "ordinal"}} if ending == "sav" else {}
    write = getattr(pyreadstat, f"write_{ending}")
    write(coded, str(path := tmp_path / f"study.{ending}"), variable_value_labels=labels, **options)
    data = read_data(path, missing="drop")
    assert_cells(data.frame, coded.assign(dose=FRAME.dose)[1:])
    assert "in scale is 'never'" in data.notes[-1]
    dose = read_table(path).dose.cat
    assert (dose.categories.tolist(), dose.ordered) == (LEVELS, ending == "sav")


def test_stata_codes_that_share_a_label_stay_apart(tmp_path):
    labels = {"dose": {0: "low", 1: "low", 2: "high"}}
    pyreadstat.write_dta(
        NUMBERS.assign(dose=CODES), str(path := tmp_path / "study.dta"), variable_value_labels=labels
    )
    assert read_data(path).frame.dose.tolist() == CODES.tolist()


def test_sas_transport_file(tmp_path):
    pyreadstat.write_xport(NUMBERS, str(path := tmp_path / "study.xpt"))
    pd.testing.assert_frame_equal(read_data(path).frame, NUMBERS)


def test_anndata_gives_the_annotations_that_are_named(tmp_path):
    rows = pd.Index([f"cell{i}" for i in range(300)], object)
    guides = pd.Categorical.from_codes(CODES, pd.Index(["", "a", "b"], object))
    notes = pd.DataFrame({"guide": guides, "depth": CODES}, rows)
    genes = pd.DataFrame(index=NUMBERS.columns.astype(object))
    anndata.AnnData(sparse.csr_matrix(NUMBERS), notes, genes).write_h5ad(path := tmp_path / "screen.h5ad")
    data = read_data(path, targets="guide")
    assert_cells(data.frame, NUMBERS)
    assert data.targets == (("a",), ("b",)) and "depth" in data.notes[-1]
    assert make_sample(Source(file=str(path), targets="guide"), 0).data.targets == data.targets


@pytest.mark.parametrize("ending", ["parquet", "feather", "dta", "sav", "xpt", "sas7bdat", "h5ad"])
def test_broken_and_absent_files(tmp_path, ending):
    with pytest.raises(FileNotFoundError):
        read_data(path := tmp_path / f"table.{ending}")
    path.write_text(FRAME.to_csv())
    with pytest.raises(DataError, match="can't read it as"):
        read_data(path)


@pytest.mark.parametrize(("ending", "extra"), [("sav", "spss"), ("h5ad", "anndata")])
def test_an_absent_extra_is_named(tmp_path, monkeypatch, ending, extra):
    (path := tmp_path / f"table.{ending}").touch()
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(DataError, match=f"extra `{extra}`"):
        read_data(path)
