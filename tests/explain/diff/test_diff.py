from collections import Counter
from datetime import timedelta
from decimal import Decimal

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.explain.frames import column, counts, table
from workbench.cli.main import main
from workbench.explain.diff import buckets


def test_keys_are_not_run_together():
    old, new = table("select 2 as a, 34 as b"), table("select 23 as a, 4 as b")
    assert wb.diff(old, new, key=["a", "b"]).counts == counts(missing=1, extra=1)


@pytest.mark.parametrize("key", ["id", None])
def test_null_equals_null_as_a_value_and_as_a_key(key):
    rows = table("from (values (null, 'a'), (1, null)) as given(id, value)")
    found = wb.diff(rows, rows, key=key)
    assert found.counts == counts(same=2) and found.equal


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (".5", "0.50"),
        ("0.1::float", "0.10"),
        ("0.1::double + 0.2::double", "0.3::double"),
        ("7::tinyint", "7.000::decimal(38, 3)"),
        ("'0.50'", "0.5"),
        ("true", "1"),
        ("timestamptz '2026-03-01 12:00:00+02:00'", "timestamptz '2026-03-01 10:00:00Z'"),
        ("date '2026-03-01'", "timestamp_ns '2026-03-01 00:00:00'"),
        ("'2026-03-01T12:00:00+02:00'", "timestamp '2026-03-01 10:00:00'"),
        ("'nan'::double", "'nan'::double"),
        ("[1, 2]", "[1, 2]::bigint[]"),
        ("[1, 2]", "'[1,2]'"),
        ("interval 1 day", "'1 day'"),
        ("null::blob", "null::varchar"),
    ],
)
def test_values_are_equal_whatever_holds_them(old, new):
    assert wb.diff(column(old), column(new), key="id").equal
    assert wb.diff(column(old), column(new)).equal


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("null::varchar", "''"),
        ("'école'", "'École'"),
        ("'K7'", "'K7 '"),
        ("'00420'", "420"),
        ("9007199254740993", "9007199254740992::double"),
        ("90071992547409931.10", "90071992547409931.11"),
        ("0::decimal(38, 0)", "-1::decimal(38, 0)"),
        ("timestamp_ns '2026-03-01 10:00:00.000000001'", "timestamp '2026-03-01 10:00:00'"),
        ("'2026-03-01 10:00:00.000000001Z'::timestamptz_ns", "timestamp '2026-03-01 10:00:00'"),
        ("[]::int[]", "null::int[]"),
        ("unhex('ab')", "'ab'"),
        ("'bab'", "unhex('ab')"),
        ("unhex('12')", "12"),
        ("12::double", "unhex('12')"),
        ("''::blob", "''"),
        ("[unhex('12')]", r"['\x12']"),
        ("{'a': 'x'}", "{'a': 'x'::blob}"),
        ("interval 1 day", """'"1 day"'"""),
    ],
)
def test_values_that_differ_are_never_taken_as_equal(old, new):
    assert wb.diff(column(old), column(new), key="id").counts == counts(changed=1)


@pytest.mark.parametrize("key", ["id", None])
def test_a_collation_hides_no_difference(tmp_path, key):
    with duckdb.connect(tmp_path / "both.duckdb") as database:
        for name, text in (("old", "a"), ("new", "A")):
            database.execute(f"create table {name} (id int, x varchar collate nocase)")
            database.execute(f"insert into {name} values (1, '{text}')")
    found = wb.diff(*(wb.File(tmp_path / "both.duckdb", table=name) for name in ("old", "new")), key=key)
    assert not found.equal and [cause.reason for cause in found.causes] == ["case"]


def test_texts_that_duckdb_hashes_alike_are_told_apart():
    texts = "select '2026-00' || a || '-000000' || b as value from range(10) x(a), range(10) y(b)"
    pairs = f"from ({texts}) x, ({texts}) y where x.value <> y.value order by x.value, y.value"
    old, new = (table(f"select x.value || y.value as id, {side}.value {pairs}") for side in "xy")
    assert wb.diff(old, new, key="id").counts == counts(changed=9900)


def test_bytes_and_their_hex_text_are_told_apart_everywhere(ws):
    raw, spelt = column("unhex('ab')", "null"), column("'ab'", "null")
    found = wb.diff(raw, spelt, key="id")
    assert [(cause.reason, cause.rows) for cause in found.causes] == [("bytes as text", 1)]
    assert "Bytes equal only bytes" in found.notes[0]
    for key in ("value", None):
        assert wb.diff(raw, spelt, key=key).counts == counts(same=1, missing=1, extra=1)

    def run(old, new, demand):
        return ws.run(
            demand(wb.Flow("f").source("A", old).source("B", new).on_failure(raise_exception=False))
        )

    def same_rows(flow):
        return flow.same_rows("A", "B", key="id")

    assert [cause.reason for cause in run(raw, spelt, same_rows).explain().causes] == ["bytes as text"]
    assert run(raw, raw, same_rows).status == "Passed"
    assert run(column("null::blob"), column("null::varchar"), same_rows).status == "Passed"
    assert (
        run(raw, spelt, lambda flow: flow.check("A", wb.checks.References("value", "B"))).status == "Failed"
    )


def test_three_copies_against_one():
    one = table("select 1 as id, 'a' as value")
    three = pa.concat_tables([one] * 3)
    assert wb.diff(three, one).counts == counts(same=1, missing=2)
    keyed = wb.diff(three, one, key="id")
    assert keyed.counts == counts(duplicated=1) and len(keyed.duplicated) == 3
    assert "Rows of the source share their id" in str(keyed)


@pytest.mark.parametrize("key", ["id", None])
def test_two_rows_against_an_empty_table(key):
    rows = column("'a'", "'b'")
    found = wb.diff(rows, rows.slice(0, 0), key=key)
    assert found.counts == counts(missing=2)
    assert found.causes[0].text == "2 rows of the source are missing from the target. Not one row is left."


@pytest.mark.parametrize("key", ["order_id", None])
def test_faults_that_cancel_in_a_count(key):
    loaded = table("from orders where order_id % 125 <> 7 union all from orders where order_id % 125 = 60")
    assert "500 = 500, but 4 lost and 4 doubled." in str(wb.diff(table("from orders"), loaded, key=key))


def test_a_row_that_repeats_only_a_key_is_not_called_a_copy():
    loaded = table("from orders union all select * replace (0.0 as amount) from orders where order_id = 8")
    (cause,) = wb.diff(table("from orders"), loaded, key="order_id").causes
    assert cause.text.startswith("1 row of the target repeats the order_id of another")


def test_mapping_ignoring_and_columns_of_one_side():
    loaded = table("select order_id as ID, amount as net, 'x' as customer, 1 as batch from orders")
    mapping = {"order_id": "id", "amount": "net"}
    found = wb.diff(table("from orders"), loaded, key="id", columns=mapping, ignore=["customer", "day"])
    assert found.counts == counts(same=500) and not found.equal
    assert (found.only_in_source, found.only_in_target) == (("region", "product_id"), ("batch",))


def test_tolerances_include_their_end_and_spare_whole_numbers():
    old = table("select 1 as id, 1.00::double as price, 5 as units, timestamp '2026-03-01 10:00:00' as seen")
    new = table("select 1 as id, 1.01::double as price, 6 as units, timestamp '2026-03-01 10:00:02' as seen")

    def changed(tolerance):
        return set(wb.diff(old, new, key="id", tolerance=tolerance).by_column)

    assert changed(0.01) == changed(5) == {"units", "seen"}
    assert changed(0.009) == {"price", "units", "seen"}
    assert changed({"units": 1, "seen": timedelta(seconds=2)}) == {"price"}
    assert wb.diff(column("1.0"), column("null::double"), key="id", tolerance=9).counts == counts(changed=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key": "order_di"}, "Did you mean order_id"),
        ({"ignore": "amont"}, "Did you mean amount"),
        ({"sensitive": "costumer"}, "Did you mean customer"),
        ({"columns": {"amount": "net"}}, "No column net in the target"),
        ({"columns": ["amount"]}, "columns= takes"),
        ({"tolerance": 1}, "needs a key"),
        ({"key": "order_id", "tolerance": -1}, "not negative"),
        ({"key": "order_id", "tolerance": "a bit"}, "A tolerance is a number"),
        ({"key": "order_id", "tolerance": {"region": 1}}, "region cannot take"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.diff(table("from orders"), table("from orders"), **options)


def test_all_rows_come_as_exact_frames_after_the_files_have_gone(tmp_path):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_text('id,"Net ""Amt""",rowid\n1,0.10,a\n2,2.50,b\n3,3.00,c\n', encoding="utf-8")
    new.write_text('id,"Net ""Amt""",rowid\n1,0.10,a\n2,2.55,b\n4,4.00,d\n', encoding="utf-8")
    with wb.diff(old, new, key="id") as found:
        old.unlink()
        assert found.by_column == {'Net "Amt"': 1}
        assert found.missing.to_numpy().tolist() == [[3, Decimal(3), "c"]]
        assert found.extra.id.tolist() == [4]
        assert found.changed.to_numpy().tolist() == [[2, Decimal("2.5"), Decimal("2.55"), "b", "b"]]
        assert found.rows().difference.tolist() == ["changed", "missing", "extra"]
    with pytest.raises(wb.WorkbenchError, match="closed"):
        found.rows()


def test_pages_follow_the_key_and_can_be_filtered(monkeypatch):
    monkeypatch.setattr("workbench.explain.diff.pages._CHUNK", 16)
    loaded = table(
        "select * replace (if(order_id % 2 = 0, -amount, amount) as amount, "
        "if(order_id % 3 = 0, 'x', customer) as customer) from orders where order_id < 490"
    )
    found = wb.diff(table("from orders"), loaded, key="order_id")
    pages = [found.page(column="amount", offset=offset, limit=40) for offset in range(0, 300, 40)]
    assert [int(row.old[0]) for page in pages for row in page.rows] == list(range(0, 490, 2))
    assert {page.total for page in pages} == {245}
    assert pages[0].rows[0].changed == {"amount", "customer"}
    assert [row.new for row in found.page("missing").rows] == [None] * 10
    assert found.page("extra") == (0, found.columns, ())


def test_a_sensitive_column_is_masked_everywhere():
    loaded = table(
        "select * replace (upper(customer) as customer) from orders where customer <> 'Customer 13'"
    )
    found = wb.diff(table("from orders"), loaded, key="order_id", sensitive="customer")
    shown = f"{found} {found.causes} {found.page()} {found.rows().to_csv()} {found.missing.to_csv()}"
    assert "only the letter case differs" in shown and "customer 1" not in shown.lower()


def test_a_key_that_changed_is_found_out():
    old = table(
        "select lpad(order_id::varchar, 3, '0') as id, customer, amount from orders where order_id > 0"
    )
    found = wb.diff(
        old, table("select order_id as id, customer, amount from orders where order_id > 0"), key="id"
    )
    assert found.counts == counts(same=400, missing=99, extra=99)
    assert [(cause.reason, cause.rows) for cause in found.causes] == [("leading zeros", 99)]


@pytest.mark.parametrize("key", ["order_id", "code"])
def test_large_inputs_get_the_same_result_by_buckets(monkeypatch, key):
    coded = "select *, 'K' || order_id as code from orders"
    twice = f"{coded} union all {coded} where order_id = 300"
    old = table(twice)
    raised = "amount + (order_id = 5)::int as amount"
    new = table(f"select * replace ({raised}) from ({twice}) where order_id not in (6, 7)")
    expected = wb.diff(old, new, key=key).counts
    monkeypatch.setattr(buckets, "MANY_ROWS", 0)
    assert wb.diff(old, new, key=key).counts == expected == counts(496, 1, 2, 0, 1)
    assert wb.diff(old, old).equal


@pytest.mark.parametrize("change", ["-amount as amount", "order_id + 70000 as order_id"])
def test_large_inputs_with_no_key_get_the_same_causes_by_buckets(monkeypatch, change):
    changed = f"select * replace ({change}) from orders where order_id in (5, 300)"
    old, new = (
        table("from orders"),
        table(f"from orders where order_id not in (5, 6, 300) union all {changed}"),
    )
    expected = wb.diff(old, new).causes
    monkeypatch.setattr(buckets, "MANY_ROWS", 0)
    assert wb.diff(old, new).causes == expected
    assert [(cause.kind, cause.rows) for cause in expected] == [("lost", 1), ("changed", 2)]


def test_rows_with_no_unique_column_are_paired_whichever_column_changed():
    bits = ", ".join(f"(hash(order_id, {n}) % 2)::int as bit{n}" for n in range(30))
    old = table(f"select {bits} from orders")
    new = table(f"select * replace (bit27 + 2 * bit0 * bit1 as bit27) from (select {bits} from orders)")
    assert [(cause.kind, cause.column) for cause in wb.diff(old, new).causes] == [("changed", "bit27")]


def test_a_column_may_have_the_name_of_a_heading():
    old, new = (table(f"select 1 as difference, {n} as value") for n in (1, 2))
    assert wb.diff(old, new, key="difference").rows().values.tolist() == [["changed", 1, 1, 2]]


def test_an_error_shows_no_sensitive_value(tmp_path):
    (tmp_path / "pay.csv").write_text("id,pay\n1,9l7.25\n")
    pay = wb.File(tmp_path / "pay.csv", types={"pay": "decimal"})
    with pytest.raises(wb.WorkbenchError, match="line 2: '•••' is not a number"):
        wb.diff(pay, pay, sensitive="pay")


_rows = st.lists(
    st.tuples(st.sampled_from([None, 0, 1, 2, 3]), st.sampled_from([None, "", "a", "A"])), max_size=7
)


@settings(max_examples=25)
@given(_rows, _rows)
def test_counts_agree_with_plain_python(old, new):
    frames = [
        pd.DataFrame(rows, columns=["id", "value"]).astype({"id": "Int64", "value": "str"})
        for rows in (old, new)
    ]
    ours, theirs = Counter(old), Counter(new)
    whole = counts((ours & theirs).total(), 0, (ours - theirs).total(), (theirs - ours).total())
    assert wb.diff(*frames).counts == whole
    keyed = counts()
    for key in {key for key, _ in old + new}:
        left, right = ([row for row in rows if row[0] == key] for rows in (old, new))
        if not (left and right):
            keyed["missing" if left else "extra"] += len(left + right)
        else:
            keyed["duplicated" if len(left + right) > 2 else "same" if left == right else "changed"] += 1
    assert wb.diff(*frames, key="id").counts == keyed


def test_fine_differences_are_not_rounded_away():
    text, moment = column("'2026-01-01 10:00:00.1234567'"), column("timestamp '2026-01-01 10:00:00.123456'")
    assert not wb.diff(text, moment).equal
    assert wb.diff(column("'2026-01-01 10:00:00.1234560'"), moment).equal
    small, larger = column("1e-17"), column("9e-17")
    assert [wb.diff(small, larger, key="id", tolerance=gap).equal for gap in (1e-20, 1e-16)] == [False, True]


def test_a_column_is_paired_with_its_exact_namesake_first():
    both = table('select 1 as a, 2 as "a "')
    assert wb.diff(both, both).equal


@pytest.mark.parametrize(
    ("old", "new", "options", "differ"),
    [
        ("0.3::decimal(9, 2)", "0.1::double + 0.2", {}, False),
        ("0.3::decimal(9, 2)", "0.300000000000001::double", {}, True),
        ("0.30000000000000001::decimal(20, 17)", "0.3::double", {}, True),
        ("9007199254740993", "9007199254740992::double", {}, True),
        ("'nan'::double", "'nan'::double", {}, False),
        ("'inf'::double", "1e308", {}, True),
        ("0::double", "-0.0::double", {}, False),
        ("0::double", "null::double", {}, True),
        ("0.1::float", "0.1::double", {}, False),
        ("1.00::decimal(9, 2)", "1.01::double", {"tolerance": 0.01}, False),
        ("1.00::decimal(9, 2)", "1.02::double", {"tolerance": 0.01}, True),
        ("'0.50'", "0.5", {}, False),
        ("'a'", "'A'", {}, True),
        ("[1, 2]", "[1, 3]", {}, True),
    ],
)
@pytest.mark.parametrize("width", [1, 40])
def test_many_alike_columns_are_compared_as_one_is(old, new, options, differ, width):
    def rows(value, note):
        return table(
            f"select 1 as id, {', '.join(f'{value} as c{at}' for at in range(width))}, {note} as note"
        )

    found = wb.diff(rows(old, "date '2026-01-01'"), rows(new, "date '2026-01-02'"), key="id", **options)
    changed = [*(f"c{at}" for at in range(width * differ)), "note"]
    assert list(found.by_column) == changed and found.page().rows[0].changed == set(changed)


def test_columns_past_those_examined_are_counted_together():
    def rows(step):
        cells = (f"{step} * (id < {3 if at < 30 else 1 + at % 2})::int as c{at}" for at in range(40))
        return table(f"select id, {', '.join(cells)} from range(5) as ids(id)")

    last = wb.diff(rows(0), rows(1), key="id").causes[-1]
    assert last.rows == 2 and "c31, c33, c35 and 7 more" in last.text


def test_it_says_which_parts_of_a_file_it_did_not_compare(tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        for name in ("one", "two"):
            pd.DataFrame({"id": [1]}).to_excel(writer, sheet_name=name, index=False)
    first = wb.File(book, sheet="one")
    assert "Left out of the source, and not compared: 1 other sheet." in str(wb.diff(book, first))


def test_workbooks_are_not_equal_for_their_first_sheets(ws, tmp_path):
    old, new, plain = (str(tmp_path / f"{name}.xlsx") for name in ("old", "new", "plain"))
    for book, last in ((old, [1]), (new, [2]), (plain, [])):
        with pd.ExcelWriter(book) as writer:
            pd.DataFrame({"id": [1]}).to_excel(writer, sheet_name="one", index=False)
            pd.DataFrame({"id": last} if last else {}).to_excel(writer, sheet_name="two", index=False)
    for pair in ((old, new), (plain, new), (old, plain)):
        with pytest.raises(wb.WorkbenchError, match="has the sheets one and two"):
            wb.diff(*pair)
        flow = wb.Flow("books").source("A", pair[0]).source("B", pair[1]).same_rows("A", "B")
        with pytest.raises(wb.WorkbenchError, match="has the sheets one and two"):
            ws.run(flow)
        assert not wb.diff_all(*pair).equal
    assert wb.diff(plain, plain).equal and wb.diff_all(old, old).equal
    sheets = (["--source-table", name, "--target-table", name] for name in ("one", "two"))
    codes = [CliRunner().invoke(main, ["diff", old, new, *x]).exit_code for x in ([], ["--all"], *sheets)]
    assert codes == [2, 1, 0, 1]


def test_names_that_differ_only_in_case_pair_by_spelling(tmp_path):
    old = pd.DataFrame({"a": [1], "A": [2]})
    for names, equal in ((["A", "a"], False), (["a", "A"], True)):
        (new := old.set_axis(names, axis=1)).to_csv(file := tmp_path / "new.csv", index=False)
        assert wb.diff(old, new).equal == wb.diff(old, file).equal == equal
        for name, frame in (("old", old), ("new", new)):
            frame.to_parquet(tmp_path / f"{name}.parquet")
        assert wb.diff(tmp_path / "old.parquet", tmp_path / "new.parquet").equal == equal
    assert wb.diff(old, old[["A", "a"]]).equal


def test_a_long_whole_float_is_quoted_with_the_digits_that_were_compared():
    old, new = (pd.DataFrame({"id": [1], "v": [v]}) for v in (1234567890123450, 1234567890123452.0))
    assert "1234567890123450 → 1234567890123452" in str(wb.diff(old, new, key="id"))
