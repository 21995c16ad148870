import pytest

from benchside.sandbox.backends import Plan, launch


@pytest.mark.parametrize(
    ("usage", "mode", "used"),
    [("--disable-userns", 0o700, True), ("--userns FD", 0o700, False), ("--disable-userns", 0o4700, False)],
    ids=["0.8", "0.7", "setuid"],
)
def test_nested_namespaces_are_disabled_only_where_bubblewrap_can_do_it(tmp_path, monkeypatch, usage, mode, used):
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho {usage}\n")
    (tmp_path / "bwrap").chmod(mode)
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "scratch/work").mkdir(parents=True)
    assert ("--disable-userns" in launch(Plan("bubblewrap"), tmp_path / "scratch", []).arguments) is used
