"""A group list is read rightly, or refused."""

from itertools import accumulate
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from tests.support import grouped


def read(content, kind="count", **keys):
    name = "g.csv" if isinstance(content, str) else "g.npy"
    Path(name).write_text(content, "utf-8") if isinstance(content, str) else np.save(name, content)
    problem = ascsim.Scenario.from_dict(grouped(group_list={"file": name, **keys}, group_list_type=kind)).problem
    by_expert = dict(zip(problem.experts, problem.sizes, strict=True))
    return [by_expert[expert] for expert in sorted(by_expert)]


def lines(rows, mark=","):
    return "".join(mark.join(map(str, row)) + "\n" for row in rows)


def column(header, cells):
    return lines([cell] for cell in [*header, *cells])


ONE_LIST = {
    "row": lambda sizes: lines([sizes]),
    "row of semicolons": lambda sizes: lines([sizes], ";"),
    "row of spaces": lambda sizes: lines([sizes], " "),
    "row of wide commas": lambda sizes: "\ufeff" + lines([sizes], "\uff0c"),
    "column": lambda sizes: column([], sizes),
    "titled column": lambda sizes: column(["Routing of layer 3", "tokens"], sizes),
    "quoted thousands": lambda sizes: column(["tokens"], [f'"{size:,}"' for size in sizes]),
    "thin thousands": lambda sizes: "\ufeff" + column([], [f"{size:,}".replace(",", "\u202f") for size in sizes]),
    "savetxt": lambda sizes: column([], [f"{size:.18e}" for size in sizes]),
    "savetxt's running sum": lambda sizes: column(["# cumsum"], accumulate(sizes)),
    "savetxt's header": lambda sizes: lines([("# layer", *(f"e{i}" for i in range(len(sizes)))), (5, *sizes)], " "),
    "comments": lambda sizes: column(["# layer 3", "# tokens of each expert", sizes[0], "# hot"], sizes[1:]),
    "pivot table": lambda sizes: lines([("Row Labels", "Tokens"), *enumerate(sizes), ("Grand Total", sum(sizes))]),
    "running sum": lambda sizes: column(["cumsum"], accumulate(sizes)),
    "printed list": str,
    "printed array": lambda sizes: np.array2string(np.array(sizes), 20),
    "array's repr": lambda sizes: np.array_repr(np.array(sizes, np.int32), 20),
    "numbered": lambda sizes: lines(enumerate(sizes)),
    "named, in any order": lambda sizes: lines([("Expert ID", "Tokens"), *reversed([*enumerate(sizes)])]),
    "parted by spaces": lambda sizes: lines([("expert", "tokens"), *enumerate(sizes, 1)], "  "),
    "with a total": lambda sizes: lines([("expert", "rows"), *enumerate(sizes), ("Total", sum(sizes))], "\t"),
    "markdown": lambda sizes: "|expert|tokens|\n|---|---|\n" + lines([("", *row, "") for row in enumerate(sizes)], "|"),
    "sideways": lambda sizes: lines([("expert", *range(len(sizes))), ("tokens", *sizes)]),
    "wide": lambda sizes: lines([("layer", *(f"e{i}" for i in range(len(sizes)))), (5, *sizes)]),
    "series": lambda sizes: pd.Series(sizes).to_csv(),
    "named series": lambda sizes: pd.Series(sizes, name="tokens").to_csv(),
    "npy": np.array,
    "npy of floats in a column": lambda sizes: np.array(sizes, np.float32)[:, None],
}  # fmt: skip


def sglang(layers):
    rows = [(layer, expert, n) for layer, sizes in enumerate(layers) for expert, n in enumerate(sizes)]
    return lines([("layer_id", "expert_id", "count"), *(row for row in reversed(rows) if row[2] or row[1] == 3)])


LAYERED = {
    "sglang": sglang,
    "wide": lambda layers: pd.DataFrame(layers).add_prefix("expert_").to_csv(index_label="layer"),
    "commented header": lambda layers: "# " + sglang(layers),
    "plain frame": lambda layers: pd.DataFrame(layers).to_csv(),
    "other headings": lambda layers: sglang(layers).replace("layer_id,expert_id", "MoE layer,Logical expert ID"),
    "numbered columns": lambda layers: pd.DataFrame(layers).to_csv(index_label="layer"),
    "no layer column": lambda layers: pd.DataFrame(layers).add_prefix("e").to_csv(index=False),
    "npy": np.array,
}
size = st.sampled_from([0, 1, 2, 37, 120, 256, 999, 1000, 1024, 2500, 1_234_567])


@pytest.mark.parametrize("form", ONE_LIST)
@settings(max_examples=25)
@given(st.lists(size, min_size=2, max_size=9))
def test_a_list_in_any_form_reads_back_the_same(form, sizes):
    assert read(ONE_LIST[form](sizes)) == sizes


def test_a_sparse_list_has_the_pairs_of_one_layer():
    def pairs(text, **keys):
        Path("g.csv").write_text(text)
        table = grouped(group_list={"file": "g.csv", **keys}, group_list_type="sparse")
        return ascsim.Scenario.from_dict(table).problem.group_list

    one, another = "layer_id,expert_id,count\n7,2,0\n7,11,40\n7,5,9\n", "8,11,1\n8,60,2\n"
    assert pairs(one) == pairs(one + another, layer=7) == ((11, 40), (5, 9), (2, 0))
    for merged in (one + another, (one + another).replace("layer_id", "step")):
        with pytest.raises(ascsim.ScenarioError, match="layer"):
            pairs(merged)


@pytest.mark.parametrize("form", LAYERED)
@settings(max_examples=15)
@given(st.lists(st.lists(size, min_size=4, max_size=4), min_size=2, max_size=5), st.sampled_from(["count", "sparse"]))
def test_a_dump_of_layers_gives_the_one_that_is_asked_for(form, layers, kind):
    content = LAYERED[form](layers)
    for layer, sizes in enumerate(layers):
        listed = read(content, kind, layer=layer)
        if kind == "sparse":  # which has only the experts that the file names
            listed, sizes = list(filter(None, listed)), list(filter(None, sizes))
        assert listed == sizes
    with pytest.raises(ascsim.ScenarioError, match=f"holds {len(layers)} layers.*layer = 0"):
        read(content, kind)
    with pytest.raises(ascsim.ScenarioError, match="has no layer 7"):
        read(content, kind, layer=7)


@pytest.mark.parametrize(
    ("content", "keys", "sizes"),
    [
        ("group_list\n120,5,37\n", {}, [120, 5, 37]),
        ("128 256\n", {}, [128, 256]),
        ("cumsum\n100\n250\n400\n", {"kind": "cumsum"}, [100, 150, 150]),
        ("expert,tokens,cumsum\n0,100,100\n1,150,250\n", {}, [100, 150]),
        ("count\n100\n25\n", {"kind": "cumsum"}, [100, 25]),
        ("tokens\n100\n25\n", {"kind": "sparse"}, [100, 25]),
        ("1,5\n0,7\n", {"kind": "sparse"}, [7, 5]),
        ("[0, 5,\n 1, 7]", {}, [0, 5, 1, 7]),
        ("tensor([120,   0,  37], device='npu:0')", {}, [120, 0, 37]),
        ("group_list = [120, 0, 37]", {}, [120, 0, 37]),
        ("tokens,120,0,37", {}, [120, 0, 37]),
        ("tokens\n1 200\n37\n", {}, [1200, 37]),
        ("# tokens per expert\n5 3 0\n", {}, [5, 3, 0]),
        ('Routing\n""\ntokens\n5\n3\n', {}, [5, 3]),
        ("# token counts (not cumulative)\n5\n37\n", {}, [5, 37]),
        ("# expert ids start at 0\n5\n37\n", {}, [5, 37]),
        ("# tokens per expert, layer 3\n120,5\n", {}, [120, 5]),
        ("# expert token counts\n120 5 37\n", {}, [120, 5, 37]),
        ("# expert,time,count\n1,9,5\n0,9,7\n", {}, [7, 5]),
        ("Cumulative tokens per expert\n5\n37\n", {}, [5, 32]),
        ("# DeepSeek, layer, decode\n120,5,37\n", {}, [120, 5, 37]),
        ("# step\n120\n#\n5\n", {}, [120, 5]),
        ("#,layer,count\n0,3,120\n1,3,5\n2,4,37\n", {"layer": 3}, [120, 5]),
        ("1.000;0;37", {}, [1000, 0, 37]),
        (",0,1\n3,10,20\n4,30,40\n", {"layer": 3}, [10, 20]),
        ("layer_name,count\nlayers.3.mlp,5\nlayers.4.mlp,7\nlayers.4.mlp,8\n", {"layer": 4}, [7, 8]),
        ("name,k,tokens,time\nhot,64,120,9\ncold,64,5,2\n", {}, [120, 5]),
        ("1.000\n37\n", {}, [1000, 37]),
        ("1.000\n0.000\n", {}, [1, 0]),
        ("9,8,7\n6,5,4\n", {"layer": 1}, [6, 5, 4]),
        ("[[9, 8, 7],\n [6, 5, 4]]", {"layer": 1}, [6, 5, 4]),
        ("layer,tokens\n3,5\n3,6\n4,7\n4,8\n", {"layer": 4}, [7, 8]),
        ("layer_id,expert_id,count\n3,0,5\n3,1,6\n", {}, [5, 6]),
    ],
)
def test_files_that_have_one_meaning(content, keys, sizes):
    assert read(content, **keys) == sizes


@pytest.mark.parametrize(
    ("content", "keys", "words"),
    [
        ("tokens\n1,200\n37\n2,500\n", {}, "line 2: has more cells than the header"),
        ("expert,tokens\n0,1,200\n1,37\n", {}, "line 2: has more cells than the header"),
        ("tokens\n1,200\n", {}, "could be one size or several"),
        ("1,024,37", {}, "could be one size or several"),
        ("1 200\n37\n", {}, "could be one size or several"),
        ("1,200\n2,500\n", {}, "unclear which are the sizes"),
        ("tokens\n128 256\n300 400\n", {}, "could be one size or several"),
        ("120.000;5.000", {}, "decimal or a thousands separator"),
        ("120\n---\n37\n", {}, "line 2: '---' is not a number"),
        ("120\n#####\n37\n", {}, "line 2: '#####' stands among the sizes"),
        ("# layer 0\n120\n5\n# layer 1\n1\n2\n", {}, "line 4: '# layer 1' stands among the sizes"),
        ("tokens\nTBD\n5\n", {}, "line 2: 'TBD' is not a number"),
        ("inf\n5\n", {}, "line 1: 'inf' is not a number"),
        ("Non-cumulative tokens\n5\n37\n", {}, "holds is unclear"),
        ("Expert,Frequency,Cumulative %\n0,120,74\n1,42,100\n", {}, "What 'Cumulative %' holds is unclear"),
        ("expert,tokens\n0,120\n1,5\nTotal (2 experts),125\n", {}, "line 4: 'Total .* is not a number"),
        ("name,tokens\na,120\nb,5\nAll experts,125\n", {}, "line 4: 'All experts' looks like no expert"),
        ("tokens per expert, layer 3\n120,5\n", {}, "what column 2 holds is unclear"),
        pytest.param("1," * 300_000, {}, "limit of 262,144 cells", id="too many"),
        ("e0: 120\n5\n37\n", {}, "line 1: 'e0: 120' is not a number"),
        (",tokens\n0,120\n1,5\nAll,125\n", {}, "line 4: 'All' looks like no expert"),
        ("name,tokens\nTotal,125\na,120\nb,5\n", {}, "line 2: 'Total' looks like no expert"),
        ("name,tokens\na,120\nb,5\n,125\n", {}, "line 4: has no name"),
        (",tokens\n2,37\n0,120\n1,5\n", {}, "what column 1 holds is unclear"),
        ("count,topk_id\n3,3\n2,0\n", {}, "what column 2 holds is unclear"),
        ("expert,count\n3,3\n1,2\n2,1\n", {}, "no size for expert 0"),
        ("expert,physical_expert_id,count\n0,1,5\n1,0,7\n", {}, "Keep the one that is meant"),
        ("expert,percent\n0,70\n1,30\n", {}, "What 'percent' holds is unclear"),
        ("layer_0,layer_1\n5,9\n7,2\n", {"layer": 1}, "What 'layer_0' holds is unclear"),
        ("3,9,8\n4,6,5\n", {"layer": 1}, "sizes or labels"),
        (np.array([[5], [7]]), {"layer": 1}, "no layers to choose from"),
        ("120.500\n37.250\n", {}, "decimal or a thousands separator"),
        ("~120\n5\n37\n", {}, "line 1: '~120' is not a number"),
        ("about 120\n5\n37\n", {}, "line 1: 'about 120' is not a number"),
        ("l20\n5\n37\n", {}, "line 1: 'l20' is not a number"),
        ("?\n5\n37\n", {}, "line 1: '.' is not a number"),
        ("x,5,37\n9,8,7\n", {}, "line 1: 'x' is not a number"),
        ('tokens\n120\n""\n37\n', {}, "line 3: '' is not a number"),
        (",120\n5,\n", {}, "line 1: '' is not a number"),
        ("[120, ..., 37]", {}, "'...' is not a number"),
        ("12\n-3\n", {}, "line 2: '-3' is negative"),
        ("offsets\n0\n100\n250\n", {}, "What 'offsets' holds is unclear"),
        ("a,b,c\n5,120,37\n", {}, "What 'a' holds is unclear"),
        ("layer,load\n0,120\n1,37\n", {}, "What 'layer' holds is unclear"),
        ("step,tokens\n0,120\n1,37\n", {}, "more than one step"),
        ("rank,expert,count\n0,0,5\n1,0,7\n", {}, "expert 0 twice"),
        ("expert,tokens\n0,5\n2,7\n", {}, "no size for expert 1"),
        ("cumsum\n100\n50\n", {}, "falls at entry 1"),
        ("count\n100\n250\n", {"kind": "cumsum"}, "headed as sizes"),
        ("0,5,1\n7,2,9\n", {"kind": "sparse"}, "unclear which are the sizes"),
        ("0,9,8\n1,6,5\n", {"layer": 1}, "sizes or labels"),
        ("tokens\n5\n7\n", {"layer": 0}, "no layers to choose from"),
        (np.array([5, 7]), {"layer": 0}, "no layers to choose from"),
        (np.ones((2, 3, 4), int), {"layer": 0}, r"shape \[2, 3, 4\]"),
        (np.array([5, 2.5]), {}, r"\[1\]: must be a whole number"),
        (np.array([5, 2**62]), {}, "must be at most"),
        (np.array([], int), {}, "holds 0 numbers"),
    ],
)
def test_any_doubt_is_refused_with_the_files_name(content, keys, words):
    with pytest.raises(ascsim.ScenarioError, match=rf"g\.(csv|npy).*{words}"):
        read(content, **keys)


def test_a_second_array_in_a_file_is_not_dropped():
    with open("g.npy", "wb") as file:
        np.save(file, [1, 2])
        np.save(file, [3, 4])
    with pytest.raises(ascsim.ScenarioError, match="more after its first array"):
        ascsim.plan(grouped(group_list="g.npy"))
