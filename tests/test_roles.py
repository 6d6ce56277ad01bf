"""The reader looks at every column, and then either goes on or asks everything at once."""

import re
from string import ascii_uppercase as LETTERS

import numpy as np
import pytest
import sheets
from known import ROOT
from numpy.testing import assert_array_equal
from sheets import added, follow_advice, read_rows, read_table

file = sheets.file  # a fixture

ROWS = 60
U, V = np.random.default_rng(0).normal(size=(2, ROWS)).round(2).tolist()
SORTED = ["a"] * 30 + ["b"] * 30
COUNT, NAMES = range(1, ROWS + 1), [f"p{i}" for i in range(ROWS)]
SCATTERED = [i * 7919 % 1000 + 1000 for i in range(ROWS)]


def cycle(*values):
    return [values[i % len(values)] for i in range(ROWS)]


def with_gap(cells, row=7):
    return [*cells[:row], "", *cells[row + 1 :]]


def text(columns, header=True):
    rows = list(zip(*columns.values(), strict=True))
    return "\n".join(",".join(map(str, row)) for row in ([columns] if header else []) + rows)


def refusal(path, **options):
    with pytest.raises(ValueError) as error:
        read_table(path, **options)
    return str(error.value)


def used(table):
    return [column.number for column in table.layout.columns], table.layout.label.number


# ---- Ids -----------------------------------------------------------------------------------------


@pytest.mark.parametrize("cells", [COUNT, NAMES, [*SCATTERED[:-3], *SCATTERED[:3]]])
def test_a_column_that_is_named_as_an_id_is_left_out_and_reported(file, cells):
    names = "id,PatientID,customerid,Loan_ID,No.,S.No,index,Unnamed: 0,row.names,Sample code number"
    columns = {"u": U} | dict.fromkeys(names.split(","), cells) | {"kind": SORTED}
    path = file(text(columns))
    table = read_table(path)
    assert table.X[:, 0].tolist() == U and used(table) == ([1], 12)
    assert all(repr(name) in table.notes[-1] for name in names.split(","))
    assert_array_equal(read_rows(path, table.layout)[0], table.X)
    assert used(read_table(path, keep=["id"])) == ([1, 2], 12)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        (None, COUNT),
        (None, SCATTERED),
        ("year", range(1950, 2010)),
        ("n", [*range(30, 60), *range(30)]),
        ("Lfd", range(1000, 1600, 10)),
        ("subject_id", [i // 3 for i in range(ROWS)]),
        ("date", [20200101 + i // 4 for i in range(ROWS)]),
        ("Name", NAMES),
        ("Ticket", [n if n % 4 else f"A/5 {n}" for n in SCATTERED]),
    ],
)
def test_a_column_that_only_looks_like_ids_is_asked_about(file, name, cells):
    path = file(text({name: cells, "u": U, "kind": SORTED}, header=bool(name)))
    assert added(refusal(path)) == {"ignore": ["1"]}
    assert read_table(path, ignore=[1]).X[:, 0].tolist() == U
    assert used(read_table(path, keep=[1])) == ([1, 2], 3)


def test_real_features_are_no_ids(file):
    columns = dict.fromkeys(["humid", "width", "acid", "valid", "number of visits"], SCATTERED)
    columns |= {"age": [20 + i // 2 for i in range(ROWS)], "index": U, "code": cycle(1, 2, 3)}
    table = read_table(file(text(columns | {"kind": SORTED})))
    assert table.layout.feature_names() == list(columns) and len(table.notes) == 2


@pytest.mark.parametrize(
    ("kind", "cells"), [(f"{{{','.join(NAMES)}}}", NAMES), ("date 'yyyy'", cycle(2019, 2020))]
)
def test_arffs_names_and_dates_are_asked_about(file, kind, cells):
    head = f"@attribute w {kind} / @attribute u real / @attribute k {{a,b}} / @data"
    path = file(head, text({"w": cells, "u": U, "k": SORTED}, header=False))
    assert used(follow_advice(path)) == ([2], 3)
    assert used(read_table(path, keep=["w"])) == ([1, 2], 3)


def test_keep_overrides_a_nameless_first_column(file):
    assert read_table(file(",u,k / 7,1,a / 8,2,b"), keep=[1]).X.tolist() == [[7, 1], [8, 2]]


# ---- The label -----------------------------------------------------------------------------------


@pytest.mark.parametrize(
    ("columns", "header", "candidates"),
    [
        ({"school": cycle("low", "low", "high"), "sick": cycle("y", "n"), "dose": U}, True, "12"),
        ({"Class": cycle(1, -1), "u": U, "flag": cycle(-0.9, -0.9, 1.1)}, True, "1"),
        ({"u": U, "FINAL_DIAGNOSIS": cycle(0, 1), "f": cycle(0, 1, 1)}, True, "23"),
        ({"sick": cycle(0, 1), "u": U, "age": cycle(*range(20, 35))}, True, "1"),
        ({"u": U, "left": cycle("y", "n"), "years": cycle(0, 1, 2)}, True, "23"),
        ({"k": cycle(1, 2), "u": U, "ID": NAMES}, True, "1"),
        ({"k": cycle("M", "B"), "u": U, "Unnamed: 2": cycle("")}, True, "1"),
        ({"k": cycle(1, 2, 3), "u": U, "v": SCATTERED}, False, "1"),
        ({"k": cycle(*LETTERS), "u": U, "v": cycle(0, 1)}, False, "13"),
        ({"k": cycle("e", "p"), "u": U, "v": cycle(*"ugm")}, False, "13"),
        ({"k": cycle("l", "r"), "u": cycle(*"yyn"), "v": cycle(*"ynnn")}, False, "123"),
        ({"u": U, "v": V}, True, ""),
    ],
)
def test_a_label_in_doubt_has_every_candidate_named(file, columns, header, candidates):
    path = file(text(columns, header))
    message = refusal(path)
    named = re.findall(r"column (\d)", message.splitlines()[0].split("candidates")[1])
    assert "".join(named) == candidates and ("\nadd: --label COL" in message) == bool(candidates)
    for j in map(int, candidates):
        table = read_table(path, **added(message, j))
        assert table.y.tolist() == list(columns.values())[j - 1]


@pytest.mark.parametrize("names", ["f,g,travel_class,h", "x,y,f,g", "Class,f,g,target"])
def test_a_name_that_only_resembles_a_labels_raises_no_question(file, names):
    *features, label = names.split(",")
    columns = dict.fromkeys(features, cycle(0, 1, 2, 2)) | {label: cycle(0, 1, 2)}
    assert used(read_table(file(text(columns))))[1] == 4


def test_a_column_that_is_kept_is_not_the_label(file):
    path = file(text({"Class": cycle(0, 1), "u": U, "sold": cycle(0, 1, 1)}))
    assert used(read_table(path, keep=["Class"])) == ([1, 2], 3)
    assert "candidates for the label: none" in refusal(path, keep=["Class", "sold"])


@pytest.mark.parametrize(
    "name", ["bupa", "car", "cleveland", "haberman", "iris", "seeds", "votes", "wisconsin", "wpbc"]
)
def test_a_bundled_table_keeps_every_column_and_its_last_is_the_label(name):
    features, label = used(follow_advice(ROOT / "data" / f"{name}.csv"))
    assert features == list(range(1, label))


@pytest.mark.parametrize("header", [True, False])
def test_a_first_column_with_fewer_values_than_the_last_may_be_the_label(file, header):
    columns = {"passed": cycle(0, 1, 1), "u": U, "v": V, "tier": cycle(1, 2, 3, 4)}
    path = file(text(columns, header))
    assert re.search("candidates for the label: column 1.*, column 4", refusal(path))
    assert used(read_table(path, label=1)) == ([2, 3, 4], 1)
    assert used(read_table(path, label=4)) == used(read_table(path, keep=[1])) == ([1, 2, 3], 4)


@pytest.mark.parametrize("name", ["class", "Outcome", "kind"])
def test_a_telling_name_makes_the_last_column_the_label(file, name):
    path = file(text({"passed": cycle(0, 1, 1), "u": U, name: cycle(1, 2, 3, 4)}))
    assert used(read_table(path)) == ([1, 2], 3)


@pytest.mark.parametrize(
    "twin", [cycle(1, 2), cycle("I", "O"), cycle(0.25, 7.5), with_gap(cycle(1, 2))], ids=str
)
def test_a_feature_that_matches_the_label_is_asked_about(file, twin):
    path = file(text({"u": U, "code": twin, "v": V, "kind": cycle("in", "out")}))
    message = refusal(path)
    assert "matches the label" in message and message.endswith("\nadd: (--ignore 2 or --keep 2)")
    assert used(read_table(path, ignore=[2])) == ([1, 3], 4)
    assert used(read_table(path, keep=[2], fill_missing=True)) == ([1, 2, 3], 4)


def test_a_feature_that_differs_from_the_label_in_one_row_is_no_twin(file):
    columns = {"u": U, "code": [2, *cycle(1, 2)[1:]], "kind": cycle("in", "out")}
    assert used(read_table(file(text(columns)))) == ([1, 2], 3)


# ---- Advice that works, and does no harm ---------------------------------------------------------


@pytest.mark.parametrize("form", ["{}%", "${}", "{} €", "{} kg", "£{}", "USD {}"])
@pytest.mark.parametrize("options", [{}, {"keep": ["u"]}])
def test_numbers_with_a_symbol_are_to_be_mended_and_get_no_option(file, form, options):
    u, v = ([form.format(abs(x)) for x in column] for column in (U, V))
    message = refusal(file(text({"u": u, "v": v, "kind": SORTED})), **options)
    assert "has a symbol or a unit" in message and "columns 1-2" in message and "\n" not in message


def test_the_user_chooses_whether_nameless_whole_numbers_are_ids(file):
    incomes = [20_000 + 97 * n for n in SCATTERED]
    path = file(text({"income": incomes, "u": U, "kind": SORTED}, header=False))
    assert refusal(path).endswith("\nadd: (--ignore 1 or --keep 1)")


@pytest.mark.parametrize(
    ("line", "cure"),
    [
        ('"0,36",1.5,a', "use a decimal point"),
        ("Total,12.5,28", "delete the line"),
        (",12.5,Total", "delete the line"),
        ("12.5,3.5,Total", "delete the line"),
        ("length,width,class", "delete the line"),
    ],
)
def test_a_line_that_needs_mending_is_named_and_gets_no_option(file, line, cure):
    path = file(text({"u": U, "v": V, "kind": cycle(0, 1)}), line.replace(",a", ",1"))
    message = refusal(path, class_need=(3, "--eta 64"), fill_missing=True)
    assert "line 62" in message and cure in message and "\n" not in message


@pytest.mark.parametrize("options", [{}, {"drop_missing": True}])
def test_a_category_in_other_capitals_is_to_be_respelt_and_never_dropped(file, options):
    columns = {"u": U, "flag": cycle("True", "False", "False"), "kind": SORTED}
    layout = read_table(file(text(columns)), one_hot=["flag"]).layout
    with pytest.raises(ValueError, match="'TRUE' .*write one of 'False', 'True'[^\n]*$"):
        read_rows(file("u,flag / 1.5,TRUE / 2.5,FALSE"), layout, **options)


def test_no_advice_would_leave_every_answer_blank(file):
    columns = {"u": U, "flag": cycle("yes", "no", "no"), "kind": SORTED}
    layout = read_table(file(text(columns)), one_hot=["flag"]).layout
    with pytest.raises(ValueError, match="write one of 'no', 'yes'[^\n]*$"):
        read_rows(file("u,flag / 1.5,Y / 2.5,N"), layout)


def test_a_gap_in_a_label_that_is_still_in_doubt_is_settled_too(file):
    path = file(text({"k": with_gap(cycle("M", "B")), "u": U, "v": V}))
    assert len(read_table(path, **added(refusal(path), label=1)).y) == ROWS - 1


# ---- One message ---------------------------------------------------------------------------------


def test_one_message_has_a_line_for_each_doubt_and_then_the_options(file):
    hues = cycle("red", "blue", "blue")
    columns = {"n": COUNT, "a": hues, "u": with_gap(U), "v": V, "b": hues, "c": hues}
    path = file(text(columns | {"kind": with_gap(SORTED, 9)}), "1,2")
    *doubts, last = refusal(path).splitlines()
    assert last == "add: --drop-missing (--ignore 1 or --keep 1) --one-hot 2 5-6 --fill-missing"
    assert len(doubts) == 5 and "label in column 7" in doubts[0]
    assert follow_advice(path).X.shape == (ROWS - 1, 8)


def test_any_awkward_table_is_right_by_the_second_try_and_loses_no_row(file):
    extras = {"Name": NAMES, "hue": with_gap(cycle(*"rrb")), "w": with_gap(V), "Lfd": COUNT}
    extras |= {"note": cycle(""), "rooms": cycle(1, 2, "3+")}
    for seed in range(24):
        rng, y = np.random.default_rng(seed), cycle(*[["no", "yes"], [1, 2]][seed % 2])
        columns = {"u": U} | {name: extras[name] for name in extras if rng.random() < 0.5}
        columns = {"class": y, **columns, "v": V} if seed % 3 else columns | {"class": y}
        header, label = seed % 4 < 2, list(columns).index("class") + 1
        path = file(text(columns, header))
        try:
            table = read_table(path, header=header)
        except ValueError as error:
            table = read_table(path, header=header, **added(str(error), label))
        features = [j for j, n in enumerate(columns, 1) if n in ("u", "v", "w", "hue", "rooms")]
        assert used(table) == (features, label) and table.y.tolist() == y, seed


def test_a_slip_among_numbers_is_to_be_mended_and_gets_no_option(file):
    message = refusal(file(text({"u": [*U[:-2], "n.d.", "<5"], "kind": SORTED})))
    assert "line 60, column 1" in message and "add:" not in message


def test_the_options_are_right_when_the_names_are_numbers(file):
    path = file("0,1,2,target / 2.5,red,1,a / 0.5,blue,2,b / 1.5,red,3,b")
    assert used(follow_advice(path, header=True)) == ([1, 2, 3], 4)


@pytest.mark.parametrize(
    "rows",
    [
        "@attribute u real / @attribute k {a,b} / @data / 1,a,x / 2,b,y",
        "u,v,kind / 1,,a / ,2,b",
        "u,v,kind / 1,2, / 3,4,?",
        "id,kind / 1,a / 2,b / 3,a / 4,b",
    ],
)
def test_a_hopeless_table_gets_no_options_to_try(file, rows):
    assert "add:" not in refusal(file(rows), label=rows.count("v,") + 2, drop_missing=True)
