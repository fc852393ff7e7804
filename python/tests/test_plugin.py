"""Tests of the installed wheel. packaging/check runs them."""

import os
from pathlib import Path

import pytest

import vkiln

pytest_plugins = ["pytester"]


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setattr(os, "environ", {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(tmp_path)})


def test_activate_selects_the_packaged_manifest() -> None:
    vkiln.activate("--threads", "3")
    assert Path(os.environ["VK_DRIVER_FILES"]) == vkiln.command().parents[1] / "share/vkiln/vkiln_icd.json"
    assert os.environ["VKILN_THREADS"] == "3"


def test_nothing_changes_unasked(pytester: pytest.Pytester) -> None:
    pytester.makepyfile("""
        import os
        def test_environment(): assert "VK_DRIVER_FILES" not in os.environ
        def test_fixture(vkiln_info): pass
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1, skipped=1)


def test_a_bad_flag_is_a_usage_error(pytester: pytest.Pytester) -> None:
    result = pytester.runpytest_subprocess("--vkiln-flags=--tier fastest")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*auto, cranelift, wide*"])


def test_wgpu_gets_the_device_even_in_conftest(pytester: pytest.Pytester) -> None:
    pytester.makeconftest("import wgpu; wgpu.early_adapter = wgpu.gpu.request_adapter_sync()")
    pytester.makepyfile("""
        import wgpu
        def test_round_trip(vkiln_info):
            assert wgpu.early_adapter.info["device"] == vkiln_info["device"]["name"]
            device = wgpu.early_adapter.request_device_sync()
            buffer = device.create_buffer_with_data(data=b"kiln", usage="COPY_SRC")
            assert bytes(device.queue.read_buffer(buffer)) == b"kiln"
    """)
    pytester.runpytest_subprocess("--vkiln-flags=--conformance-version 1.4.0.0").assert_outcomes(passed=1)
