"""Records and reservations as the first release stored them: this commit reads them whole, and can withdraw them."""

import copy
from types import SimpleNamespace

import pytest

from tests.compatibility import files, samples
from tests.compatibility.sample_fleet import CREATION_PAIR, SampleFleet
from tests.fleet.load_balancers import borrowed_workload
from tests.harness import Ansible


@pytest.fixture(scope="module")
def seen(sites, collections, tmp_path_factory):
    """What the fleet holds at each step. The samples are written to it directly, so no run of this commit made them."""
    ansible = Ansible(tmp_path_factory.mktemp("samples"), collections)
    with borrowed_workload(sites("0.15")) as workload:
        fleet = SampleFleet(sites("0.15"), sites("0.10"), workload, ansible)
        stored = samples.fill(fleet, files.load("samples"))
        seen = SimpleNamespace(stored=stored, untouched=samples.read(fleet), groups=fleet.groups)

        fleet.declare()
        samples.install(fleet, stored)
        seen.quiet_run = fleet.run("reconcile")
        seen.after_quiet_run = samples.read(fleet)

        fleet.withdraw()
        fleet.run("reconcile")
        seen.after_withdrawal = samples.read(fleet)

        samples.install(fleet, stored)
        fleet.detach_foreign_floating_ip()
        fleet.run("release", release_mode="remove", capo_hosts="capo")
        seen.after_release = samples.read(fleet)
    return seen


def without_our_entries(seen):
    """The fleet as CAPO and the other writers made it. Only the mark on a woken server is never withdrawn."""
    expected = copy.deepcopy(seen.untouched)
    expected["machines"]["stalled"] = seen.stored["machines"]["stalled"]
    return expected


def test_a_quiet_run_leaves_the_samples_byte_for_byte(seen):
    assert seen.after_quiet_run == seen.stored
    assert seen.quiet_run.changed == set()


def test_withdrawing_takes_off_all_that_the_samples_hold_and_nothing_else(seen):
    assert seen.after_withdrawal == without_our_entries(seen)


def test_release_takes_off_all_but_what_the_specs_gave(seen):
    # The samples say that the worker's specs had come to give two other pairs and one more group.
    expected = without_our_entries(seen)
    ports = expected["machines"]["worker"]["ports"]
    ports[0]["pairs"] = sorted({*ports[0]["pairs"], "10.6.0.42", "10.6.0.43"} - {CREATION_PAIR})
    for port in ports:
        port["groups"] = sorted([*port["groups"], seen.groups["tagged-later"]])
    assert seen.after_release == expected
