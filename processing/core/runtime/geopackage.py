"""Adds layers and styles to a GeoPackage, and leaves everything else in it as it is.

The file is changed in place, in one SQLite transaction. GDAL's own writing could stop half-way, and a copy that
replaced the file would lose the edits that QGIS holds in its journal.
"""

import sqlite3
import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

STYLES = "layer_styles"
_SECONDS_TO_WAIT = 10
_VECTOR_TYPES = ("features", "attributes", "aspatial")
# As QGIS makes it.
_CREATE_STYLES = """
CREATE TABLE main.layer_styles (
    id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256), f_table_schema TEXT(256),
    f_table_name TEXT(256), f_geometry_column TEXT(256), styleName TEXT(30), styleQML TEXT, styleSLD TEXT,
    useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30),
    update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')))
"""
# A style that QGIS saved has a time, and an SLD version.
_IS_OUR_STYLE = "styleName IN ('LandTherm', 'default') AND styleSLD = '' AND update_time IS NULL"
# The standard's tables that describe layers, each with its column that names the layer.
_REGISTERS = {
    "gpkg_contents": "table_name",
    "gpkg_geometry_columns": "table_name",
    "gpkg_extensions": "table_name",
    "gpkg_data_columns": "table_name",
    "gpkg_ogr_contents": "table_name",
    "gpkg_metadata_reference": "table_name",
    "gpkg_tile_matrix_set": "table_name",
    "gpkg_tile_matrix": "table_name",
    "gpkg_2d_gridded_coverage_ancillary": "tile_matrix_set_name",
    "gpkg_2d_gridded_tile_ancillary": "tpudt_name",
}


def layers_in(path: Path) -> set[str] | None:
    """Their names in lower case, or None if the path holds no database. Raises OSError."""
    if not path.is_file() or not path.stat().st_size:
        return None
    try:
        with _opened(path) as package:
            return {row["table_name"].lower() for row in package.rows("main", "gpkg_contents")} - {STYLES}
    except OSError as error:
        if "not a database" in str(error):
            return None
        raise


def require_writable(path: Path) -> None:
    """Raises OSError if another program is writing to it."""
    with _opened(path) as package, package.transaction():
        pass


def safe_to_read(path: Path, scratch_folder: Callable[[], Path]) -> Path:
    """The file, or a copy of it while it has a journal, as it does once QGIS edits it. Raises OSError.

    PyPI's pyogrio has its own SQLite, which cannot see the locks of QGIS's. On closing the file it would delete the
    journal, and with it the edits that QGIS saves next.
    """
    if not Path(f"{path}-wal").exists():
        return path
    copy = scratch_folder() / path.name
    with _opened(path) as package, closing(sqlite3.connect(copy)) as target:
        package.database.backup(target)
    return copy


def free_name(path: Path, name: str) -> str:
    """`name`, with a number after it if the file has such a layer that LandTherm did not style."""
    if not (taken := layers_in(path)):
        return name
    with _opened(path) as package:
        if package.has(STYLES):
            taken -= {row["f_table_name"].lower() for row in package.rows("main", STYLES, _IS_OUR_STYLE)}
    names = [name, *(f"{name}_{number}" for number in range(2, len(taken) + 2))]
    return next(candidate for candidate in names if candidate not in taken)


def add_style(path: Path, layer: str, qml: str, description: str = "") -> None:
    """Makes it the style that QGIS gives the layer on opening. Raises OSError."""
    with _opened(path) as package, package.transaction():
        package.add_style(layer, qml, description)


def merge(source: Path, target: Path) -> None:
    """Copies every layer of `source`, in place of any layer of that name. Raises OSError, and then changes nothing."""
    with _opened(target) as package:
        package.execute("ATTACH ? AS source", str(source))
        with package.transaction():
            package.copy_standard_tables()
            for layer in package.rows("source", "gpkg_contents", "table_name != ?", STYLES):
                package.remove_layer(layer["table_name"], is_vector=layer["data_type"] in _VECTOR_TYPES)
                package.copy_layer(layer["table_name"], layer["srs_id"])
            for style in package.rows("source", STYLES) if package.has(STYLES, "source") else ():
                package.add_style(style["f_table_name"], style["styleQML"], style["description"])


@contextmanager
def _opened(path: Path) -> Iterator["_Package"]:
    try:
        with closing(sqlite3.connect(path, _SECONDS_TO_WAIT, isolation_level=None)) as database:
            database.row_factory = sqlite3.Row
            yield _Package(database)
    except sqlite3.Error as error:
        is_busy = "locked" in str(error)
        raise OSError("it is in use. Save or stop any edits to it, and run again." if is_busy else error) from None


def quoted(name: str) -> str:
    """A table's or a column's name, safe to put in SQL."""
    return '"' + name.replace('"', '""') + '"'


class _Package:
    """The GeoPackage that is changed is `main`, and the one that layers come from is `source`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def execute(self, statement: str, *values: Any) -> sqlite3.Cursor:
        return self.database.execute(statement, values)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.database:
            self.execute("BEGIN IMMEDIATE")
            yield

    def rows(self, schema: str, table: str, where: str = "1", *values: Any) -> list[dict[str, Any]]:
        return list(map(dict, self.execute(f"SELECT * FROM {schema}.{table} WHERE {where}", *values)))  # nosec B608

    def has(self, table: str, schema: str = "main") -> bool:
        return bool(self.rows(schema, "sqlite_master", "name = ? COLLATE NOCASE", table))

    def insert(self, table: str, row: Mapping[str, Any]) -> int | None:
        """The table numbers its own rows."""
        row = {column: value for column, value in row.items() if column != "id"}
        columns, places = ", ".join(map(quoted, row)), ", ".join("?" * len(row))
        return self.execute(f"INSERT INTO main.{table} ({columns}) VALUES ({places})", *row.values()).lastrowid  # nosec B608

    def delete(self, table: str, where: str, *values: Any) -> None:
        if self.has(table):
            self.execute(f"DELETE FROM main.{table} WHERE {where}", *values)  # nosec B608

    def copy_standard_tables(self) -> None:
        """The empty tables, coordinate systems and extensions that the source's layers need and this file lacks."""
        for table in (*_REGISTERS, "gpkg_metadata"):
            if not self.has(table):
                self._define(table, "table", "index", "trigger")
        columns = self._columns("main", "gpkg_spatial_ref_sys")
        for column, definition in (("definition_12_063", "TEXT NOT NULL DEFAULT 'undefined'"), ("epoch", "DOUBLE")):
            if column in self._columns("source", "gpkg_spatial_ref_sys") - columns:
                self.execute(f"ALTER TABLE main.gpkg_spatial_ref_sys ADD COLUMN {column} {definition}")
        for crs in self.rows("source", "gpkg_spatial_ref_sys", "organization = 'EPSG'"):
            self._crs_number(crs["srs_id"])
        same = "table_name IS ? AND extension_name = ?"
        for row in self._source_rows("gpkg_extensions", "table_name IS NULL OR table_name GLOB 'gpkg_*'"):
            if not self.rows("main", "gpkg_extensions", same, row["table_name"], row["extension_name"]):
                self.insert("gpkg_extensions", row)

    def remove_layer(self, name: str, *, is_vector: bool) -> None:
        named = "table_name = ? COLLATE NOCASE"
        for layer in self.rows("main", "gpkg_contents", named, name):
            if is_vector and layer["data_type"] not in _VECTOR_TYPES:
                raise OSError(f"it has a raster called {name}. Choose another name for the layer.")
            for index in self._spatial_indexes("main", name):
                self.execute(f"DROP TABLE main.{quoted(index)}")
            self.execute(f"DROP TABLE IF EXISTS main.{quoted(name)}")
        if self.has("gpkg_metadata_reference"):
            used = "SELECT md_file_id FROM main.gpkg_metadata_reference WHERE"
            self.delete(
                "gpkg_metadata", f"id IN ({used} {named}) AND id NOT IN ({used} ({named}) IS NOT 1)", name, name
            )
        for register, column in _REGISTERS.items():
            self.delete(register, f"{column} = ? COLLATE NOCASE", name)
        self.delete(STYLES, f"f_table_name = ? COLLATE NOCASE AND {_IS_OUR_STYLE}", name)

    def copy_layer(self, name: str, source_crs: int | None) -> None:
        for table in (name, *self._spatial_indexes("source", name)):
            self._define(table, "table")
            self.execute(f"INSERT INTO main.{quoted(table)} SELECT * FROM source.{quoted(table)}")  # nosec B608
        crs = None if source_crs is None else self._crs_number(source_crs)
        for register, column in _REGISTERS.items():
            for row in self._source_rows(register, f"{column} = ?", name):
                if "srs_id" in row:
                    row["srs_id"] = crs
                if "md_file_id" in row:
                    [metadata] = self.rows("source", "gpkg_metadata", "id = ?", row["md_file_id"])
                    row["md_file_id"] = self.insert("gpkg_metadata", metadata)
                self.insert(register, row)
        if crs != source_crs and (geometry := self._geometry_column("main", name)):
            self.database.create_function("with_crs", 2, _with_crs)
            self.execute(f"UPDATE main.{quoted(name)} SET {quoted(geometry)} = with_crs({quoted(geometry)}, ?)", crs)  # nosec B608
        # Last, because the triggers call functions that only GDAL has.
        self._define(name, "index", "trigger")

    def add_style(self, layer: str, qml: str, description: str) -> None:
        """The user's styles for this layer stay in the file, to be chosen in the layer's properties."""
        if not self.has(STYLES):
            self.execute(_CREATE_STYLES)
            self.insert("gpkg_contents", {"table_name": STYLES, "data_type": "attributes", "identifier": STYLES})
        self.execute("UPDATE main.layer_styles SET useAsDefault = 0 WHERE f_table_name = ?", layer)
        place = {"f_table_name": layer, "f_geometry_column": self._geometry_column("main", layer)}
        style = {"styleName": "LandTherm", "styleQML": qml, "useAsDefault": 1, "description": description}
        unused = dict.fromkeys(("f_table_catalog", "f_table_schema", "styleSLD", "owner"), "")
        self.insert(STYLES, place | style | unused | {"update_time": None})

    def _crs_number(self, number: int) -> int:
        """Two files may give one number to different coordinate systems, unless an authority has registered it."""
        [wanted] = self.rows("source", "gpkg_spatial_ref_sys", "srs_id = ?", number)
        known = {row["srs_id"]: row for row in self.rows("main", "gpkg_spatial_ref_sys")}
        if "definition_12_063" in self._columns("main", "gpkg_spatial_ref_sys"):
            wanted.setdefault("definition_12_063", "undefined")
        for candidate, row in known.items():
            if _crs_key(row) == _crs_key(wanted):
                return candidate
        if number in known:
            number = max(100_000, *known) + 1
        self.insert("gpkg_spatial_ref_sys", wanted | {"srs_id": number})
        return number

    def _define(self, table: str, *kinds: str) -> None:
        for kind in kinds:
            for row in self.rows("source", "sqlite_master", "tbl_name = ? AND type = ? AND sql NOT NULL", table, kind):
                self.execute(row["sql"])

    def _source_rows(self, table: str, where: str, *values: Any) -> list[dict[str, Any]]:
        return self.rows("source", table, where, *values) if self.has(table, "source") else []

    def _columns(self, schema: str, table: str) -> set[str]:
        return {row["name"] for row in self.execute(f"PRAGMA {schema}.table_info({table})")}

    def _geometry_column(self, schema: str, layer: str) -> str:
        if not self.has("gpkg_geometry_columns", schema):
            return ""
        found = self.rows(schema, "gpkg_geometry_columns", "table_name = ? COLLATE NOCASE", layer)
        return found[0]["column_name"] if found else ""

    def _spatial_indexes(self, schema: str, layer: str) -> list[str]:
        index = f"rtree_{layer}_{self._geometry_column(schema, layer)}"
        return [index] if self.has(index, schema) else []


def _crs_key(row: Mapping[str, Any]) -> tuple:
    if row["organization"].upper() != "NONE":
        return row["organization"].upper(), row["organization_coordsys_id"], row.get("epoch")
    # The undefined systems differ only in their numbers, -1 and 0.
    return row["definition"], row.get("definition_12_063"), min(row["srs_id"], 1)


def _with_crs(geometry: bytes | None, crs: int) -> bytes | None:
    """Each geometry's header repeats the number, in the byte order that its flags give."""
    return geometry and geometry[:4] + struct.pack("<i" if geometry[3] & 1 else ">i", crs) + geometry[8:]
