"""A table as people save it reads as the clean one does, or gets a message that names the cause."""

import numpy as np
import pytest
import sheets
from sheets import read_rows, read_table

import svm_sheet

file = sheets.file  # a fixture

HEADER = "größe,price,kind\n"
BODY = "1.5,20,café\n2.25,-3,tea\n3,4.5,café\n4.5,1e3,tea\n"
CLEAN = HEADER + BODY
X, Y = [[1.5, 20], [2.25, -3], [3, 4.5], [4.5, 1000]], ["café", "tea"] * 2


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


VARIANTS = {
    "clean": CLEAN,
    "no header": BODY,
    "byte-order mark": "\ufeff" + CLEAN,
    "byte-order mark, no header": "\ufeff" + BODY,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "empty rows": "\n" + CLEAN.replace("tea\n", "tea\n,,\n\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": BODY.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "runs of tabs": CLEAN.replace(",", "\t").replace("\t-3", "\t\t-3"),
    "runs of blanks": each_line(lambda line: "  " + line.replace(",", "   ")),
    "blanks after commas": CLEAN.replace(",", ", "),
    "title": "Drinks, as of May\n\n" + CLEAN,
    "padded title": "Drinks,,\n,,\n" + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "quoted decimal commas": each_line(
        lambda s: '"' + s.replace(",", '","').replace(".", ",") + '"'
    ),
    "trailing commas": each_line(lambda line: line + ",,"),
    "row names": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 1),
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_every_variant_reads_as_the_clean_file(file, name):
    layout = read_table(file(CLEAN)).layout
    table = read_table(file(VARIANTS[name]))
    assert (table.X.tolist(), table.y.tolist()) == (X, Y)
    expected = ["x1", "x2"] if "no header" in name else ["größe", "price"]
    assert table.layout.feature_names() == expected
    rows = read_rows(file(VARIANTS[name]), layout)[0]
    assert rows[~np.isnan(rows[:, 0])].tolist() == X


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_then_read(file, encoding):
    with pytest.raises(ValueError, match="--encoding"):
        read_table(file(CLEAN.encode(encoding)))
    assert read_table(file(CLEAN.encode(encoding)), encoding=encoding).y.tolist() == Y


def test_repeated_tabs_in_a_file_of_two_rows(file):
    table = read_table(file("1.5\t2.0\t1\n2.5\t\t3.0\t2\n"))
    assert (table.X.tolist(), table.y.tolist()) == ([[1.5, 2], [2.5, 3]], [1, 2])


@pytest.mark.parametrize("gap", ["?", "", "NA", "NaN"])
@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_missing_value_is_located_or_dropped(file, separator, gap):
    path = file(f"9001,5,1,2\n9002,3,{gap},4\n9003,8,7,4\n".replace(",", separator))
    with pytest.raises(ValueError, match="line 2, column 3 .*--drop-missing"):
        read_table(path)
    table = read_table(path, ignore=[1], drop_missing=True)
    assert (table.X.tolist(), table.y.tolist()) == ([[5, 1], [8, 7]], [2, 4])
    assert "1 row dropped" in " ".join(table.notes)


def test_words_are_coded_only_when_asked(file):
    path = file("low,2,x\nhigh,4,y\nmid,many,z\n")
    with pytest.raises(ValueError, match="(?s)line 1, column 1: 'low'.*--one-hot 1$"):
        read_table(path)
    table = read_table(path, one_hot=[1], classes=["x", "y"])
    assert (table.X.tolist(), table.y.tolist()) == ([[0, 1, 2], [1, 0, 4]], ["x", "y"])
    assert table.layout.feature_names() == ["[x1=high]", "[x1=low]", "x2"]


def test_columns_go_by_name_number_or_range(file):
    path = file("kind,id,a,b,c\nu,7,1,2,3\nv,8,4,5,6\n")
    assert read_table(path, label="kind", ignore=["id", "4-5"]).X.tolist() == [[1], [4]]
    assert read_table(path, label=1, ignore=[2]).y.tolist() == ["u", "v"]


def test_labels_keep_their_text_but_one_number_is_one_class(file):
    assert read_table(file("1,007\n2,7\n3,007\n")).y.tolist() == ["007", "7", "007"]
    assert read_table(file("1,+1\n2,1.0\n3,-1\n")).y.tolist() == [1, 1, -1]


def test_thousands_are_never_guessed(file):
    path = file('a,kind\n"1,250",u\n900,v\n')
    with pytest.raises(ValueError, match="line 2, column 1.*--decimal"):
        read_table(path)
    assert read_table(path, decimal="point").X.tolist() == [[1250], [900]]
    assert read_table(path, decimal="comma").X.tolist() == [[1.25], [900]]
    assert read_table(file("1,250;a\n900;b\n")).X.tolist() == [[1.25], [900]]


def test_a_header_of_numbers_is_asked_about(file):
    path = file("2019,2020,kind\n" + BODY * 3)
    with pytest.raises(ValueError, match="--header"):
        read_table(path)
    assert read_table(path, header=True).layout.feature_names() == ["2019", "2020"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        (HEADER, {}, "no rows"),
        ("1\n2\n", {}, "at least one more"),
        (CLEAN + "1,2\n", {}, "line 6 has 2 fields"),
        (CLEAN + "1,2,3,tea\n", {}, "line 6 has 4 fields"),
        (CLEAN + '1,"2,tea\n', {}, "line 6.*quotation"),
        (CLEAN + "1,inf,tea\n", {}, r"line 6, column 2 \('price'\): 'inf'"),
        (CLEAN + "1,1_0,tea\n", {}, "line 6, column 2"),
        (CLEAN + '1,"2,5",tea\n', {}, "line 6, column 2.*use a decimal point"),
        (CLEAN + "1,2,\n", {}, "line 6, column 3.*--drop-missing"),
        ("1.x5" + BODY[3:], {}, "line 1, column 1"),
        (CLEAN, {"label": "Kind"}, "no column 'Kind'.*'kind'"),
        (CLEAN, {"ignore": [1], "keep": [1]}, "--keep and --ignore"),
        (CLEAN, {"ignore": [0]}, "use 1 to 3"),
        (CLEAN, {"classes": ["tea", "milk"]}, "'milk'.*'café', 'tea'"),
        (CLEAN, {"encoding": "klingon"}, "klingon.*--encoding"),
        (CLEAN.encode("utf-16"), {"encoding": "cp1252"}, "--encoding"),
        (b"PK\3\4\0\0\xff", {}, "save it as UTF-8 CSV"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_a_fault_is_named(file, content, options, message):
    with pytest.raises(ValueError, match=message):
        read_table(file(content), **options)


def test_a_file_past_the_limit_is_refused_unread(file, monkeypatch):
    monkeypatch.setattr(svm_sheet, "_FILE_LIMIT", 10)
    with pytest.raises(ValueError, match="past the limit"):
        read_table(file(CLEAN))


@pytest.mark.parametrize(
    "content",
    [
        "price,note,größe\n20,hi,1.5\n",
        "größe,price\n1.5,20\n",
        "PRICE,Größe\n20,1.5\n",
        "PRICE,GRÖSSE\n20,1.5\n",
        "Price,price,größe\n7,20,1.5\n",
        "1.5,20\n",
        "1.5,20,tea\n",
        "kind,price,größe\n,20,1.5\n",
    ],
)
def test_new_rows_are_matched_by_name_with_or_without_the_label(file, content):
    layout = read_table(file(CLEAN)).layout
    assert read_rows(file(content), layout)[0].tolist() == [[1.5, 20]]


def test_new_rows_are_never_dropped(file):
    layout = read_table(file(CLEAN)).layout
    path = file("größe,price\n1,2\n?,3\n4,5\n")
    with pytest.raises(ValueError, match="line 3, column 1"):
        read_rows(path, layout)
    np.testing.assert_equal(read_rows(path, layout, drop_missing=True)[0][:, 0], [1, np.nan, 4])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("size,price\n1,20\n", "no column is named 'größe'"),
        ("1,2,3,4\n", "4 columns"),
        ("größe,price,price\n1,20,20\n", "two columns are named 'price'"),
        ("größe,price\n1,21\n", "line 2, column 2.*'21' is not a category"),
    ],
)
def test_new_rows_that_do_not_match_are_refused(file, content, message):
    layout = read_table(file(CLEAN), one_hot=["price"]).layout
    with pytest.raises(ValueError, match=message):
        read_rows(file(content), layout)
