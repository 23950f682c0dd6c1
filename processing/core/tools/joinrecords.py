from ..runtime.job import Job
from .shared import parameters as p
from .shared.definition import PREPARE, Tool, Values


class JoinRecords(Tool):
    """Continues one sensor's cube with another's, such as Aqua's with that of VIIRS.

    Two sensors read the same ground differently. The tool measures that offset for each cell and calendar month where
    the records overlap, and subtracts it from the continuation. Trends across the join allow for the offset's error.

    The records need the same time step, the same time of day, and an overlap of two years. The first record's values
    stay as they are. Where its orbit has drifted, the continuation takes over from the first drifted year.
    """

    title = "Join records"
    section = PREPARE
    keywords = "viirs, aqua, modis, continue, splice, merge, harmonise, sensor, offset, orbit drift"
    parameters = (
        p.cube(label="Earlier record"),
        p.raster("CONTINUATION", "Later record", "A cube or a provider's file. It is put on the earlier one's grid."),
        *p.reading(),
        p.string(
            "CONTINUATION_VARIABLE",
            "Variable of the later record",
            "By default, the one that is named like the earlier record's.",
            advanced=True,
        ),
        p.cube_output("Joined cube"),
    )

    def run(self, values: Values, job: Job) -> None:
        from ..prepare.join_records import join_records
        from ..read.cubes.reader import ReadOptions

        sources, variable = (values["INPUT"], values["CONTINUATION"]), values["CONTINUATION_VARIABLE"]
        join_records(*sources, values.gather(ReadOptions), values["OUTPUT"], job, continuation_variable=variable)
