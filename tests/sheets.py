"""Writing small tables, and reading them as a user would who does what each message says."""

import functools

import pytest

from svm_files import read_table


def write(folder, *parts):
    """A slash between blanks ends a line, and so does the end of each part but the last."""
    path, is_text = folder / "table.txt", isinstance(parts[0], str)
    path.write_bytes("\n".join(parts).replace(" / ", "\n").encode() if is_text else parts[0])
    return path


@pytest.fixture
def file(tmp_path):
    return functools.partial(write, tmp_path)


def added(message, label=None):
    """The options on a message's last line, as keywords, with `label` in the place of COL."""
    last = message.splitlines()[-1]
    assert last.startswith("add: --"), message
    options = (part.split() for part in last.split(" --")[1:])
    keywords = {name.replace("-", "_"): columns or True for name, *columns in options}
    return keywords | ({"label": label} if "label" in keywords else {})


def follow_advice(path, **options):
    """Read a table by the second try at most. A line in doubt is taken to be a header."""
    try:
        return read_table(path, **options)
    except ValueError as error:
        more = {"header": True} if "--header" in str(error) else added(str(error))
    return read_table(path, **options, **more)
