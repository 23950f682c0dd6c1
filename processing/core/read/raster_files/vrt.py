"""Finds the files and the hosts behind a VRT, without opening any of them."""

import html
import re
from pathlib import Path

from ..address import Address

_SOURCE = re.compile(r"<Source(?:Filename|Dataset)([^>]*)>([^<]*)<", re.IGNORECASE)
_HOST = re.compile(
    r"(?:https?|ftp)(?:://|%3A%2F%2F)(?:[^/@\s]*@)?([\w.-]+)|(/vsi(?:s3|gs|az|adls|oss|swift)\w*/[^/]+)", re.I
)


def sources(vrt: Path, seen: set[Path] | None = None) -> tuple[set[Path], set[str]]:
    """Through any further VRT files among them."""
    files, hosts = seen or {vrt}, set()
    for attributes, name in _SOURCE.findall(vrt.read_text(encoding="utf-8", errors="replace")):
        if remote := _HOST.search(name):
            hosts.add(remote[1] or remote[2])
            continue
        path = Address.of(html.unescape(name)).path
        path = (vrt.parent / path if re.search(r'(?i)relativeToVRT="1', attributes) else path).resolve()
        is_new_vrt = path not in files and path.suffix.lower() == ".vrt" and path.is_file()
        files.add(path)
        hosts |= sources(path, files)[1] if is_new_vrt else set()
    return files, hosts


def band_sources(xml: str) -> dict[int, str]:
    """The name of the file behind each band. A VRT keeps no other trace of its dates."""
    bands = re.findall(r"<VRTRasterBand[^>]* band=.*?(?:</VRTRasterBand>|(?=<VRTRasterBand))", xml, re.DOTALL)
    found = {index: _SOURCE.search(band) for index, band in enumerate(bands)}
    return {index: Address.of(html.unescape(source[2])).path.stem for index, source in found.items() if source}
