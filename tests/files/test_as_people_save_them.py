"""Every reader gives the same result however the file was saved, and never a traceback."""

import contextlib
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim.files.records import keys_of
from ascsim.files.text import read_text, replacing
from ascsim.studies.measurements import read_measurements
from ascsim.studies.profiles.capture import read_capture
from tests.hardware.test_models import INI
from tests.support import grouped, matmul, rgdr, scenario

TOML = '# 测试\nworkload = "rgdr"\nchip = "910B1"\n'
TOML += "[problem]\nseq_lens = [2, 1]\nnk = 2\nnv = 4\ndk = 64\ndv = 32\ng = true\n"
CAPTURE = 'Name,Type,Duration(us),Input Shapes,Output Shapes\n加,Add,1234.5,"""8,8;8,8""","""8,8"""\n'


def group_list(path, **problem):
    return ascsim.Scenario.from_dict(grouped(group_list=path, **problem)).problem.sizes


READERS = {
    "s.toml": (TOML, lambda path: ascsim.Scenario.load(path).problem),
    "s.json": (json.dumps(rgdr(), indent=1), lambda path: ascsim.Scenario.load(path).problem),
    "g.csv": ("专家,tokens\n0,1200\n1,0\n2,37\n", group_list),
    "m.jsonl": (
        json.dumps({"id": "1", "scenario": rgdr(), "measured": {"duration_us": 2.5}}) + "\n",
        lambda path: [(m.chip, m.duration_us) for m in read_measurements(path)],
    ),
    "p.csv": (CAPTURE, read_capture),
    "c.ini": (INI, lambda path: ascsim.load_chip(path).to_dict()["figures"]),
}
SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "gbk": lambda text: text.encode("gbk"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "blank rows": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
}


def read(name, data):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return READERS[name][1](name)


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("saving", SAVINGS)
def test_encodings_and_line_ends(name, saving):
    assert read(name, SAVINGS[saving](READERS[name][0])) == read(name, READERS[name][0])


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_micro_sign_is_never_lost(encoding):
    text = CAPTURE.replace("(us)", "(μs)").replace("加", "x")
    assert read("p.csv", text.encode(encoding)) == read("p.csv", CAPTURE)


def test_western_windows_text():
    text = TOML.replace("测试", "Größe \u2013 café").replace('"rgdr"', "\u201crgdr\u201d")
    assert read("s.toml", text.encode("cp1252")) == read("s.toml", TOML)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("shift", [0, 1, 2])
def test_a_large_file_is_judged_by_whole_characters_wherever_they_come(encoding, shift):
    text = "x,1\n" * 300_000 + "y" * shift + "专家的令牌数量" * 100_000
    Path("large").write_bytes(text.encode(encoding))
    assert read_text("large") == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.toml", TOML.upper()),
        ("s.toml", TOML.replace('"rgdr"', "\u201crgdr\u201d").replace("true", "True")),
        ("s.json", json.dumps(rgdr())[:-1] + ", // a comment\n}"),
        ("c.ini", INI.lower().replace("=", " = ")),
        ("g.csv", "Routing, layer 3\n\nexpert;tokens\n0;1.200\n1;0\n2;37\n;\n"),
        ("g.csv", "1200,0,37"),
        ("g.csv", "[1200 0 37]"),
        ("g.csv", "1.200000000000000000e+03\n0.000000000000000000e+00\n3.700000000000000000e+01\n"),
        ("g.csv", "Tokens,note,Expert ID\n1200,hot,0\n0,,1\n37,,2\n"),
        ("g.csv", "expert,rows\n1,1200\n2,0\n3,37\nTotal,1237\n"),
        ("s.toml", f"```toml\n{TOML}```\n"),
        ("p.csv", CAPTURE + "Total,,1234.5,,\n"),
        ("g.csv", "sep=;\n1200,00;0,00;37,00"),
        ("p.csv", 'Step 4\n;;\nNAME;TYPE;DURATION (μs);INPUT SHAPES;OUTPUT SHAPES\nx;Add;1.234,5;"8,8;8,8";8,8\n'),
        ("p.csv", "Type\tDuration(ms)\tInput Shapes\tOutput Shapes\nAdd\t1.2345\t8,8;8,8\t8,8\n"),
    ],
)
def test_letter_case_and_spreadsheets(name, text):
    assert read(name, text) == read(name, READERS[name][0])


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("g.csv", "tokens\nabout 12\n5\n", "line 2: 'about 12' is not a number"),
        ("g.csv", "#DIV/0!\n5\n", "line 1: '#DIV/0!' is not a number"),
        ("g.csv", "expert,tokens\n0,\n1,\n", "line 2: '' is not a number"),
        ("g.csv", "1O\n20\n", "line 1: '1O' is not a number"),
        ("g.csv", "12,,5", "line 1: '' is not a number"),
        ("g.csv", "expert\n0\n1\n", "one column of sizes"),
        ("g.csv", "1,2\n5,4\n", "unclear which are the sizes"),
        ("g.csv", "12\n3.5\n", "line 2: '3.5' is not a whole number"),
        ("g.csv", "12\n" + "9" * 30, "line 2: .* is over the limit"),
        ("g.csv", "12\nx\n5\n", "line 2: 'x' is not a number"),
        ("s.toml", TOML + "NK = 3\n", "appears twice"),
        ("s.json", "[" * 100_000, "nested more than 16"),
        ("s.toml", "#" * (17 << 20), "over the limit"),
        ("c.ini", INI.replace("196608", "192K"), "ub_size must be a whole number"),
    ],
    ids=lambda value: value[:20],
)
def test_doubt_gets_a_message(name, text, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        read(name, text)


def test_group_lists_from_binary_files_and_from_routing():
    np.save("g.npy", np.array([5, 5, 12], np.int32))
    np.array([5, 0, 7], np.int64).tofile("g.bin")
    assert group_list("g.npy", group_list_type="cumsum") == group_list("g.bin") == [5, 0, 7]
    even, skewed, again = (group_list({"tokens": 2000, "experts": 16, "top_k": 2, "skew": skew}) for skew in (0, 2, 2))
    assert (sum(even), sum(skewed), skewed) == (4000, 4000, again)
    assert max(even) < 320 < 1500 < max(skewed) <= 2000


def test_a_failed_write_leaves_the_old_file():
    Path("report").write_text("old")
    with contextlib.suppress(KeyboardInterrupt), replacing("report") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("report", "old")]


@pytest.mark.parametrize("name", READERS)
@settings(max_examples=120)
@given(
    st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 6),
            st.binary(max_size=3) | st.sampled_from([b'"', b",", b"-", b"\n", b"[", b"9" * 30, b"1e999", b"null"]),
        ),
        min_size=1,
        max_size=4,
    )
)
def test_damage_gives_a_result_or_a_message(name, edits):
    data = READERS[name][0].encode()
    for where, dropped, added in edits:
        at = int(where * len(data))
        data = data[:at] + added + data[at + dropped :]
    try:
        assert read(name, data)
    except ascsim.ScenarioError as error:
        assert name in str(error)  # noqa: PT017


ANYTHING = st.recursive(
    st.sampled_from(
        [None, True, -1, 0, 1, 3, 16, 48, 4096, 2**40, 10**30, 0.5, float("nan"), "", "auto", "fp32", "k", "NZ"]
    ),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["file", "tokens", "experts"]), inner, max_size=2)
    ),
    max_leaves=4,
)
BASES = [
    rgdr(),
    rgdr("310P3", dv=16),
    grouped(),
    matmul("950PR", dtype="mxfp8"),
    scenario("softmax", "310P3", rows=3, cols=70, dtype="fp16"),
    scenario("elementwise", "910B1", op="add", shape=[700], dtype="fp16"),
    scenario("copy", "910B1", shape=[64, 64], dtype="fp16"),
]


@settings(max_examples=500)
@given(st.sampled_from(BASES), st.data(), ANYTHING)
def test_any_value_for_any_key_gives_a_report_or_a_message(table, data, value):
    base = ascsim.Scenario.from_dict(table)
    keys = [f"{part}.{key}" for part in ("problem", "mapping") for key in keys_of(type(getattr(base, part)))]
    key = data.draw(
        st.sampled_from([*keys, "chip", "workload", "l2", "problem", "mapping"])
        | st.sampled_from([f"hardware.{key}" for key in base.chip.figures])
    )
    try:
        report = ascsim.run(base.replace({key: value}), max_instructions=100_000).to_dict()
    except ascsim.ScenarioError:
        return
    assert json.loads(json.dumps(report, allow_nan=False))["duration_us"] > 0
