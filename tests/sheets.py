"""Writing small tables, and reading them as a user would who does what each message says."""

import functools
import itertools
import re

import pytest

import svm_files


def write(folder, *parts):
    """A slash between blanks ends a line, and so does the end of each part but the last."""
    path, is_text = folder / "table.txt", isinstance(parts[0], str)
    path.write_bytes("\n".join(parts).replace(" / ", "\n").encode() if is_text else parts[0])
    return path


@pytest.fixture
def file(tmp_path):
    return functools.partial(write, tmp_path)


def added(message, label=None, choice="ignore"):
    """The options on a message's last line, as keywords, with the user's choices made."""
    last = message.splitlines()[-1]
    assert last.startswith("add: "), message
    last = re.sub(r"\(--ignore (\S+) or --keep \S+\)", rf"--{choice} \1", last)
    keywords = {}
    for name, *values in (part.split() for part in last.split(" --")[1:]):
        if name in ("ignore", "keep", "one-hot"):
            keywords.setdefault(name.replace("-", "_"), []).extend(values)
        elif name == "decimal":
            keywords[name] = values[0].replace("MARK", "point")
        else:
            keywords[name.replace("-", "_")] = label if name == "label" else True
    return keywords


_BY_HAND = re.compile(
    "mend|delete|remove|spell every|write one|order the|@attribute|like the|: none"
)


def _checking_advice(read):
    """A reader that tests every `add:` line that it gives, by following it in each possible way."""

    def checked(path, *layout, **options):
        try:
            return read(path, *layout, **options)
        except ValueError as error:
            for more in _ways_to_follow(str(error), options):
                _assert_settled(str(error), functools.partial(read, path, *layout, **more))
            raise

    return checked


def _ways_to_follow(message, options):
    """The options, with those of any `add:` line, for each choice that the line leaves open."""
    if "\nadd: " not in message:
        return
    candidates = re.findall(r"column (\d+)", message.split("candidates")[-1].split("\n")[0])
    labels = candidates[:2] if "--label COL" in message else [None]
    choices = ["ignore", "keep"] if " or --keep " in message else [None]
    for label, choice in itertools.product(labels, choices):
        more = added(message, label, choice)
        for name in {"ignore", "keep", "one_hot"}.intersection(more):
            more[name] += options.get(name, [])
        yield options | more


def _assert_settled(message, read_again):
    """Only a complaint that the user must mend in the file may come back, and no option may."""
    try:
        read_again()
    except ValueError as error:
        for line in _complaints(message) & _complaints(str(error)):
            assert _BY_HAND.search(line), f"{message}\n\nand then\n\n{error}"
        if "\nadd: " in str(error):
            before, after = added(message), added(str(error))
            assert not any(before.get(n, ()) == after[n] for n in after), f"{message}\n\n{error}"


def _complaints(message):
    """A message's lines, without the account of the file that ends the first."""
    return {re.sub(r" \([^(]*; \d+ lines?: .*", "", line) for line in message.splitlines()}


read_table, read_rows = map(_checking_advice, (svm_files.read_table, svm_files.read_rows))


def follow_advice(path, **options):
    """Read a table by the second try at most. A line in doubt is taken to be a header."""
    try:
        return read_table(path, **options)
    except ValueError as error:
        more = {"header": True} if "--header" in str(error) else added(str(error))
    return read_table(path, **options, **more)
