from typing import Any

from qgis.core import QgsProcessingOutputString

from ..core.job import Job
from ..core.packages import ONNX_BUILDS
from . import parameters as p
from .options import packages_folder
from .tool import SET_UP, Tool, Values


class InstallDependencies(Tool):
    """Downloads the Python packages that LandTherm needs and this QGIS lacks.

    They come from PyPI, through pip, and go into a folder of their own in your QGIS profile. Nothing that QGIS
    brought is changed, and a failure or a cancel leaves nothing behind. Without your agreement, it only lists them.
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
                "cuda is for NVIDIA's GPUs, with CUDA and cuDNN installed. directml is for any GPU on Windows. On "
                "macOS, cpu includes CoreML.",
                list(ONNX_BUILDS),
                "cpu",
            ),
            QgsProcessingOutputString("INSTALLED", "The packages that were added"),
        ]

    def execute(self, values: Values, job: Job) -> Values:
        from ..core import installer

        added, wanted = (
            [],
            installer.requirements(packages_folder(), values["ONNX"], for_cluster=bool(job.settings.scheduler)),
        )
        if not wanted:
            job.info("Nothing is missing.")
        elif not values["CONFIRM"]:
            job.warn(f"Nothing was installed. To download {', '.join(wanted)} and what they need, set CONFIRM.")
        else:
            added = installer.install(wanted, packages_folder(), job)
            job.info("LandTherm is ready." + " Restart QGIS to use the GPU." * (values["ONNX"] != "cpu"))
        return {"INSTALLED": ", ".join(added)}
