"""Files as pandas, R, NumPy, Excel, Weka and LIBSVM write them."""

import csv
import io
import re
import tracemalloc

import numpy as np
import pytest
import sheets
from numpy.testing import assert_array_equal
from sheets import follow_advice, read_rows, read_table, write

from sqssvm import TooLargeError
from svm_classifiers import SQSSVM

file = sheets.file  # a fixture


def assert_accounts_for_every_line(text, message):
    total, parts = re.search(r"(\d+) lines?: ([^;)]*)", message).groups()
    assert int(total) == len(text.splitlines()) == sum(map(int, re.findall(r"\d+", parts)))


# ---- Seeded tables, through each program's writer ------------------------------------------------


def random_table(seed):
    rng = np.random.default_rng(seed)
    rows, width = rng.integers(12, 20), rng.integers(2, 6)
    X = np.round(rng.normal(size=(rows, width)) * 10.0 ** rng.integers(0, 3, width), 2)
    X[:, 1:] = np.round(X[:, 1:]) if seed % 3 == 0 else X[:, 1:]
    labels = [[0, 1], [-1, 1], ["no", "yes"], ["a b", "c,d", "é"]][seed % 4]
    return X, np.sort(np.resize(labels, rows)).tolist(), [f"v {j}" for j in range(width)]


def joined(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def body(X, y):
    return [[*row, label] for row, label in zip(X.tolist(), y, strict=True)]


def with_index(X, y, kind=int):
    return [[kind(i), *row] for i, row in enumerate(body(X, y))]


def excel(X, y, names):
    rows = [[str(cell).replace(".", ",") for cell in row] for row in body(X, y)]
    empty = [""] * (len(names) + 1)
    rows = [["Results", *empty[1:]], empty, [*names, "kind"], *rows[:5], empty, *rows[5:], empty]
    return "\ufeff" + joined([[*row, ""] for row in rows], delimiter=";", lineterminator="\r\n")


def savetxt(X, y, **options):
    text = io.StringIO()
    np.savetxt(text, np.c_[X, y], **options)
    return text.getvalue()


QUOTED = {"quoting": csv.QUOTE_NONNUMERIC}
WRITERS = {
    "pandas": lambda X, y, names: joined([["", *names, "kind"], *with_index(X, y)]),
    "pandas, array": lambda X, y, names: joined(
        [["", *range(len(names)), "target"], *with_index(X, y)]
    ),
    "pandas, no index": lambda X, y, names: joined([[*range(len(names)), "label"], *body(X, y)]),
    "pandas, concat": lambda X, y, names: joined([[*range(len(names)), 0], *body(X, y)]),
    "pandas, no header": lambda X, y, names: joined(body(X, y), delimiter="\t"),
    "write.csv": lambda X, y, names: joined(
        [["", *names, "kind"], *with_index(X, y, str)], **QUOTED
    ),
    "write.table": lambda X, y, names: joined(
        [[*names, "kind"], *with_index(X, y, str)], delimiter=" ", **QUOTED
    ),
    "pandas, joined": lambda X, y, names: joined(
        [["", *range(len(names)), "target"], *with_index(X, y, lambda i: i % 7)]
    ),
    "write.table, joined": lambda X, y, names: joined(
        [[*names, "kind"], *with_index(X, y, lambda i: str(i % 7 + 1))], delimiter=" ", **QUOTED
    ),
    "Excel": excel,
    "savetxt": lambda X, y, names: savetxt(X, y),
    "savetxt, names": lambda X, y, names: savetxt(
        X, y, delimiter=",", header=",".join([*names, "kind"]), footer="the end"
    ),
}


def written(writer):
    for seed in range(4):
        X, y, names = random_table(seed)
        if not (writer.startswith("savetxt") and isinstance(y[0], str)):
            yield X, y, WRITERS[writer](X, y, names)


@pytest.mark.parametrize("writer", WRITERS)
def test_each_writers_table_is_read_whole_and_gives_a_new_row_for_each_row(file, writer):
    for X, y, text in written(writer):
        path = file(text)
        table = follow_advice(path)
        assert (table.X.tolist(), table.y.tolist()) == (X.tolist(), y), text
        assert_accounts_for_every_line(text, "; ".join(table.notes))
        assert_array_equal(follow_advice(path, drop_missing=True, classes=set(y)).X, X)
        blanks = [5, len(X)] if writer == "Excel" else []
        assert_array_equal(read_rows(path, table.layout)[0], np.insert(X, blanks, np.nan, axis=0))
        assert_array_equal(read_rows(file(joined(X.tolist())), table.layout)[0], X)


@pytest.mark.parametrize("header", ["", "u,v\n"])
def test_gaps_and_empty_rows_keep_their_places(file, header):
    layout = read_table(file("u,v,kind / 1.5,red,a / 2.5,blue,b"), one_hot=["v"]).layout
    blank, rng = [np.nan] * 3, np.random.default_rng(0)
    kinds = {"1.5,red": [1.5, 0, 1], "7,blue": [7, 1, 0], ",": blank, "NA,red": blank}
    kinds |= {"2,pink": blank, "?,?": blank, "3,": blank, ",pink": blank}
    for _ in range(12):
        lines = rng.permutation([*rng.choice(list(kinds), 3), "1.5,red", "7,blue", "7,blue"])
        text = header + "\n".join(lines)
        X, notes = read_rows(file(text), layout, drop_missing=True)
        assert_array_equal(X, [kinds[line] for line in lines], text)
        if np.isnan(X).any():
            assert_accounts_for_every_line(text, notes[0])


# ---- Structure -----------------------------------------------------------------------------------

ROWS = " / 1.5,2.5,a / 3.5,0.5,b"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",0,1,target / 0,1.5,2.5,a / 1,3.5,0.5,b", ["0", "1"]),
        ('"u" "v" "kind" / "1" 1.5 2.5 "a" / "2" 3.5 0.5 "b"', ["u", "v"]),
        ('"u" "v" "kind" / "Fiat 128" 1.5 2.5 "a" / "Volvo" 3.5 0.5 "b"', ["u", "v"]),
        ("# made in May / # u,v,kind" + ROWS, ["u", "v"]),
        ("% a note, with commas, and more" + ROWS, ["x1", "x2"]),
        ('# a "quotation / #note / u,v,kind' + ROWS + " / # the end", ["u", "v"]),
        ("# of rooms,% of area,kind" + ROWS, ["# of rooms", "% of area"]),
        ("Survey,, / ,May, / u,v,kind" + ROWS, ["u", "v"]),
        ("Survey" + ROWS, ["x1", "x2"]),
        ('"u\nin mm",v,kind' + ROWS, ["u\nin mm", "v"]),
    ],
)
def test_the_header_is_found_and_every_line_is_counted(file, text, names):
    table = read_table(file(text))
    assert (table.X.tolist(), table.y.tolist()) == ([[1.5, 2.5], [3.5, 0.5]], ["a", "b"])
    assert table.layout.feature_names() == names
    assert_accounts_for_every_line(text.replace(" / ", "\n"), table.notes[1])


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2,0 / 5,1,2,0 / 0,1,7,1",
        "0,1,2,label / 5,1,2,a / 0,1,7,b",
        ",1940,1950,1960,1970 / food,5,1,2,0 / rent,0,1,7,1",
        "0,1,2,label / 0,5,1,2,a / 1,0,1,7,b",
    ],
)
def test_names_that_are_numbers_are_asked_about_and_never_a_row(file, text):
    with pytest.raises(ValueError, match="line 1 .*--header or --no-header"):
        read_table(file(text), drop_missing=True)
    assert read_table(file(text), header=True).X.tolist() == [[5, 1, 2], [0, 1, 7]]


def test_a_table_of_words_has_a_header_only_if_its_first_line_is_unlike_the_rest(file):
    rows = "red,big,a / blue,small,b / " * 6
    assert len(read_table(file(rows), keep=["1-2"]).y) == 12
    assert len(read_table(file("hue,size,kind / " + rows), keep=["1-2"]).y) == 12


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3,class / 1.5,2,1,a / 3.5,0,2,b",
        "2019,2020,kind / 5,1,a / 0,1,b / 4,4,b",
        "hue,size,kind / red,big,a / blue,small,b",
        ",0,1 / 5,1,0 / 7,0,1",
        ",142.2,144.8,147.3" + "".join(f" / 9.{i},0,{i % 3},{i}" for i in range(10)),
    ],
)
def test_a_line_that_may_hold_names_is_asked_about_even_above_few_rows(file, text):
    with pytest.raises(ValueError, match="line 1 .*--header or --no-header"):
        read_table(file(text), drop_missing=True)


@pytest.mark.parametrize(
    "text",
    [
        "1,2,a / 3,4,b",
        "1,2,3,a / 4,5,6,b / 7,8,9,c",
        "1,2,a / 3.5,4,b / 5.5,6,b",
        "0,1,b / 0,0,a / 1,0,b / 1,1,a",
        ",1 / 5,0 / 5,0",
        ",yes" + " / 0,no / 1,yes / 1,no" * 4,
    ],
)
def test_a_plain_small_table_needs_no_question(file, text):
    assert len(read_table(file(text), fill_missing=True).y) == text.count("/") + 1


def test_a_numbered_header_comes_again_only_if_no_row_could_equal_it(file):
    assert len(read_table(file("0,1 / 1,0 / 0,1"), header=True).y) == 2
    with pytest.raises(ValueError, match="line 14 repeats the header"):
        follow_advice(file(("0,1,label" + ROWS * 6 + " / ") * 2))


def test_a_column_named_x1_keeps_its_name_beside_row_names(file):
    text = ",x1,x2,kind / 0,1.5,2.5,a / 1,3.5,0.5,b"
    X, _, layout, _ = read_table(file(text))
    assert layout.feature_names() == ["x1", "x2"]
    assert_array_equal(read_rows(file(text), layout)[0], X)
    assert read_rows(file("x2,x1 / 7,8"), layout)[0].tolist() == [[8, 7]]


@pytest.mark.parametrize("rows", [1, 5])
def test_a_mark_that_could_group_thousands_is_always_asked_about(file, rows):
    path = file("u;kind" + " / 316.307;a / 43.651;b / 43.651;a" * rows)
    with pytest.raises(ValueError, match="line 2, column 1.*\nadd: --decimal MARK$"):
        read_table(path)
    assert read_table(path, decimal="point").X[0, 0] == 316.307
    assert read_table(path, decimal="comma").X[0, 0] == 316307
    layout = read_table(file("u;kind / 1;a / 2;b")).layout
    with pytest.raises(ValueError, match="--decimal"):
        read_rows(file("3.500;a / " * rows), layout)


def test_savetxts_labels_are_whole_numbers(file):
    path = file(savetxt([[0.5], [1.5], [2.5]], [1, -1, 2]))
    assert read_table(path, classes=["1", "-1"]).y.tolist() == [1, -1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("u,v,kind" + ROWS + " / u,v,kind" + ROWS, {}, "line 4 repeats the header"),
        ("u,v,kind" + ROWS + " / u,v,kind", {"classes": ["a", "b"]}, "line 4 repeats the header"),
        ("u,v" + ROWS, {"drop_missing": True}, "line 1 may be a header, but has 2 fields"),
        ("u,v / 7,1,a / 3,2,b / 7,4,b", {"header": True}, "line 1 may be a header, but has 2"),
        ("u,v,kind / mm,kg,-" + ROWS, {}, "line 2, column 1.*second header, or units"),
        ("u,kind / 1," + "x" * 200_000, {}, "line 2: field larger than field limit"),
        ("u,v,kind / 1,,a / ,2,b", {"drop_missing": True}, "no row is left.*2 rows dropped"),
        ("u,v,kind / 1,,a / 2,,b", {"fill_missing": True}, r"column 2 \('v'\).*\nadd: --ignore 2"),
        ("u,v,kind / 1,2, / 2,3,", {}, "(?s)column 3.*--label"),
        ("u,kind / 1e999,a / 2,b", {}, "line 2, column 1.*not a number"),
        ("u,v,kind" + ROWS + " / Source: us,,", {}, "line 4.*\nadd: --drop-missing$"),
        ("1 1:2 1:3 / 2 1:4", {}, "line 1 gives index 1 twice"),
        ("1 1:2 / 2 1:4 / 1 1:3 x", {}, "line 3: 'x' is not LIBSVM"),
        ("@attribute u real / @attribute k {a,b} / @data / {0 1, 1 a}", {}, "line 4 is sparse"),
        ("@attribute u real / @attribute k {a,b} / 1,a", {}, "line 3: need .*@data"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named(file, text, options, message):
    with pytest.raises(ValueError, match=message):
        read_table(file(text), **options)


def test_a_wide_table_is_read_whole_though_a_line_passes_the_limit_for_a_cell(file):
    values, names = np.eye(3, 300) + 0.5, [f"g{j:0500}" for j in range(300)]
    assert len("".join(names)) > csv.field_size_limit()
    path = file(joined([names, *values.tolist()]))
    assert np.array_equal(read_rows(path, read_table(path, label=300).layout)[0], values[:, :-1])


# ---- ARFF, KEEL and LIBSVM -----------------------------------------------------------------------


def test_arff_gives_names_and_categories(file):
    text = (
        "% note / a stray note / @RELATION r / @attribute 'u v' numeric / "
        "@attribute hue {red, 'dark, blue', green} / @attribute kind {a, b} / @data / "
        "1.5, red, a / % note / 3.5,'dark, blue',b % note / ?,red,b"
    )
    X, y, layout, notes = read_table(file(text), drop_missing=True)
    assert layout.feature_names() == ["u v", "[hue=dark, blue]", "[hue=green]", "[hue=red]"]
    assert (X.tolist(), y.tolist()) == ([[1.5, 0, 0, 1], [3.5, 1, 0, 0]], ["a", "b"])
    assert_accounts_for_every_line(text.replace(" / ", "\n"), notes[1])
    assert read_rows(file("hue,u v / green,2"), layout)[0].tolist() == [[2, 0, 1, 0]]


def test_keel_names_its_output(file):
    text = (
        "@relation r / @attribute kind{a,b} / @attribute u real[0.0, 4.0] / @inputs u / "
        "@outputs kind / @data / a, 1.5 / b, <null> / b, 3.5"
    )
    table = read_table(file(text), fill_missing=True)
    assert (table.X.tolist(), table.y.tolist()) == ([[1.5], [2.5], [3.5]], ["a", "b", "b"])


def test_libsvm_rows_may_stop_short_or_go_further(file):
    X, y, layout, _ = read_table(file("+1 1:0.5 3:2 / -1 2:1 # note / -1"))
    assert (X.tolist(), y.tolist()) == ([[0.5, 0, 2], [0, 1, 0], [0, 0, 0]], [1, -1, -1])
    assert read_rows(file("0 2:7 / 1:4"), layout)[0].tolist() == [[0, 7, 0], [4, 0, 0]]
    X, notes = read_rows(file("1 1:4 5:9"), layout)
    assert X.tolist() == [[4, 0, 0]] and "ignored 2 features" in notes[1]


def test_libsvm_may_count_from_zero(file):
    X, _, layout, _ = read_table(file("1 0:5 / 2 1:6"))
    assert X.tolist() == [[5, 0], [0, 6]]
    assert read_rows(file("1 1:7"), layout)[0].tolist() == [[0, 7]]
    with pytest.raises(ValueError, match="index 0"):
        layout = read_table(file("1 1:5 / 2 2:6")).layout
        read_rows(file("1 0:7"), layout)


@pytest.mark.parametrize("index", [10**6, 10**25])
def test_a_huge_libsvm_index_is_refused_before_anything_is_built(file, index):
    tracemalloc.start()
    with pytest.raises(TooLargeError, match=f"largest index is {index}"):
        read_table(file(f"1 1:1 / -1 {index}:1"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


# ---- What the model knows ------------------------------------------------------------------------


def test_a_first_row_of_known_categories_is_a_row(file):
    layout = read_table(file("red,big,a / blue,small,b / " * 3), one_hot=["1-2"]).layout
    X, _ = read_rows(file("red,big / blue,small / blue,small"), layout)
    assert X.tolist() == [[0, 1, 1, 0], [1, 0, 0, 1], [1, 0, 0, 1]]
    with pytest.raises(ValueError, match="--header or --no-header"):
        read_rows(file("pink,tiny / blue,small"), layout, drop_missing=True)


def test_a_row_is_not_taken_for_names_that_are_numbers(file):
    layout = read_table(file("0,1,kind" + ROWS), header=True).layout
    assert read_rows(file("0,1 / 2.5,3"), layout)[0].tolist() == [[2.5, 3]]
    assert read_rows(file("0,0 / 2.5,3"), layout)[0].tolist() == [[0, 0], [2.5, 3]]
    with pytest.raises(ValueError, match="--header or --no-header"):
        read_rows(file("1,0 / 2.5,3"), layout)


def test_a_labelled_row_is_not_taken_for_names_that_are_numbers(file):
    layout = read_table(file("0,1,kind" + ROWS), header=True).layout
    assert read_rows(file(",0,1 / 0,0,1"), layout)[0].tolist() == [[0, 1]]
    for text in ("0,1,a / 2.5,3,b", "2.5,0,1 / 1.5,1,0"):
        with pytest.raises(ValueError, match="--header or --no-header"):
            read_rows(file(text), layout)


def test_names_that_are_numbers_are_known_again_beside_any_index(file):
    path = file(",450,550,650 / 0.5,1,2,0 / 1.5,3,4,1")
    assert read_rows(path, read_table(path, header=True).layout)[0].tolist() == [[1, 2], [3, 4]]


def test_a_remark_among_new_rows_gets_no_answer(file):
    layout = read_table(file("u,v,kind" + ROWS)).layout
    X, _ = read_rows(file("1,2 / #note / 3,4"), layout, drop_missing=True)
    assert X.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("rows", "text"),
    [("red,0 / blue,1", "hue,kind / red,1"), ("r,s,t,a / u,v,w,b", "A,B,C / r,s,t / r,s,t")],
)
def test_a_model_of_nameless_categories_knows_a_plain_header(file, rows, text):
    layout = read_table(file(f"{rows} / {rows}"), one_hot=[f"1-{rows.count(',') // 2}"]).layout
    assert len(read_rows(file(text), layout)[0]) == text.count("/")


@pytest.mark.parametrize(("text", "row"), [("Results / u / 4", 4), ("May 2 /  / u / 4,5", 4.5)])
def test_a_single_column_may_have_a_title(file, text, row):
    layout = read_table(file("u,kind / 1.5,a / 2.5,b")).layout
    assert read_rows(file(text), layout, drop_missing=True)[0].tolist() == [[row]]


def test_new_names_are_matched_by_position_past_the_row_names(file):
    layout = read_table(file(ROWS[3:])).layout
    assert read_rows(file(",u,v / 0,7,8"), layout)[0].tolist() == [[7, 8]]


def test_a_first_row_with_only_its_label_is_a_row(file):
    layout = read_table(file("1.5,a / 2.5,b")).layout
    X, _ = read_rows(file(",a / 7,a / 8,b"), layout, drop_missing=True)
    assert_array_equal(X, [[np.nan], [7], [8]])


@pytest.mark.parametrize(
    ("decimal", "text", "row"),
    [
        ("comma", "3.500;40", [3500, 40]),
        ("comma", "3,500\t40", [3.5, 40]),
        ("comma", "1.234,5;40", [1234.5, 40]),
        ("comma", "3.5,40.25", [3.5, 40.25]),
        ("point", "3,500;40", [3500, 40]),
        ("point", "3.500;40", [3.5, 40]),
    ],
)
def test_the_saved_decimal_mark_settles_what_could_be_read_two_ways(file, decimal, text, row):
    layout = read_table(file("u;v;kind / 1;2;a / 3;4;b"), decimal=decimal).layout
    assert read_rows(file(text), layout)[0].tolist() == [row]


def test_a_line_is_one_cell_for_a_model_of_one_column(file):
    layout = read_table(file("u;kind / 1,5;a / 3;b"), decimal="comma").layout
    X, _ = read_rows(file("1,5 /  / 2,25"), layout, drop_missing=True)
    assert_array_equal(X, [[1.5], [np.nan], [2.25]])


def test_gaps_are_filled_with_the_training_median_or_their_own_category(file):
    text = "u,hue,kind / 1,red,a / ?,,b / 2,blue,a / 9,NA,b"
    X, _, layout, notes = read_table(file(text), one_hot=["hue"], fill_missing=True)
    assert X.tolist() == [[1, 0, 0, 1], [2, 1, 0, 0], [2, 0, 1, 0], [9, 1, 0, 0]]
    assert "3 missing values filled" in notes
    X, _ = read_rows(file("u,hue / ,red / 100,? / 200,red"), layout)
    assert X.tolist() == [[2, 0, 0, 1], [100, 1, 0, 0], [200, 0, 0, 1]]


def test_an_unseen_category_blanks_its_row_and_is_counted(file):
    layout = read_table(file("hue,kind / red,a / blue,b / red,b"), one_hot=[1]).layout
    X, notes = read_rows(file("hue / pink / red"), layout, drop_missing=True)
    assert_array_equal(X, [[np.nan, np.nan], [0, 1]])
    assert "1 row with an unseen category" in notes[0]


@pytest.mark.parametrize("options", [{}, {"fill_missing": True}])
@pytest.mark.parametrize("empty", [",", "?,?", "NA,"])
def test_a_row_with_no_value_is_blank_and_moves_no_other(file, empty, options):
    layout = read_table(file("u,v,kind" + ROWS), **options).layout
    blank = [np.nan] * 2
    for header in ("", "u,v / "):
        X, notes = read_rows(file(f"{header}{empty} / 1,2 / {empty} / 3,4 / {empty}"), layout)
        assert_array_equal(X, [blank, [1, 2], blank, [3, 4], blank])
        assert "3 empty rows" in notes[0]
        assert_array_equal(read_rows(file(header + empty), layout)[0], [blank])


def test_a_label_in_place_of_the_row_names_is_refused(file):
    layout = read_table(file(",u,v,kind / 0,1.5,2.5,0 / 1,3.5,0.5,1")).layout
    assert read_rows(file("7,1.5,2.5"), layout)[0].tolist() == [[1.5, 2.5]]
    with pytest.raises(ValueError, match="header"):
        read_rows(file("1.5,2.5,1"), layout)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """Rows of a standard column, a wide one and a flag, with their labels; a layout; a model."""
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal([0, 300], [1, 20], (40, 2)).round(2), np.arange(40) % 3 // 2]
    rows = body(X, [0, 1] * 20)
    X, y, layout, _ = read_table(write(tmp_path_factory.mktemp("fitted"), joined(rows)))
    return rows, layout, SQSSVM().fit(X, y)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda i, u, v, flag, label: [label, u, v, flag],
        lambda i, u, v, flag, label: [i, u, v, flag],
        lambda i, u, v, flag, label: [v, u, flag],
        lambda i, u, v, flag, label: [label, v, flag, u],
    ],
    ids=["label first", "id first", "swapped", "label swapped with a feature of its size"],
)
def test_columns_that_cannot_be_the_models_are_refused(file, fitted, arrange):
    rows, layout, model = fitted
    path = file(joined(arrange(i, *row) for i, row in enumerate(rows)))
    with pytest.raises(ValueError, match="order the columns as in training"):
        read_rows(path, layout, model=model)


def test_honest_rows_are_matched_by_position_and_far_ones_by_name(file, fitted):
    rows, layout, model = fitted
    X = [row[:3] for row in rows]
    for label in ([], [1], ["?"], ["unknown"]):
        path = file(joined(x + label for x in X))
        assert read_rows(path, layout, model=model, header=False)[0].tolist() == X
    assert read_rows(file("45,300,1"), layout, model=model)[0].tolist() == [[45, 300, 1]]
    assert read_rows(file("x1,x2,x3 / 9e9,0,1"), layout, model=model)[0].tolist() == [[9e9, 0, 1]]


@pytest.mark.parametrize("width", [1, 2, 5])
@pytest.mark.parametrize("count", [1, 3, 20])
def test_the_rare_rows_of_training_are_not_taken_for_misplaced_columns(file, width, count):
    rng = np.random.default_rng(width)
    usual, rare = rng.normal(50, 2, (1000, width)), rng.normal(120, 2, (20, width))
    rare[:, 1::2] -= 70  # a fault may show in only some of the columns
    rows = body(np.vstack([usual, rare]).round(2), ["ok"] * 1000 + ["fault"] * 20)
    X, y, layout, _ = read_table(file(joined(rows)))
    model, faults = SQSSVM().fit(X, y), rows[-count:]
    for new in (faults, [row[:-1] for row in faults]):
        assert_array_equal(read_rows(file(joined(new)), layout, model=model)[0], X[-count:])


def test_rows_with_their_ids_and_without_their_labels_are_matched_by_position(file):
    rng = np.random.default_rng(0)
    grades, ids = rng.integers(1, 11, (60, 4)), 1_000_000 + 17 * np.arange(60)
    ids[6] = ids[5]  # a patient who came twice
    table = np.column_stack([ids, grades, 2 + 2 * (grades[:, 0] > 5)])
    X, y, layout, _ = read_table(file(joined(table.tolist())), ignore=[1])
    model = SQSSVM().fit(X, y)
    path = file(joined(table[5:10, :-1].tolist()))
    assert_array_equal(read_rows(path, layout, model=model)[0], X[5:10])
    with pytest.raises(ValueError, match="order the columns as in training"):
        read_rows(file(joined(table[5:10, 1:].tolist())), layout, model=model)
