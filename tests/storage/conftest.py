import pytest


@pytest.fixture
def place(tmp_path):
    return tmp_path / "índice 目录 ?#%20"
