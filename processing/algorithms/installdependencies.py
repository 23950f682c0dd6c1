from typing import Any

from qgis.core import QgsProcessingOutputString

from ..core.job import Job
from ..core.packages import ONNX_CHOICES
from . import parameters as p
from .options import packages_folder
from .tool import SET_UP, Tool, Values


class InstallDependencies(Tool):
    """Downloads the Python packages that LandTherm needs and this QGIS lacks.

    They come from PyPI, through pip, and go into a folder of their own in your QGIS profile. A package that is too
    old gets a newer copy there, which QGIS uses from then on. None of QGIS's files is changed, and a failure or a
    cancel leaves nothing behind. Without your agreement, it only lists them.
    """

    title = "Install dependencies"
    section = SET_UP
    keywords = "pip, packages, missing, setup, gpu, onnxruntime"
    needs_packages = False

    def declare(self) -> list[Any]:
        return [
            p.boolean("CONFIRM", "Yes, download and install them", "Up to about 250 MB, and more for a GPU build."),
            p.choice(
                "ONNX",
                "Build of ONNX Runtime",
                "webgpu is a small addition that works with any maker's GPU. cuda is for NVIDIA's GPUs, with CUDA and "
                "cuDNN installed. directml is for any GPU on Windows.",
                list(ONNX_CHOICES),
                "cpu",
            ),
            QgsProcessingOutputString("INSTALLED", "The packages that were added"),
        ]

    def execute(self, values: Values, job: Job) -> Values:
        from ..core import installer

        folder, added = packages_folder(), []
        if not installer.awaits_restart(folder):
            wanted = installer.requirements(folder, values["ONNX"], for_cluster=bool(job.settings.scheduler))
            if not wanted:
                job.info("Nothing is missing.")
            elif not values["CONFIRM"]:
                job.warn(f"Nothing was installed. To download {', '.join(wanted)} and what they need, set CONFIRM.")
            else:
                added = installer.install(wanted, folder, job)
        if installer.awaits_restart(folder) or (added and values["ONNX"] != "cpu"):
            job.warn("Restart QGIS to use the new packages.")
        elif added:
            job.info("LandTherm is ready.")
        return {"INSTALLED": ", ".join(added)}
