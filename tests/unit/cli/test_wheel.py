import shutil
import subprocess
import sys
import zipfile

from tests.support.cli.command_line import ROOT


def test_the_wheel_holds_every_file_of_the_package_and_both_commands(tmp_path):
    litter = shutil.ignore_patterns("__pycache__", "*.egg-info", ".*")
    source = shutil.copytree(ROOT / "operator", tmp_path / "operator", ignore=litter)
    files = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", tmp_path]
    result = subprocess.run(build, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr

    [path] = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(path) as wheel:
        assert files - set(wheel.namelist()) == set()
        [scripts] = [wheel.read(name) for name in wheel.namelist() if "entry_points" in name]
    assert b"agentfolder = " in scripts
    assert b"kubectl-agent = " in scripts
