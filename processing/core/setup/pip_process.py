"""Runs QGIS's Python and its pip for a job: passes on what they print, cancels them, and says why they failed."""

import copy
import importlib.util
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from ..errors import LandThermError
from ..runtime.job import Job
from .packages import Package, is_missing, is_too_old
from .python_process import start_python

# The first with --dry-run and --report.
_PIP = Package("pip", "pip", "22.2")
_OPTIONS = ("--disable-pip-version-check", "--no-input", "--only-binary", ":all:", "--progress-bar", "off")
_LOG = "log.txt"
UNSIGNED_SIGN = "different Team IDs"
UNSIGNED = (
    "macOS lets this QGIS load only libraries that QGIS's team has signed, and PyPI's are not. Install QGIS from "
    "conda-forge or MacPorts instead."
)
# What pip or Python says, and what it means. The first that fits is the cause.
_CAUSES = (
    ("No space left|not enough space|Disk quota", "The disk is full. The packages need about 1 GB."),
    (UNSIGNED_SIGN, UNSIGNED),
    ("Long Path|WinError 206", "A file's path is too long for Windows. Enable long paths, or use a shorter profile."),
    ("Traceback(?!.*[/\\\\]pip[/\\\\])", "The packages were downloaded, but do not work in this QGIS."),
    ("CERTIFICATE_VERIFY_FAILED", "PyPI's certificate is not trusted. Set PIP_CERT to your network's certificate."),
    (
        "ProxyError|NewConnectionError|connection broken|timed out",
        "PyPI cannot be reached. Check the network. If you use a proxy, set HTTPS_PROXY to its address.",
    ),
    ("Permission denied|Access is denied", "A folder cannot be written."),
    ("ResolutionImpossible", "The packages do not suit those that came with this QGIS. Upgrade QGIS."),
    ("No matching distribution", "PyPI has no build of a package for this Python and this kind of computer."),
)


class InstallError(LandThermError):
    def __init__(self, output: str, index: str = "PyPI") -> None:
        cause = next((cause for sign, cause in _CAUSES if re.search(sign, output, re.DOTALL)), "")
        cause = cause.replace("PyPI", index)
        last_lines = "\n".join(output.splitlines()[-12:])
        super().__init__(" ".join(filter(None, ["Nothing was installed.", cause, f"The details:\n{last_lines}"])))


class Python:
    """It sees what QGIS sees, after anything in `work`/packages. Its temporary files go when `work` does."""

    def __init__(self, work: Path, job: Job) -> None:
        self.work, self.job = work, job
        self.path = [str(work / "packages")]
        # A user's setting that cannot be combined with --target.
        self.variables = {"PIP_USER": "0"}

    def provide_pip(self) -> None:
        """A pip that is missing or too old gives way to one that lasts for this run."""
        if is_missing(_PIP):
            spec = importlib.util.find_spec("ensurepip")
            if not (wheels := sorted(Path(spec.origin or "").parent.glob("_bundled/pip-*.whl")) if spec else []):
                raise LandThermError(
                    "Nothing was installed, because this QGIS has no pip. On Debian or Ubuntu, run `sudo apt install "
                    "python3-pip`. On Windows, add python3-pip in OSGeo4W Setup. Then try again."
                )
            self.path.insert(0, str(wheels[-1]))
        elif not is_too_old(_PIP):
            return
        self.pip_install("--target", str(self.work / "pip"), _PIP.requirement)
        self.path.insert(0, str(self.work / "pip"))

    def pip_install(self, *arguments: str, watch: Callable[[str], None] | None = None) -> None:
        self.run(["-m", "pip", "install", *_OPTIONS, *arguments], watch)

    def pip_download(self, index: str, *arguments: str) -> None:
        """From this index alone, even if the user's settings of pip name further ones."""
        alone = copy.copy(self)
        alone.variables = self.variables | {"PIP_EXTRA_INDEX_URL": index}
        alone.run(["-m", "pip", "download", *_OPTIONS, "--index-url", index, *arguments])

    def run(self, arguments: Sequence[str], watch: Callable[[str], None] | None = None) -> None:
        def relay(line: str) -> None:
            if watch:
                watch(line)
            if line.strip().startswith("Downloading") and ".metadata" not in line:
                self.job.info(line.strip())

        if self.exit_code(arguments, relay):
            raise InstallError(self.output)

    @property
    def output(self) -> str:
        """All that the last process printed."""
        return (self.work / _LOG).read_text(encoding="utf-8", errors="replace")

    def exit_code(self, arguments: Sequence[str], watch: Callable[[str], None]) -> int:
        """`watch` gets each line as it is printed. A cancel kills the process."""
        log = self.work / _LOG
        with log.open("wb") as written, log.open("rb") as read:
            process = start_python(arguments, self.work, written, path=self.path, variables=self.variables)
            try:
                is_running, unfinished = True, b""
                while is_running:
                    time.sleep(0.1)
                    self.job.check_cancelled()
                    is_running = process.poll() is None
                    *lines, unfinished = (unfinished + read.read()).split(b"\n")
                    for line in lines:
                        watch(line.decode(errors="replace").rstrip())
            finally:
                process.kill()
                process.wait()
        return process.returncode
