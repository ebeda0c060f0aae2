"""Compose without a container engine: a virtual environment for an image, a folder for a volume."""

import contextlib
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from benchmarks.harness.options import CHECKOUT
from tests.support.processes import free_port, running

UV = [sys.executable, "-m", "uv", "--quiet"]


def build_wheel(folder):
    """From what .dockerignore lets into the build."""
    context = folder / "context"
    context.mkdir()
    for name in re.findall(r"^!(.+)$", (CHECKOUT / ".dockerignore").read_text(), re.MULTILINE):
        if (CHECKOUT / name).is_dir():
            shutil.copytree(CHECKOUT / name, context / name)
        elif (CHECKOUT / name).exists():
            shutil.copy(CHECKOUT / name, context)
    subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, context], check=True)
    return next(folder.glob("*.whl"))


def install(wheel, extra, folder):
    subprocess.run([*UV, "venv", "--python", sys.executable, folder], check=True)
    command = [*UV, "pip", "install", "--python", folder, f"{wheel}[{extra}]"]
    command += ["--constraint", CHECKOUT / "constraints.txt"]
    if extra == "trainer":
        command += _borrow_torch(folder)
    subprocess.run(command, check=True)
    return folder


def _borrow_torch(folder):
    """Let the torch at hand stand in for a download of gigabytes. Returns uv's extra arguments."""
    torch = importlib.metadata.distribution("torch")
    # The links stay out of site-packages, where an installer would write through them.
    (links := folder / "borrowed").mkdir()
    for name in {file.parts[0] for file in torch.files} - {".."}:
        (links / name).symlink_to(torch.locate_file(name))
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    (packages / "borrowed.pth").write_text(str(links))
    (excluded := folder / "excluded.txt").write_text("torch")
    return ["--excludes", excluded, *(one for one in torch.requires if ";" not in one)]


class Containers:
    """Runs each container's own command and environment, with its paths and ports translated."""

    def __init__(self, compose, images, root):
        self._compose = compose
        self._images = images
        self._root = root
        self.ports = {name: free_port() for name in compose}

    def volume(self, name):
        (folder := self._root / "volumes" / name).mkdir(parents=True, exist_ok=True)
        return folder

    def log(self, name):
        return self._root / f"{name}.log"

    @contextlib.contextmanager
    def start(self, name, command=None):
        container = self._compose[name]
        mounts = {"/tmp": self.volume(f"{name}-tmp")} | {
            one["target"]: self.volume(one.get("source", f"{name}-own"))
            for one in container["volumes"]
        }

        def translate(text):
            text = re.sub(rf"(?<!\S)({'|'.join(mounts)})\b", lambda at: str(mounts[at[1]]), text)
            text = re.sub(
                r"([\w-]+):(8000|6379)", lambda at: f"127.0.0.1:{self.ports[at[1]]}", text
            )
            return {"0.0.0.0": "127.0.0.1", "8000": str(self.ports[name])}.get(text, text)

        given = {"HOME": "/tmp", "TMPDIR": "/tmp"} | container.get("environment", {})
        environment = {variable: translate(value) for variable, value in given.items()}
        environment |= {"PYTHONPATH": "", "PYTHONUNBUFFERED": "1", "QUARTET_TRAINING_NICE": "0"}
        command = [translate(part) for part in command or container["command"]]
        if "build" in container:
            image = self._images[container["build"]["args"]["EXTRA"]]
            environment["PATH"] = f"{image / 'bin'}{os.pathsep}{os.defpath}"
        elif command[0] == "redis-server":
            command += ["--bind", "127.0.0.1", "--port", self.ports[name]]
        with (
            self.log(name).open("ab") as log,
            running(command, environment, cwd=mounts["/tmp"], stdout=log, stderr=log) as process,
        ):
            yield process

    def run(self, name, command=None):
        with self.start(name, command) as process:
            assert process.wait() == 0, self.log(name).read_text()
