"""Reading declarations as people write them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.plugin_utils._model import annotation_keys
from plugins.plugin_utils._model.addresses import key_of
from plugins.plugin_utils._model.resources import Group
from plugins.plugin_utils._parsing.groups import parse_groups
from plugins.plugin_utils._parsing.pairs import parse_pairs
from plugins.plugin_utils._parsing.syntax import DeclarationError

OWN_MAC = "fa:16:3e:00:00:01"
ID = "3f6c2a0e-5d1b-4c7e-9a42-0b8d6e1f7c35"


def keys(value):
    return {key_of(str(pair.address), pair.mac, OWN_MAC) for pair in parse_pairs(value)}


@pytest.mark.parametrize(
    "value",
    [
        "10.6.0.50, 10.6.0.51",
        "10.6.0.50;10.6.0.51",
        "10.6.0.50 \t10.6.0.51",
        "10.6.0.50,\u00a010.6.0.51",
        "\ufeff10.6.0.50\r\n\r\n10.6.0.51\r\n",
        '["10.6.0.50","10.6.0.51"]',
        '[\n\t"10.6.0.50",\n\t"10.6.0.51"\n]',
        "[10.6.0.50, 10.6.0.51, ]",
        "# ingress\n- 10.6.0.50  # first\n- 10.6.0.51\n",
        "---\n- 10.6.0.50\n-\n- 10.6.0.51",
        '"10.6.0.50, 10.6.0.51"',
        "10.6.0.50-10.6.0.51",
        "10.6.0.50 - 10.6.0.51",
        "10.6.0.50,10.6.0.51,",
        "10.6.0.51, 10.6.0.50, 10.6.0.50/32",
        "10.6.0.50, 10.6.0.51 # not 10.6.0.52",
        "ip_address: 10.6.0.50-10.6.0.51",
        ["10.6.0.50, 10.6.0.51", None, ""],
        [
            {"ipAddress": "10.6.0.50", "macAddress": "FA-16-3E-00-00-01"},
            {"ip_address": "10.6.0.51", "mac_address": None},
        ],
    ],
)
def test_spellings_of_the_same_two_pairs(value):
    assert keys(value) == {"10.6.0.50", "10.6.0.51"}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2001:DB8:0:0::0001", {"2001:db8::1"}),
        ("[2001:0:0:0:0:0:0:1]", {"2001::1"}),
        ("fd00::", {"fd00::"}),
        ("fd00::/64, fd00::1/128", {"fd00::/64", "fd00::1"}),
        ("- {ip_address: 10.6.0.50, mac_address: 52:54:00:12:34:56}", {"10.6.0.50@52:54:00:12:34:56"}),
        ("[]", set()),
        ("# nothing yet", set()),
    ],
)
def test_values_that_yaml_or_spelling_could_bend(value, expected):
    assert keys(value) == expected


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("10.6.0.50, 10.6.0.500", "'10.6.0.500' is not an address"),
        ("10.6.0.050", "'10.6.0.050'"),
        ("10.6.0.50/24", "the one address 10.6.0.50 or the whole network 10.6.0.0/24"),
        ("10.6.0.59-10.6.0.50", "lower to a higher"),
        ("10.6.0.50-fd00::1", "one family"),
        ("10.6.0.50-59", "'10.6.0.50-59'"),
        ("224.0.0.18", "multicast"),
        ("fe80::1%eth0", "not an address"),
        ("10.6.0.0-10.6.1.0", "256"),
        ("10.6.0.0-10.6.0.200, 10.6.1.0-10.6.1.200", "256"),
        ("::-ffff::", "multicast"),
        ("fd00::-fd01::", "256"),
        ("[&a 10.6.0.50, *a]", "alias"),
        ("[" * 5000, "nested too deeply"),
        ("x" * 70_000, "longer than"),
        ('["10.6.0.50"', "not valid YAML"),
        ("ip_address: 10.6.0.50\nip_address: 10.6.0.51", "repeats a key"),
        ([{"address": "10.6.0.50"}], "unknown key 'address'"),
        ([{"mac_address": OWN_MAC}], "no ip_address"),
        ([{"ip_address": "10.6.0.50", "mac_address": 41135167893}], "MAC address"),
        ([{"ip_address": "10.6.0.50", "port": "eth0"}], "not an index"),
        ([["10.6.0.50"]], "neither text nor a mapping"),
        (True, "neither text nor a mapping"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_pairs_are_named(value, words):
    with pytest.raises(DeclarationError) as refusal:
        parse_pairs(value)
    assert words in refusal.value.message


@pytest.mark.parametrize("value", ["web tier, db", "web tier\r\ndb\r\n", "[web tier, {name: db}]", ["web tier", " db"]])
def test_group_names_keep_their_spaces(value):
    assert [group.name for group in parse_groups(value)] == ["web tier", "db"]


def test_a_group_id_is_recognised_in_either_case():
    assert {group.id for group in parse_groups([ID.upper(), {"id": ID}])} == {ID}


@pytest.mark.parametrize(
    "value",
    [
        [{"filter": {}}],
        [{"filter": {"nmae": "web"}}],
        [{"filter": {"name": ""}}],
        [{"name": "a", "id": ID}],
        [{"id": "web"}],
    ],
)
def test_a_group_entry_that_could_match_anything_is_refused(value):
    with pytest.raises(DeclarationError):
        parse_groups(value)


@pytest.mark.parametrize(
    ("condition", "matches"),
    [
        ({"tags": ["a", "b"]}, True),
        ({"tags": ["a", "c"]}, False),
        ({"tagsAny": ["a", "c"]}, True),
        ({"notTags": ["a", "c"]}, True),
        ({"notTags": ["a", "b"]}, False),
        ({"notTagsAny": ["a", "c"]}, False),
        ({"name": "web", "description": "other"}, False),
    ],
)
def test_filters_match_as_neutrons_do(condition, matches):
    (choice,) = parse_groups([{"filter": condition}])
    assert choice.filter.matches(Group(ID, "web", tags=frozenset("ab")), exact_case=True) is matches


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("capo.networking/address-pair", "capo.networking/address-pairs"),
        ("capo.networking/address_pairs.canary", "capo.networking/address-pairs"),
        ("capo.network/security-groups", "capo.networking/security-groups"),
        ("capo.networking/address-pairs.canary", None),
        ("capo.networking/applied-address-pairs", None),
        ("example.org/address-pairs", None),
    ],
)
def test_misspelt_annotation_keys(key, meant):
    assert annotation_keys.probably_meant(key) == meant


FRAGMENTS = [
    *"[]{},:;-#&*!|>'\"\n\r\t /%\\?",
    "10.6.0.",
    "50",
    "fd00:",
    "ip_address: ",
    "filter: ",
    "name",
    "port: ",
    "!!",
]


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(st.one_of(st.text(), st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join)))
def test_any_text_gives_entries_or_a_worded_refusal(text):
    for parse in (parse_pairs, parse_groups):
        try:
            outcome = parse(text)
        except DeclarationError as refusal:
            outcome = refusal.message and refusal.remedy and ()
        assert isinstance(outcome, tuple)
