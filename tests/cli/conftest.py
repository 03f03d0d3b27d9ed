import pytest

pytest.register_assert_rewrite("support.program")


@pytest.fixture
def out(tmp_path):
    """A folder for a run, which does not exist yet."""
    return tmp_path / "run"
