"""The commands and settings in docker/, run on test hosts in place of containers."""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from tests.docker.hosts import SUBNET, network
from tests.engine.rays import eventually

DOCKER = Path(__file__).parents[2] / "docker"
DOCKERFILE = (DOCKER / "Dockerfile").read_text()
RAYJOB = yaml.safe_load((DOCKER / "rayjob.yaml").read_text())["spec"]
SECRETS = {"RAY_AUTH_TOKEN": secrets.token_hex(), "POSTGRES_PASSWORD": secrets.token_hex()}


def compose_services():
    """With the variables filled in as Compose does."""

    def value(match):
        return "$" if match[0] == "$$" else SECRETS[match[1]] if match[2] == "?" else match[3]

    return yaml.safe_load(re.sub(r"\$\$|\$\{(\w+):([?-])([^}]*)\}", value, (DOCKER / "compose.yaml").read_text()))[
        "services"
    ]


def test_the_files_agree_and_publish_ports_on_loopback_only():
    services, cluster = compose_services(), RAYJOB["rayClusterSpec"]
    assert f"RAY_VERSION={cluster['rayVersion']}\n" in DOCKERFILE
    assert cluster["headGroupSpec"]["template"]["spec"]["containers"][0]["image"] == services["head"]["image"]
    assert all(port.startswith("127.0.0.1:") for service in services.values() for port in service.get("ports", []))


def test_every_pod_suits_a_restricted_namespace():
    cluster = RAYJOB["rayClusterSpec"]
    templates = [group["template"] for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"])]
    pods = [template["spec"] for template in (*templates, RAYJOB["submitterPodTemplate"])]
    for pod in pods:
        assert pod["securityContext"] == {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    for container in [cluster["autoscalerOptions"], *(container for pod in pods for container in pod["containers"])]:
        assert container["securityContext"] == {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}


def start_postgres(host, service, folder):
    """Debian's server, set up as the entry point of the postgres image would."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user, password = service["environment"]["POSTGRES_USER"], service["environment"]["POSTGRES_PASSWORD"]
    (folder / "password").write_text(password)
    shutil.chown(folder, "nobody")
    nobody, data = ["setpriv", "--reuid=nobody"], folder / "data"
    host.run(*nobody, programs / "initdb", "-U", user, f"--pwfile={folder}/password", "-E", "UTF8", "--no-sync", data)
    (data / "pg_hba.conf").write_text(f"host all all {SUBNET}.0/24 scram-sha-256\n")
    host.run(*nobody, programs / "pg_ctl", "start", "-D", data, "-l", folder / "log", "-o", f"-h db -k {folder}")
    host.run("env", f"PGPASSWORD={password}", programs / "createdb", "-h", "db", "-U", user, user)


@pytest.fixture(scope="module")
def hosts():
    if not os.environ.get("KCSEARCH_TEST_HOSTS"):
        pytest.skip("slow: set KCSEARCH_TEST_HOSTS=1")
    tools = all(map(shutil.which, ("ip", "unshare", "nsenter", "setpriv"))) and any(
        Path("/usr/lib/postgresql").glob("*/bin/initdb")
    )
    if os.geteuid() or not tools or subprocess.run(["unshare", "--net", "--mount", "true"], check=False).returncode:
        pytest.skip("needs root, namespaces, iproute2 and a PostgreSQL server")
    services = compose_services()
    with tempfile.TemporaryDirectory(dir="/tmp") as home, network([*services, "laptop"], Path(home)) as hosts:
        image = dict(re.findall(r"^ENV (RAY_\w+)=(\S+)", DOCKERFILE, re.MULTILINE))
        image |= {"HOME": home, "RAY_TMPDIR": home, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        (Path(home) / "ray_bootstrap_config.yaml").write_text("{}")
        for name, host in hosts.items():
            host.environment = image | services.get(name, services["worker"])["environment"]
        start_postgres(hosts["db"], services["db"], Path(home))
        hosts["db"].run(*services["db"]["healthcheck"]["test"][1:])
        hosts["head"].start(*services["head"]["command"])
        eventually((Path(home) / "ray" / "ray_current_cluster").exists)  # cheaper than trying the health check often
        hosts["head"].run(*services["head"]["healthcheck"]["test"][1:])
        hosts["worker"].start(*services["worker"]["command"])
        yield hosts


def test_the_job_runs_on_the_worker_and_fills_the_database(hosts):
    job = [*shlex.split(RAYJOB["entrypoint"]), "-n", "8:12", "--trials", "30"]  # later flags count
    output = hosts["head"].run("ray", "job", "submit", "--address=http://127.0.0.1:8265", "--", *job)
    (search,) = json.loads(hosts["head"].run("kcsearch", "status", "--format", "json"))
    assert (search["state"], search["trials"], search["errors"]) == ("finished", 30, 0)
    assert not any(secret in output for secret in SECRETS.values())


def test_a_machine_outside_the_cluster_is_told_how_to_get_in(hosts, tmp_path):
    search = ["kcsearch", "search", "-n", 4, "-d", 2, "-k", 2, "--trials", 4, "--db", tmp_path / "own.db", "--address"]
    assert "ray://" in hosts["laptop"].run(*search, "head:6379", expect=4)
    assert "finished" not in hosts["laptop"].run("kcsearch", "status", "--db", tmp_path / "own.db")
    hosts["laptop"].run(*search, "ray://head:10001")
    assert "finished" in hosts["laptop"].run("kcsearch", "status", "--db", tmp_path / "own.db")
