"""On-chip bytes that are read when they hold nothing that the kernel meant to put there."""

from collections.abc import Iterator

from ascsim.base import progress
from ascsim.checks.uninitialised.marks import Marks
from ascsim.checks.uninitialised.pitch import check_pitches
from ascsim.program.findings import Finding
from ascsim.program.program import Program


def check_uninitialised(program: Program) -> Iterator[Finding]:
    marks, cores = Marks(program), program.distinct_cores()
    for index in cores:
        progress.report("following unwritten bytes", index / len(program.cores))
        marks.run(program.cores[index])
    misread = check_pitches(program, cores)
    yield from misread.values()
    yield from (finding for sites, finding in marks.found.items() if sites[-1] not in misread)
