"""The command lines of the pipelines and the CronJob, run against the lab under the examples' ServiceAccounts."""

import json
from xml.etree import ElementTree

import pytest
import yaml

from tests.harness import examples
from tests.harness.environments import tools
from tests.harness.programs import run, shell
from tests.integration.names import PAIRS

VIP = "10.6.0.50"


@pytest.fixture(scope="module")
def cluster(site):
    cluster = site.cluster(managed_groups=False)
    examples.grant(cluster)
    return cluster


@pytest.fixture
def drifted(cluster, ansible, request):
    """A machine that lacks its pair, and a project with the pipelines' inventory."""
    ansible.write("fleet.capo.yml", examples.narrowed((examples.EXAMPLES / "ci/fleet.capo.yml").read_text(), cluster))
    machine = cluster.machine(request.node.name.split("_")[1], annotations={PAIRS: VIP})
    yield machine
    machine.object.remove()


@pytest.fixture(scope="module")
def kubeconfigs(cluster):
    """By the name that they have among a pipeline's secrets."""
    kube = cluster.site.kube
    return {
        f"CAPO_{job.upper()}_KUBECONFIG": examples.kubeconfig(kube, f"capo-{job}") for job in ("audit", "reconcile")
    }


def take(ansible, paths):
    """The files that a job uploads, which the next job must write anew."""
    files = {path: (ansible.folder / path).read_text() for path in paths}
    for path in paths:
        (ansible.folder / path).unlink()
    return files


def test_github_gates_on_drift_and_reconciles(drifted, ansible, kubeconfigs):
    secrets = {f"${{{{ secrets.{name} }}}}": text for name, text in kubeconfigs.items()}
    ansible.env["GITHUB_STEP_SUMMARY"] = "summary"

    def workflow(name, fails=False):
        (job,) = examples.load(f"ci/github/{name}.yml")["jobs"].values()
        *_install, playbook, summary, upload = job["steps"]
        ansible.env |= {variable: secrets[value] for variable, value in playbook["env"].items()}
        shell(ansible, playbook["run"], fails=fails)
        shell(ansible, summary["run"])
        return take(ansible, ["summary", *upload["with"]["path"].split()])

    files = workflow("drift", fails=True)
    assert all(VIP in text for text in files.values())
    assert drifted.pairs() == []
    assert drifted.host in json.dumps(json.loads(workflow("reconcile")["capo.json"]))
    assert drifted.pairs() == [VIP]
    workflow("drift")


def test_gitlab_gates_on_drift_and_reconciles(drifted, ansible, kubeconfigs):
    pipeline = examples.load("ci/gitlab-ci.yml")
    ansible.env |= {name: str(ansible.write(name, text)) for name, text in kubeconfigs.items()}

    def failures(name, fails=False):
        job = pipeline[pipeline[name]["extends"]] | pipeline[name]
        shell(ansible, "\n".join(job["script"]), fails=fails)
        junit = job["artifacts"]["reports"]["junit"]
        return ElementTree.fromstring(take(ansible, [junit, *job["artifacts"]["paths"]])[junit]).findall(".//failure")

    assert failures("capo-drift", fails=True)
    assert not failures("capo-reconcile")
    assert drifted.pairs() == [VIP]


def test_cronjob_is_admitted_and_its_command_reconciles(drifted, cluster, ansible, lab, site):
    examples.apply(lab, site.kube, "cronjob/cronjob.yml")
    config_map, cron_job = yaml.safe_load_all((examples.EXAMPLES / "cronjob/cronjob.yml").read_bytes())
    pod = cron_job["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    # The lab has no kubelet: folders stand in for the volumes, and a kubeconfig for the mounted token.
    folders = {mount["mountPath"]: ansible.folder / mount["name"] for mount in container["volumeMounts"]}
    for folder in folders.values():
        folder.mkdir()
    (volume,) = (each for each in pod["volumes"] if each.get("configMap") == {"name": config_map["metadata"]["name"]})
    for name, text in config_map["data"].items():
        ansible.write(f"{volume['name']}/{name}", examples.narrowed(text, cluster))

    def mounted(text):
        return next((text.replace(path, str(folder)) for path, folder in folders.items() if path in text), text)

    ansible.env |= {each["name"]: mounted(each["value"]) for each in container["env"]}
    kubeconfig = examples.kubeconfig(site.kube, pod["serviceAccountName"])
    ansible.env["KUBECONFIG"] = str(ansible.write("kubeconfig", kubeconfig))
    ansible.command(*map(mounted, container["command"]))
    assert drifted.pairs() == [VIP]


@pytest.mark.parametrize(("schema", "pattern"), [("github-workflows", "github/*.yml"), ("gitlab-ci", "gitlab-ci.yml")])
def test_a_pipeline_fits_its_systems_schema(schema, pattern):
    files = sorted((examples.EXAMPLES / "ci").glob(pattern))
    assert "ok" in run(tools().bin / "check-jsonschema", "--builtin-schema", f"vendor.{schema}", *files)
