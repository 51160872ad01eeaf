"""The search for the headers that operators share."""

from ascsim.operators.includes import SharedHeaders
from ascsim.operators.repository import Repository


def test_a_shared_header_comes_before_a_nearer_operators_own_copy(tmp_path):
    source, shared = tmp_path / "moe/mine/op_host/mine.cpp", tmp_path / "common/include/base/errors.h"
    others = "LICENSE", "moe/other/op_host/other_def.cpp", "moe/other/base/errors.h"
    for path in (source, shared, *(tmp_path / name for name in others)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    source.write_text('#include "base/errors.h"\n')
    headers = SharedHeaders(Repository(source.parents[1]), [])
    headers.options_for(source)
    assert set(headers.reached()) == {source, shared}
