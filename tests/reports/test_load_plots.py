"""The plots of load by core."""

import pytest
from matplotlib import pyplot

import ascsim
from ascsim import plots
from tests.support import rgdr


def test_loads_show_the_mean_and_the_idle_cores():
    runs = {f"{n} heads": ascsim.run(rgdr(mapping={"cores": 4}, seq_lens=[1], nk=1, nv=n)) for n in (1, 4)}
    ax = plots.policy_loads(runs)
    heights = [bar.get_height() for bar in ax.patches]
    means = [line.get_segments()[0][0][1] for line in ax.collections]
    assert means == pytest.approx([runs["1 heads"].to_dict()["kernel_us"] / 4, sum(heights[4:]) / 4], rel=0.01)
    assert [list(crosses.get_xdata()) for crosses in ax.lines] == [[1, 2, 3]]
    assert [label.get_text() for label in ax.get_legend().texts] == ["mean", "idle core"]
    assert "4.00 × mean" in ax.get_xticklabels()[0].get_text()
    pyplot.close("all")
