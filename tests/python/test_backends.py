"""The choice of processor, through the command and the package. CI has lavapipe for a GPU."""

import os
import subprocess
import sys

import numpy as np
import pytest
from conftest import poses, run

import keepsight

NO_DRIVER = os.environ | {"VK_DRIVER_FILES": "/nonexistent.json", "VK_ICD_FILENAMES": "/nonexistent.json"}


def test_the_gpu_tracks_as_the_cpu_does(scene, track):
    try:
        tracker = keepsight.Tracker(method="jcsd", backend="gpu")
    except keepsight.Error as error:
        assert "KEEPSIGHT_NEEDS_GPU" not in os.environ, error
        pytest.skip(str(error))
    on_cpu, on_gpu = (poses(track(scene, "--method", "jcsd", "--backend", backend)) for backend in ("cpu", "gpu"))
    assert not np.array_equal(on_cpu, on_gpu)
    np.testing.assert_allclose(on_gpu[..., 3], on_cpu[..., 3], atol=0.005)
    last = [tracker.step(frame) for frame in keepsight.open(scene)][-1]
    np.testing.assert_allclose([found.camera_from_object for found in last.objects], on_gpu[-1, :-1], atol=1e-6)


def test_without_a_driver_only_asking_for_the_gpu_fails(scene, tmp_path):
    words = "track", scene, "--out", tmp_path / "out", "--method", "jcsd", "--particles", 20_000, "--frames", ":2"
    assert "Vulkan driver" in run(*words, "--backend", "gpu", code=1, env=NO_DRIVER).stderr and not (tmp_path / "out").exists()
    assert "warning" not in run(*words, env=NO_DRIVER).stderr
    script = "import keepsight; keepsight.Tracker(backend='gpu')"
    assert (
        "Vulkan driver" in subprocess.run([sys.executable, "-c", script], env=NO_DRIVER, capture_output=True, text=True, check=False).stderr
    )


@pytest.mark.skipif(any(map(os.path.exists, ["/dev/dri", "/dev/nvidiactl"])), reason="there may be a real GPU")
def test_auto_leaves_a_software_adapter_alone(scene, track):
    words = scene, "--method", "jcsd", "--particles", 20_000, "--frames", ":2"
    np.testing.assert_array_equal(poses(track(*words)), poses(track(*words, "--backend", "cpu")))
