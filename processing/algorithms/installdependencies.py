from ..core.runtime.job import Job
from ..core.setup.packages import ONNX_CHOICES
from ..core.tools.shared import parameters as p
from ..core.tools.shared.definition import SET_UP, Result, Tool, Values
from .options import packages_folder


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
    parameters = (
        p.boolean("CONFIRM", "Yes, download and install them", "Up to about 250 MB, and more for a GPU build."),
        p.choice(
            "ONNX",
            "Build of ONNX Runtime",
            "webgpu is a small addition that works with any maker's GPU. cuda is for NVIDIA's GPUs, with CUDA and "
            "cuDNN installed. directml is for any GPU on Windows.",
            list(ONNX_CHOICES),
            "cpu",
        ),
    )
    results = (Result("INSTALLED", "The packages that were added"),)

    def run(self, values: Values, job: Job) -> dict[str, str]:
        from ..core.setup import installer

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
