import pytest

from tools.refresh import computing


@pytest.fixture(scope="module", autouse=True)
def each_table_laid_out_once():
    """Every refresh lays out all the computed tables, which is slow, and few of them differ."""
    as_toml, texts = computing.as_toml, {}

    def remembered(values):
        key = repr(values)
        return texts.get(key) or texts.setdefault(key, as_toml(values))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(computing, "as_toml", remembered)
        yield
