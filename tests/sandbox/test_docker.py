"""No Docker engine runs in the tests. This checks only the container that Inspect's provider would be asked for."""

from inspect_ai.dataset import Sample

from benchside.core.agents import Mount
from benchside.engine.agents.sandboxes import sample_settings
from benchside.sandbox.backends import Plan
from benchside.sandbox.layout import Environment


def test_inspect_accepts_a_container_with_no_network_and_read_only_inputs(tmp_path):
    (tmp_path / "in").mkdir()
    plan = Plan("docker", Environment("image", "mine"), [Mount(str(tmp_path / "in"), "/workspace/data")], memory_mb=512)
    spec = Sample("question", **sample_settings(plan, tmp_path, 60)).sandbox
    service = spec.config.model_dump(exclude_none=True, by_alias=True)["services"]["default"]
    assert (spec.type, service["network_mode"], service["mem_limit"]) == ("docker", "none", "512m")
    mounts = {volume["target"]: volume["read_only"] for volume in service["volumes"]}
    assert mounts == {"/workspace": False, "/workspace/data": True}
