"""Files that could be misread in silence: each is read rightly, asked about, or warned of."""

import itertools
import re
from string import ascii_uppercase as LETTERS

import numpy as np
import pytest

from svm_files import read_rows, read_table


@pytest.fixture
def file(tmp_path):
    def write(*parts):
        """A slash between blanks ends a line, and so does the end of each part."""
        path = tmp_path / "table.txt"
        path.write_text("\n".join(parts).replace(" / ", "\n") + "\n", encoding="utf-8")
        return path

    return write


def lines(rows, separator=","):
    return "\n".join(separator.join(map(str, row)) for row in rows)


def measured(rows, width=2):
    return (np.random.default_rng(rows).integers(0, 400, (rows, width)) / 8 + 0.0625).tolist()


def labelled(X, y):
    return [[*row, label] for row, label in zip(X, y, strict=True)]


def values(table):
    return table.X.tolist(), table.y.tolist()


def warnings_of(table):
    return [note for note in table.notes if note.startswith("warning: ")]


# ---- A header that looks like a row, or like a comment -------------------------------------------


@pytest.mark.parametrize("names", ["450,550,class", "550,450,kind", "0.01,0.02,y", "3,4,y"])
@pytest.mark.parametrize("labels", ["ab" * 2, "ab" * 4, "ab" * 15, "ab" * 15 + "c", [0, 1] * 4])
def test_numbers_and_a_new_label_above_labels_that_repeat_are_asked_about(file, names, labels):
    X = measured(len(labels))
    path = file(names, lines(labelled(X, labels)))
    with pytest.raises(ValueError, match="line 1.*--header or --no-header"):
        read_table(path)
    assert values(read_table(path, header=True)) == (X, list(labels))


@pytest.mark.parametrize("first", ["2.5,20.5,c", "20.5,2.5,c", "0.01,20.5,c"])
def test_an_ordinary_first_row_of_a_rare_class_is_traced_but_not_asked_about(file, first):
    table = read_table(
        file(first, "1.5,30.5,a / 30.5,1.5,b", lines(labelled(measured(6), "ab" * 3)))
    )
    (warning,) = warnings_of(table)
    assert table.y.tolist() == ["c", *"ab" * 4] and "line 1, column 3" in warning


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
    rows = [[i % 10 + 1, i % 2, i % 5, "ab"[i % 2]] for i in range(12)]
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


@pytest.mark.parametrize("data", ["@data / ", "@data ", "@DATA\t", "@data % rows / "])
@pytest.mark.parametrize("end", ["", ",", " ,", "%note", " % it's a note, {5}", ", % note"])
def test_every_arff_row_is_read(file, data, end):
    path = file(HEAD, data + " / ".join(row + end for row in ("1,a", "2,a", "7,b", "8,b")))
    table = read_table(path)
    assert values(table) == ([[1], [2], [7], [8]], ["a", "a", "b", "b"]) and not warnings_of(table)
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
    assert not warnings_of(table)


def test_only_a_question_mark_is_missing_among_arffs_categories(file):
    path = file("@attribute u real / @attribute k {NA,EU} / @data / 1,NA / 2,? / 3,EU")
    assert values(read_table(path, drop_missing=True)) == ([[1], [3]], ["NA", "EU"])


@pytest.mark.parametrize(("row", "stray"), [("x,c", "'c'"), ("z,a", "'z'"), ("x,NA", "'NA'")])
def test_a_value_that_was_not_declared_is_named(file, row, stray):
    path = file("@attribute v {x,y} / @attribute k {a,b} / @data", *["x,a", "y,b", row] * 2)
    (warning,) = warnings_of(read_table(path))
    assert stray in warning and "declare" in warning


@pytest.mark.parametrize("row", ["1,,2,a", "1,2,b,a", "1"])
def test_the_cells_of_a_row_of_the_wrong_width_belong_to_no_attribute(file, row):
    path = file(
        "@attribute u real / @attribute v real / @attribute k {a,b} / @data / 1,2,a / 3,4,b", row
    )
    table = read_table(path, drop_missing=True)
    assert values(table) == ([[1, 2], [3, 4]], ["a", "b"]) and not warnings_of(table)


@pytest.mark.parametrize("row", ["1,a,{5}", "1,a {5}", "1, a, { 0.5 } % note", "1 a {2}"])
@pytest.mark.parametrize("drop", [False, True])
def test_instance_weights_are_refused_by_name(file, row, drop):
    with pytest.raises(ValueError, match="line 6 .*instance weight"):
        read_table(file(HEAD, "@data / 2,b", row), drop_missing=drop)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("roles", ["@inputs u / @outputs k", "@OUTPUT k / @input u"])
def test_keels_features_are_its_inputs(file, order, roles):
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


# ---- Columns in the wrong role -------------------------------------------------------------------


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("name", ["sno", "Lfd", None])
@pytest.mark.parametrize(
    "count", [range(101, 121), [*range(1, 8), *range(9, 22)], range(1000, 1200, 10)], ids=str
)
def test_whole_numbers_that_rise_with_the_classes_are_warned_of(file, count, name, place):
    X, y = measured(20), ["a"] * 10 + ["b"] * 10
    rows = [[*row[:place], n, *row[place:]] for n, row in zip(count, labelled(X, y), strict=True)]
    names = ["u", "v", "kind"]
    names.insert(place, name)
    path = file(lines([names, *rows] if name else rows))
    (warning,) = warnings_of(read_table(path))
    assert f"--ignore {place + 1} " in warning
    assert values(read_table(path, ignore=[place + 1])) == (X, y)


@pytest.mark.parametrize("name", ["FINAL_DIAGNOSIS", "ClassLabel", "target value", "Outcome"])
@pytest.mark.parametrize("place", [0, 1])
def test_a_column_named_as_labels_are_is_pointed_out_among_small_numbers(file, name, place):
    names = ["f1", "f2"]
    names.insert(place, name)
    path = file(lines([names, *np.random.default_rng(0).integers(0, 3, (30, 3))]))
    (warning,) = warnings_of(read_table(path))
    assert warning.endswith(f"--label {place + 1}")
    assert not warnings_of(read_table(path, label=place + 1))


@pytest.mark.parametrize("names", ["f1,f2,travel_class,f3", "x,y,f1,f2", "Class,f1,f2,target"])
def test_a_name_that_only_resembles_a_labels_gets_no_warning(file, names):
    path = file(names, lines(np.random.default_rng(0).integers(0, 3, (30, 4))))
    assert not warnings_of(read_table(path))


@pytest.mark.parametrize("last", [[0, 1], [1, 2, 3, 4], [0.5, 1.25]], ids=str)
@pytest.mark.parametrize(
    "labels", ["MB" * 2, LETTERS + "ABCDE", LETTERS * 5, (LETTERS + "0123456789") * 2], ids=len
)
def test_words_in_only_the_first_column_are_advised_as_the_label(file, labels, last):
    rows = [[label, i % 5, last[i % len(last)]] for i, label in enumerate(labels)]
    with pytest.raises(ValueError, match="is not a number; use --label 1 "):
        read_table(file(lines(rows)))


@pytest.mark.parametrize(
    ("cells", "advice"), [(LETTERS, "use --ignore 1 "), ("x" + "123" * 9, "mend it")]
)
def test_names_or_a_slip_in_the_first_column_are_not_advised_as_the_label(file, cells, advice):
    with pytest.raises(ValueError, match=f"is not a number; {advice}"):
        read_table(file(lines([cell, i % 5, i % 2] for i, cell in enumerate(cells))), header=False)


# ---- Messages that name their cause --------------------------------------------------------------


@pytest.mark.parametrize("name", ["t.xlsx", "T.XLS", "t.mat", "t.ods", "t.npy"])
@pytest.mark.parametrize("content", [b"PK\3\4\0\0", b"MATLAB 5.0\xff\xfe\x81"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_workbook_is_to_be_saved_as_csv(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match="save it as CSV$"):
        read_table(tmp_path / name, encoding=encoding)


@pytest.mark.parametrize("cell", ["NA", "null", "N/A", "NaN"])
def test_a_class_that_is_spelt_as_a_gap_is_shown(file, cell):
    path = file(f"u,region / 1,EU / 2,{cell} / 3,EU / 4,{cell}")
    for options in ({}, {"classes": ["EU", cell]}):
        with pytest.raises(ValueError, match=f"'{cell}'.* marks a gap"):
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
    with pytest.raises(ValueError, match="is not a number; use --ignore 1"):
        read_table(file(*(f"Lee, {name}{mark}1.5{mark}a" for name in "ABCD")))


@pytest.mark.parametrize(("line", "row"), [(2, "1,2,label"), (5, "1.5,2,bb"), (14, "3,4,A")])
def test_a_class_of_one_row_is_traced_to_its_line(file, line, row):
    rows = ["u,v,kind", *lines(labelled(measured(12), "ab" * 6)).split("\n")]
    rows.insert(line - 1, row)
    (warning,) = warnings_of(read_table(file(*rows)))
    assert f"line {line}, column 3 ('kind'): '{row.split(',')[-1]}' is a class of one" in warning


def test_a_class_of_one_row_in_a_tiny_table_is_only_noted(file):
    table = read_table(file("1,a / 2,a / 3,a / 4,b"))
    assert not warnings_of(table) and "line 4, column 2: 'b' is a class of one" in table.notes[-1]


@pytest.mark.parametrize(
    ("one", "other"), [("Yes", "yes"), (">50K", ">50K."), ("U.S.", "u.s."), ("a", "ａ")]
)
def test_classes_that_differ_only_by_typing_are_noted(file, one, other):
    table = read_table(file(lines(labelled(measured(6), [one, other, "no"] * 2))))
    assert table.notes[-1] == f"{one!r} and {other!r} count as different in column 3"


# ---- Advice leads somewhere ----------------------------------------------------------------------


def first_advice(message):
    """The first option that a message names. A line in doubt is taken to be a header."""
    option = r"--(label|ignore|one-hot) ([-\d ]*\d)|--(header|drop-missing|fill-missing)"
    if not (match := re.search(option, message)):
        return None
    if match[3]:
        return {match[3].replace("-", "_"): True}
    return {match[1].replace("-", "_"): match[2] if match[1] == "label" else match[2].split()}


def awkward_table(seed):
    """Measurements, the labels at one end, and some columns that need options; and the labels."""
    rng, rows = np.random.default_rng(seed), 24
    y = [["no", "yes"], [1, 2]][seed % 2] * (rows // 2)
    extras = {"name": [f"p{i}" for i in range(rows)], "hue": ["red", "red", "blue"] * 8}
    extras |= {"w": ["?" if i % 9 == 4 else i / 4 + 0.1 for i in range(rows)], "sno": range(rows)}
    columns = dict(zip("uv", zip(*measured(rows), strict=True), strict=True))
    columns |= {name: extras[name] for name in extras if rng.random() < 0.4}
    columns["v"] = columns.pop("v")  # a measurement comes last, unless the labels do
    columns = {"class": y} | columns if rng.random() < 0.5 else columns | {"class": y}
    body = list(zip(*columns.values(), strict=True))
    return lines([columns, *body] if rng.random() < 0.5 else body), list(columns).index("class")


def test_a_label_before_categories_that_are_all_alike_is_advised_first(file):
    with pytest.raises(ValueError, match="use --label 1 for the classes, and --one-hot 2-4"):
        read_table(file(*["left,y,n,y / right,n,y,n / left,n,n,y"] * 4))


def test_the_first_advice_never_circles_and_ends_at_the_right_label(file):
    for seed in range(24):
        text, label = awkward_table(seed)
        path, options, seen = file(text), {}, []
        while True:
            try:
                table = read_table(path, **options)
                message = " ".join(warnings_of(table))
            except ValueError as error:
                message = str(error)
            if not message:
                break
            assert message not in seen and first_advice(message), (text, message)
            seen.append(message)
            for name, value in first_advice(message).items():
                options[name] = options.get(name, []) + value if isinstance(value, list) else value
        assert table.layout.label.number == label + 1, (text, seen)
        assert len(table.y) >= 21 and table.X.shape[1] <= 5, (text, seen)


@pytest.mark.parametrize(
    "text",
    [
        HEAD + " / @data / 1,a,x / 2,b,y",
        HEAD + " / @data / ?,a / ?,b",
        "u,v,kind / 1,,a / ,2,b",
        "u,v,kind / 1,2 / 3,4,a / 5,?,b",
        "u,v,kind / 1,2, / 3,4,?",
        "u,v / 1,2,a / 1,4,b",
        "name,kind / Ann,a / Bob,b / Cy,a / Di,b",
        "1,2,3,class / 1,2,3,class / 1.5,2,1,a / 3.5,0,2,b",
    ],
)
def test_advice_on_a_hopeless_file_does_not_come_round_again(file, text):
    options, seen = {}, []
    while not seen or (advice := first_advice(seen[-1])):
        options |= advice if seen else {}
        try:
            read_table(file(text), **options)
            break
        except ValueError as error:
            assert str(error) not in seen
            seen.append(str(error))
