"""`tonespell batch --ray`. A real cluster starts only in a network namespace that has nothing but loopback."""

import os
import shutil
import subprocess
from unittest.mock import Mock, patch

import psutil
import pytest

from tests.batch.jobs import run_batch, wait_for_journal_records, write_corpus
from tonespell.batch.cluster import connect_to_cluster

NETWORK_NAMESPACE_COMMAND = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def test_local_cluster_makes_no_metadata_request(tmp_path):
    import ray
    from ray._common.usage import usage_lib
    from ray._private.node import Node

    def run_api_server(*_, **__):
        """Make the first call of the usage statistics module, which that process always loads."""
        usage_lib.get_cluster_config_to_report(str(tmp_path / "missing.yaml"))
        return None, None

    def start_head_node(*_, **__):
        """Run Ray's own start-up sequence on a node whose other processes are mocks."""
        node = Mock(all_processes={}, _gcs_address=None, _gcs_client=None)
        node.get_log_file_names.return_value = None, None
        node.start_api_server = lambda **options: Node.start_api_server(node, **options)
        Node.start_head_processes(node)

    with (
        patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"),
        patch("requests.get") as http_get,
        patch("ray._private.services.start_api_server", run_api_server),
        patch("ray.init", side_effect=start_head_node) as init,
    ):
        connect_to_cluster("local")
        assert (init.call_count, http_get.call_count) == (1, 0)
        ray.init("local")
        assert http_get.called, "Ray no longer makes the request, so connect_to_cluster need not patch it"


def get_command_lines(process):
    children = psutil.Process(process.pid).children(recursive=True)
    return {child: " ".join(child.as_dict()["cmdline"] or ()) for child in children if child.is_running()}


def test_cluster_output_equals_local_output_after_a_worker_is_killed(command, tmp_path):
    if (
        not shutil.which("unshare")
        or subprocess.run([*NETWORK_NAMESPACE_COMMAND, "true"], capture_output=True).returncode
    ):
        pytest.skip("needs unshare, ip and permission to create a network namespace")
    write_corpus(tmp_path / "in.jsonl", 6_000)
    run_batch(tmp_path / "in.jsonl", tmp_path / "local.jsonl")
    arguments = ["batch", "in.jsonl", "ray.jsonl", "--column", "text", "--language", "vi", "--ray", "local"]
    with subprocess.Popen([*NETWORK_NAMESPACE_COMMAND, *command, *arguments], cwd=tmp_path) as process:
        wait_for_journal_records(tmp_path / "ray.jsonl", process, 1)
        command_lines = get_command_lines(process)
        next(child for child, line in command_lines.items() if "MapWorker" in line).kill()
    assert process.returncode == 0
    assert not any("dashboard.py" in line for line in command_lines.values())
    assert (tmp_path / "ray.jsonl").read_bytes() == (tmp_path / "local.jsonl").read_bytes()
