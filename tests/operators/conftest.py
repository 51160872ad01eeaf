import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A copy, so that its root is not this project's."""
    root = shutil.copytree(Path(__file__).with_name("repository"), tmp_path_factory.mktemp("operators") / "repository")
    (root / "LICENSE").touch()
    return root
