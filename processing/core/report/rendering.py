"""What both kinds of report are written with: templates that escape all text, and figures as pictures."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from ..runtime.job import Job, writing

FOLDER = Path(__file__).with_name("templates")
_TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(FOLDER), autoescape=True, trim_blocks=True)
_TEMPLATES.filters["data_address"] = lambda png: f"data:image/png;base64,{base64.b64encode(png).decode()}"


def picture(figure: Figure, dpi: int) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=dpi, pil_kwargs={"compress_level": 3})
    return image.getvalue()


def write_html(template: str, path: Path, job: Job, **content: Any) -> None:
    html = _TEMPLATES.get_template(template).render(**content, **job.provenance)
    with writing(path):
        path.write_text(html, encoding="utf-8")
