"""The `gfxctl` fixture also checks every JSON output that any test reads against the schema."""

import json

import jsonschema_rs
import pytest

from tests.conftest import SCHEMA, VALIDATOR
from tools.make_schema import schema


def test_the_shipped_schema_is_current():
    assert json.loads(json.dumps(schema())) == SCHEMA, "run python -m tools.make_schema"
    assert jsonschema_rs.meta.is_valid(SCHEMA)


@pytest.mark.parametrize("change", [{"status": "yes"}, {"sources": None}, {"version": 7.14}])
def test_the_schema_refuses_a_wrong_verdict(gfxctl, change):
    document = gfxctl("check", "gfx942", "--for", "mfma", "--json").json
    document["result"]["verdicts"][0].update(change)
    assert not VALIDATOR.is_valid(document)
