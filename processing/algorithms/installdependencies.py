from ..core.runtime.job import Job
from ..core.setup.packages import ONNX_CHOICES
from ..core.tools.shared import parameters as p
from ..core.tools.shared.definition import SET_UP, Result, Tool, Values
from .options import packages_folder

_CONFIRM_HELP = """Turn this on to agree to the download. It is up to about 250 MB, and more for a GPU build. If this is
    off, the tool only lists what is missing."""
_ONNX_HELP = """ONNX Runtime is the library that runs the neural networks. "cpu" needs no graphics card (GPU). "webgpu"
    is a small addition that works with any maker's GPU. "cuda" is for NVIDIA GPUs, and needs CUDA and cuDNN to be
    installed. "directml" is for any GPU on Windows."""


class InstallDependencies(Tool):
    """Downloads and installs the Python packages that LandTherm needs and that this QGIS lacks.

    The packages come from PyPI, through pip, and go into a separate folder in your QGIS profile. If a package is too
    old, a newer copy goes there too, and QGIS uses that copy from then on.

    None of QGIS's own files is changed. If the installation fails or you cancel it, nothing is left behind.
    """

    title = "Install dependencies"
    section = SET_UP
    keywords = "pip, packages, missing, setup, gpu, onnxruntime"
    needs_packages = False
    parameters = (
        p.boolean("CONFIRM", "Yes, download and install them", _CONFIRM_HELP),
        p.choice("ONNX", "Build of ONNX Runtime", _ONNX_HELP, list(ONNX_CHOICES), "cpu"),
    )
    results = (Result("INSTALLED", "The packages that were added"),)

    def run(self, values: Values, job: Job) -> dict[str, str]:
        from ..core.setup import installer, warm_up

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
            warm_up.start_if_needed(folder)
            job.info("LandTherm is ready. For a minute or two, it prepares its tools in the background.")
        return {"INSTALLED": ", ".join(added)}
