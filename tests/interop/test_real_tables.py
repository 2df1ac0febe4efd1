"""One table, as pandas, pyarrow and openpyxl write it."""

import math

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from real_runs import counts, judge, write

COLUMNS = {
    "id": [1, 2, 3, 4, 5],
    "outcome": ["passed", "failed", "failed", "errored", None],
    "reward": [1.0, 0.25, math.nan, None, None],
    "reply": [{"text": "four", "tokens": 1}, {"text": "five", "tokens": 2}, None, None, None],
}


def write_workbook(path):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.append(["Results of the nightly run"])
    sheet.merge_cells("A1:D1")
    sheet.append([])
    sheet.append(list(COLUMNS))
    for *cells, reply in zip(*COLUMNS.values(), strict=True):
        sheet.append([*cells, reply and reply["text"]])
    workbook.save(path)


def test_every_writer_gives_the_same_verdict(sealbook, tmp_path):
    # pandas stores NaN as null, and pyarrow keeps the two apart.
    pd.DataFrame(COLUMNS).to_parquet(tmp_path / "snappy.parquet", compression="snappy")
    pq.write_table(pa.table(COLUMNS), tmp_path / "zstd.parquet", compression="zstd", row_group_size=2)
    write_workbook(tmp_path / "titled.xlsx")
    write(tmp_path, {"plan.txt": "1\n2\n3\n4\n5\n"})

    for name in ["snappy.parquet", "zstd.parquet", "titled.xlsx"]:
        for plan in ["plan.txt", name]:
            verdict = judge(sealbook, plan, [f"{name} --private reply"], flags="--score-field reward")
            assert verdict["counts"] == counts(passed=1, failed=2, errored=1), name
            assert (verdict["missing"], verdict["score"]) == (["5"], 0.25), name
        opened = sealbook.json(f"claim open run {verdict['experiment']} --group reply")["opened"]
        assert [field["id"] for field in opened] == ["1", "2"], name
        assert "four" in opened[0]["text"], name
