"""The chart as it is rendered. tests/actions/test_install.py applies it to an API server."""

import tomllib

import pytest
import yaml

from jobs.cluster.access import Permission
from jobs.management.doctor.rights import needs, plural
from tests.deploy.helm import CHART, EVERYTHING, EXTERNAL, HelmError, helm, of_kind, render
from tests.support import ROOT, shared, upstream_crds


def granted(objects):
    return {
        Permission(verb, group, *resource.partition("/")[::2], name, role["metadata"].get("namespace", ""))
        for role in of_kind(objects, "Role", "ClusterRole")
        for rule in role["rules"]
        for verb in rule["verbs"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for name in rule.get("resourceNames", [""])
    }


@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["default", "everything"])
def test_it_passes_lint(values):
    helm("lint", "--strict", CHART, values=values)


def test_it_deploys_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize("namespaces", [[], ["nlp", "123"]])
def test_it_grants_exactly_what_is_needed(namespaces, read_only):
    wanted = needs(all_namespaces=not namespaces, read_only=read_only)
    rights = granted(render(namespaces=namespaces, readOnly=read_only))
    assert rights == {right for need in wanted for right in need.rights(namespaces)}
    writes = {right for right in rights if right.verb not in ("get", "list", "watch")}
    assert {right.namespace for right in writes} == set([] if read_only else namespaces or [""])


def test_it_can_do_without_anything_cluster_wide():
    objects = render(namespaces=["nlp"], readOnly=True, rbac={"clusterReads": False})
    assert all("namespace" in each["metadata"] for each in objects)


def test_plurals_and_scopes_are_those_of_the_real_crds():
    ours = {need.kind.key: need for need in needs(all_namespaces=True, read_only=False)}
    compared = set()
    for crd in upstream_crds(*(each.name for each in shared("upstream/crds").iterdir())):
        spec = crd["spec"]
        if need := ours.get(f"{spec['names']['kind']}.{spec['group']}"):
            assert plural(need.kind) == spec["names"]["plural"]
            assert need.namespaced == (spec["scope"] == "Namespaced"), need
            compared.add(need.kind)
    assert len(compared) > 25


def test_a_volume_has_one_pod_at_a_time():
    objects = render()
    ((deployment,), (claim,)) = of_kind(objects, "Deployment"), of_kind(objects, "PersistentVolumeClaim")
    assert (deployment["spec"]["replicas"], deployment["spec"]["strategy"]) == (1, {"type": "Recreate"})
    volume = deployment["spec"]["template"]["spec"]["volumes"][0]
    assert volume["persistentVolumeClaim"]["claimName"] == claim["metadata"]["name"]


def test_an_external_database_has_web_replicas_and_a_standby():
    objects = render(**EVERYTHING)
    specs = {
        each["spec"]["template"]["spec"]["containers"][0]["args"][0]: each["spec"]
        for each in of_kind(objects, "Deployment")
    }
    assert {command: spec["replicas"] for command, spec in specs.items()} == {"web": 3, "mirror": 2}
    assert of_kind(objects, "Service")[0]["spec"]["selector"] == specs["web"]["selector"]["matchLabels"]
    assert not of_kind(objects, "PersistentVolumeClaim")
    (rule,) = of_kind(objects, "Ingress")[0]["spec"]["rules"]
    assert (rule["host"], rule["http"]["paths"][0]["path"]) == ("example.org", "/runyard")


def test_what_exists_is_not_made_again():
    objects = render(
        existingSecret="mine",
        persistence={"existingClaim": "mine"},
        serviceAccount={"existing": "mine"},
        rbac={"create": False},
    )
    assert {each["kind"] for each in objects} == {"Service", "Deployment"}


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"replicas": {"web": 2}}, "only one process can use SQLite"),
        ({"database": {"existingSecret": "postgres"}}, "or neither"),
        ({"redis": {"existingSecret": "redis"}}, "or neither"),
        (EXTERNAL | {"persistence": {"existingClaim": "old"}}, "Move its data first"),
        (EXTERNAL | {"replicas": {"mirror": 0}}, "minimum"),
        ({"ingress": {"enabled": True}, "publicUrl": "http://example.org"}, "in the clear"),
        ({"service": {"type": "LoadBalancer"}}, "in the clear"),
        ({"oidc": {"issuer": "https://id.example.org"}}, "OIDC needs"),
        ({"rbac": {"clusterReads": False}, "readOnly": True}, "needs namespaces and readOnly"),
        ({"rbac": {"clusterReads": False}, "namespaces": ["nlp"]}, "needs namespaces and readOnly"),
        ({"kubeconfig": {"contexts": ["east"]}}, "needs kubeconfig.existingSecret"),
        ({"extraEnv": [{"name": "RUNYARD_DATA_DIR", "value": "/tmp"}]}, "may not set"),
        ({"extraEnv": [{"name": "RUNYARD_DATABASE_URL_FILE", "value": "/url"}]}, "may not set"),
        ({"readonly": True}, "readonly"),
        ({"readOnly": "false"}, "boolean"),
        ({"namespaces": [""]}, "pattern"),
    ],
)
def test_unsafe_values_are_refused(values, reason):
    with pytest.raises(HelmError, match=reason):
        render(**values)
