"""The comparison with a release's results and names accepts additions, and nothing else."""

import pytest

from tests.compatibility.compare import broken_promises

NOTE = {"code": "entry_unowned", "severity": "info"}
RELEASED = {
    "changed": True,
    "ports": [{"id": "a", "added": ["10.6.0.5"]}, {"id": "b", "added": []}],
    "vips": [{"address": "10.6.0.5"}, {"address": "10.6.0.6"}],
    "findings": [NOTE],
    "warnings": 1,
    "errors": 0,
}


@pytest.mark.parametrize(
    "edit",
    [
        {"new": 1},
        {"ports": [{"id": "b", "added": [], "new": 1}, {"id": "a", "added": ["10.6.0.5"]}]},
        {"findings": [{"code": "new", "severity": "warning"}, NOTE], "warnings": 2},
    ],
)
def test_an_addition_keeps_the_promise(edit):
    assert broken_promises(RELEASED, RELEASED | edit) == []


@pytest.mark.parametrize(
    ("edit", "told"),
    [
        ({"changed": False}, "/changed was True and is False"),
        ({"changed": 1}, "/changed was True and is 1"),
        ({"ports": None}, "and is None"),
        ({"ports": [{"id": "a", "added": ["10.6.0.5"]}, {"id": "b"}]}, "/ports/1/added is gone"),
        ({"ports": [{"id": "a", "added": []}, {"id": "b", "added": []}]}, "/ports/0/added has lost '10.6.0.5'"),
        ({"ports": [RELEASED["ports"][0], {"id": "b", "added": ["::/0"]}]}, "/ports/1/added has gained '::/0'"),
        ({"vips": RELEASED["vips"][::-1]}, "/vips/0/address was '10.6.0.5' and is '10.6.0.6'"),
        ({"findings": []}, "/findings has lost"),
        ({"findings": [NOTE, {"code": "new", "severity": "error"}]}, "/findings has gained"),
        ({"warnings": 0}, "/warnings was 1 and is 0"),
        ({"errors": 1}, "/errors was 0 and is 1"),
    ],
)
def test_a_loss_or_a_change_is_told(edit, told):
    assert told in broken_promises(RELEASED, RELEASED | edit)[0]


def test_a_list_of_names_may_grow_and_may_not_shrink():
    assert broken_promises({"choices": ["a"]}, {"choices": ["b", "a"]}, lists_may_grow=True) == []
    assert broken_promises({"choices": ["a"]}, {"choices": ["b"]}, lists_may_grow=True) == ["/choices has lost 'a'"]
