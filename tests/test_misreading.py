"""Files that could be misread in silence: each is read rightly, or asked about."""

import itertools

import numpy as np
import pytest
import sheets
from sheets import read_rows, read_table

file = sheets.file  # a fixture


def lines(rows, separator=","):
    return "\n".join(separator.join(map(str, row)) for row in rows)


def measured(rows, width=2):
    return (np.random.default_rng(rows).integers(0, 400, (rows, width)) / 8 + 0.0625).tolist()


def labelled(X, y):
    return [[*row, label] for row, label in zip(X, y, strict=True)]


def values(table):
    return table.X.tolist(), table.y.tolist()


# ---- A header that looks like a row, or like a comment -------------------------------------------


@pytest.mark.parametrize("labels", ["ab" * 2, "ab" * 4, "ab" * 15, "ab" * 15 + "c", [0, 1] * 4])
def test_numbers_and_a_new_label_above_labels_that_repeat_are_asked_about(file, labels):
    X = measured(len(labels))
    for names in ("450,550,class", "550,450,kind", "0.01,0.02,y", "3,4,y"):
        path = file(names, lines(labelled(X, labels)))
        with pytest.raises(ValueError, match="line 1.*--header or --no-header"):
            read_table(path)
    assert values(read_table(path, header=True)) == (X, list(labels))


@pytest.mark.parametrize("first", ["2.5,20.5,c", "20.5,2.5,c", "0.01,20.5,c"])
def test_a_first_row_of_a_class_of_its_own_is_asked_about_and_then_traced(file, first):
    path = file(first, "1.5,30.5,a / 30.5,1.5,b", lines(labelled(measured(6), "ab" * 3)))
    with pytest.raises(ValueError, match="line 1.*--header or --no-header"):
        read_table(path)
    table = read_table(path, header=False)
    assert table.y.tolist() == ["c", *"ab" * 4] and "line 1, column 3" in table.notes[-1]


@pytest.mark.parametrize("rows", [8, 30])
def test_such_a_header_is_asked_about_when_the_label_comes_first(file, rows):
    body = [["ab"[i % 2] if i else "c", *x] for i, x in enumerate(measured(rows))]
    with pytest.raises(ValueError, match="line 1.*--header or --no-header"):
        read_table(file("class,450,550", lines(body)), label=1)


@pytest.mark.parametrize("separator", [",", ";", "\t", ", "])
@pytest.mark.parametrize(
    "names", [["% fat", "% water", "kind"], ["% fat", "water", "kind"], ["%fat", "%water", "kind"]]
)
def test_names_that_begin_with_a_percent_sign_are_no_comment(file, names, separator):
    table = read_table(file(lines([names, [1.5, 60, "a"], [2.5, 70, "b"]], separator)))
    assert values(table) == ([[1.5, 60], [2.5, 70]], ["a", "b"])
    assert table.layout.feature_names() == names[:2]
    swapped = file(lines([names[1::-1], [60, 1.5]], separator))
    assert read_rows(swapped, table.layout)[0].tolist() == [[1.5, 60]]


@pytest.mark.parametrize("separator", ",\t")
def test_such_names_may_follow_the_corner_above_row_names(file, separator):
    rows = [["", "% fat", "v", "kind"], [0, 1.5, 60, "a"], [1, 2.5, 70, "b"]]
    table = read_table(file(lines(rows, separator)))
    assert table.X.tolist() == [[1.5, 60], [2.5, 70]] and table.layout.columns[0].name == "% fat"


def test_rs_short_header_is_found_when_a_joined_table_repeats_its_first_row(file):
    rows = [[i % 10 + 1, i % 3, i % 5, "ab"[i % 2]] for i in range(12)]
    table = read_table(file("u v kind", lines(rows, " ")))
    assert table.X.tolist() == [row[1:3] for row in rows] and table.layout.header


def test_a_comment_as_wide_as_the_table_gives_way_to_a_header(file):
    table = read_table(file("% by us,in May,at home / u,v,kind / 1.5,60,a / 2.5,70,b"))
    assert table.layout.feature_names() == ["u", "v"] and len(table.y) == 2


@pytest.mark.parametrize("classes", [[1, 2, 3], ["Kama", "Rosa red", "Canadian"]], ids=str)
def test_runs_of_tabs_line_up_columns_as_in_ucis_seeds(file, classes):
    X, y = measured(12, 4), classes * 4
    rows = lines(labelled(X, y), "\t").split("\n")
    for i, runs in ((0, 1), (5, 2), (11, 4)):
        rows[i] = rows[i].replace("\t", "\t\t", runs)
    table = read_table(file(*rows))
    assert values(table) == (X, y) and read_rows(file(*rows), table.layout)[0].tolist() == X
    with pytest.raises(ValueError, match="line 13"):  # a gap is never closed up
        read_table(file(*rows, "1\t\t3\t4\t1"))


@pytest.mark.parametrize("separator", "\t;|,")
@pytest.mark.parametrize("label", [1, 2])
def test_a_class_such_as_type_1_is_not_split_at_its_blank(file, separator, label):
    rows = [["type 1", 5], ["type 2", 7]] if label == 1 else [[5, "type 1"], [7, "type 2"]]
    table = read_table(file(lines(rows, separator)), label=label)
    assert values(table) == ([[5], [7]], ["type 1", "type 2"])


# ---- ARFF, KEEL and LIBSVM -----------------------------------------------------------------------

HEAD = "@relation r / @attribute u numeric / @attribute k {a,b}"


@pytest.mark.parametrize(
    ("data", "end"),
    [
        ("@data / ", ""),
        ("@data ", ","),
        ("@DATA\t", " ,"),
        ("@data % rows / ", "%note"),
        ("@data ", " % it's a note, {5}"),
        ("@data / ", ", % note"),
    ],
)
def test_every_arff_row_is_read(file, data, end):
    path = file(HEAD, data + " / ".join(row + end for row in ("1,a", "2,a", "7,b", "8,b")))
    table = read_table(path)
    assert values(table) == ([[1], [2], [7], [8]], ["a", "a", "b", "b"])
    assert read_rows(path, table.layout)[0].tolist() == [[1], [2], [7], [8]]


@pytest.mark.parametrize(
    ("kind", "cells", "categories"),
    [
        ("{0,1} %{no,yes}", ["0", "1"], ["0", "1"]),
        ("{0,1}%{no,yes}", ["0", "1"], ["0", "1"]),
        ("{'5%','9%'} % shares", ["'5%'", '"9%"'], ["5%", "9%"]),
        ("{NA,EU}", ["EU", "NA"], ["EU", "NA"]),
        ("{null, nan}", ["nan", "null"], ["nan", "null"]),
    ],
)
def test_arffs_categories_are_those_declared(file, kind, cells, categories):
    rows = lines(zip(cells, cells, strict=True))
    path = file(f"@attribute v {kind} / @attribute k {kind} / @data", rows)
    table = read_table(path)
    assert table.layout.columns[0].categories == list(map(str, table.y)) == categories
    assert table.X.tolist() == read_rows(path, table.layout)[0].tolist() == [[1, 0], [0, 1]]


def test_only_a_question_mark_is_missing_among_arffs_categories(file):
    path = file("@attribute u real / @attribute k {NA,EU} / @data / 1,NA / 2,? / 3,EU")
    assert values(read_table(path, drop_missing=True)) == ([[1], [3]], ["NA", "EU"])


@pytest.mark.parametrize(("row", "stray"), [("x,c", "'c'"), ("z,a", "'z'"), ("x,NA", "'NA'")])
def test_a_value_that_was_not_declared_is_refused(file, row, stray):
    path = file("@attribute v {x,y} / @attribute k {a,b} / @data", *["x,a", "y,b", row] * 2)
    with pytest.raises(ValueError, match=f"line 6, .*{stray}"):
        read_table(path)


def test_a_quoted_question_mark_is_a_category_where_it_is_declared(file):
    head = "@attribute v {'?',y} / @attribute w {x} / @attribute k {'?',b} / @data"
    table = read_table(file(head, "'?',x,'?' / y,x,b"))
    assert values(table) == ([[1, 0, 1], [0, 1, 1]], ["?", "b"])
    path = file(head, "'?',x,'?' / y,'?',b / ?,x,b / y,x,?")
    assert values(read_table(path, drop_missing=True)) == ([[1, 0, 1]], ["?"])
    table = read_table(path, drop_missing=True, fill_missing=True)
    assert table.X[:, :3].tolist() == [[0, 1, 0], [0, 0, 1], [1, 0, 0]]
    assert read_rows(path, table.layout)[0][:3].tolist() == table.X.tolist()


def test_a_lone_point_is_a_gap(file):
    table = read_table(file("u,k / 1,0 / .,1 / 2,. / 3,1"), drop_missing=True, fill_missing=True)
    assert values(table) == ([[1], [2], [3]], [0, 1, 1])


@pytest.mark.parametrize("row", ["1,,2,a", "1,2,b,a", "1"])
def test_the_cells_of_a_row_of_the_wrong_width_belong_to_no_attribute(file, row):
    path = file(
        "@attribute u real / @attribute v real / @attribute k {a,b} / @data / 1,2,a / 3,4,b", row
    )
    table = read_table(path, drop_missing=True)
    assert values(table) == ([[1, 2], [3, 4]], ["a", "b"])


@pytest.mark.parametrize("row", ["1,a,{5}", "1,a {5}", "1, a, { 0.5 } % note", "1 a {2}"])
def test_instance_weights_are_refused_by_name(file, row):
    with pytest.raises(ValueError, match="line 6 .*instance weight"):
        read_table(file(HEAD, "@data / 2,b", row), drop_missing=True)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_keels_features_are_its_inputs(file, order):
    roles = ["@inputs u / @outputs k", "@OUTPUT k / @input u"][order[1] % 2]
    columns = [("@attribute leak real", 0, 1), ("@attribute u real", 5, 7)]
    columns += [("@attribute k {a,b}", "a", "b")]
    attributes, *rows = zip(*(columns[j] for j in order), strict=True)
    path = file("@relation r", *attributes, roles, "@data", lines(rows, ", "))
    table = read_table(path)
    assert values(table) == ([[5], [7]], ["a", "b"]) and "ignored 'leak'" in table.notes
    assert read_rows(path, table.layout)[0].tolist() == [[5], [7]]


@pytest.mark.parametrize("names", ["y,x1,x2,x3", "x1,y,x2,x3", "x1,x2,x3,y", "y,u,v,w", "u,v,y,w"])
def test_libsvms_indices_count_a_tables_features_wherever_its_label_was(file, names):
    layout = read_table(file(names, "1,0,1,0 / 0,1,0,1"), label="y").layout
    X, notes = read_rows(file("1 1:7 2:8 / 0 3:9"), layout)
    assert X.tolist() == [[7, 8, 0], [0, 0, 9]] and not notes


def test_libsvm_rows_are_refused_by_a_model_that_left_out_a_column(file):
    layout = read_table(file("w,u,v,y / 1,0,1,0 / 0,1,0,1"), ignore=["w"]).layout
    with pytest.raises(ValueError, match="ignored columns"):
        read_rows(file("1 1:7 2:8"), layout)


# ---- Messages that name their cause --------------------------------------------------------------


@pytest.mark.parametrize("cell", ["NA", "null", "N/A", "NaN"])
def test_a_class_that_is_spelt_as_a_gap_is_shown(file, cell):
    path = file(f"u,region / 1,EU / 2,{cell} / 3,EU / 4,{cell}")
    for options in ({}, {"classes": ["EU", cell]}):
        with pytest.raises(ValueError, match=f"'{cell}' marks a gap"):
            read_table(path, **options)


@pytest.mark.parametrize(
    "rows", ["u,v,kind / 1,2,a / 3,4,b", "1;2,5;a / 3;4,5;b", 'u,""v"",kind / 1,2,""a""']
)
def test_lines_that_are_wholly_in_quotes_are_named_as_the_cause(file, rows):
    layout = read_table(file("u,v,kind / 1,2,a / 3,4,b")).layout
    path = file(*(f'"{row}"' for row in rows.split(" / ")))
    for read in (read_table, lambda path: read_rows(path, layout)):
        with pytest.raises(ValueError, match="whole line is in quotes"):
            read(path)


@pytest.mark.parametrize(("mark", "name"), [("|", "bars"), (";", "semicolons")])
def test_a_second_separator_is_named_as_the_cause(file, mark, name):
    rows = [f"0.{i},{'MF'[i % 2]},t,{i % 3},{['sick', 'well'][i % 2]}." for i in range(12)]
    with pytest.raises(ValueError, match=f"if the separator is commas, remove the {name}"):
        read_table(file(*(f"{row}{mark}{100 + i}" for i, row in enumerate(rows))))
    with pytest.raises(ValueError, match="(?s)--keep.*--ignore 1"):
        read_table(file(*(f"Lee, {name}{mark}1.5{mark}a" for name in "ABCD")))


@pytest.mark.parametrize(("line", "row"), [(2, "1,2,label"), (5, "1.5,2,bb"), (14, "3,4,c")])
def test_a_class_of_one_row_is_traced_to_its_line(file, line, row):
    rows = ["u,v,kind", *lines(labelled(measured(12), "ab" * 6)).split("\n")]
    rows.insert(line - 1, row)
    assert read_table(file(*rows)).notes[2].startswith(f"line {line}, column 3")


@pytest.mark.parametrize(
    ("one", "other"), [("Yes", "yes"), (">50K", ">50K."), ("U.S.", "u.s."), ("a", "ａ")]
)
def test_classes_that_differ_only_by_typing_are_refused_and_categories_noted(file, one, other):
    path = file(lines(labelled(measured(9), [one, other, "no", one] * 2 + ["no"])))
    for options in ({}, {"classes": [one, "no"]}):
        with pytest.raises(ValueError, match=f"line 2, .*{other!r} differs from {one!r}[^\n]*$"):
            read_table(path, **options)
    path = file(lines(zip([one, other, "no"] * 2, "ab" * 3, strict=True)))
    assert "column 1 has categories that differ" in read_table(path, one_hot=[1]).notes[-1]
