"""Faults that lie between an operator's OpDef, its tiling and its kernel, and that show before the kernel runs."""

from collections.abc import Iterator

from ascsim.operators.layouts import Layout
from ascsim.operators.tilings import Decision
from ascsim.program.findings import Finding


def mismatches(decision: Decision) -> Iterator[Finding]:
    definition, chip, nbytes = decision.node.definition, decision.chip, len(decision.heard.data)
    if not definition.is_for(chip):
        message = f"the OpDef is configured for {', '.join(definition.chips)}"
        yield Finding("unsupported", f"{message}, so CANN would not build it for {chip.name}.", severity="warning")
    for parameter in decision.read_inputs:
        if not parameter.gives_values:
            message = f"the tiling reads the values of '{parameter.name}', which a board's host would not have."
            yield Finding("unsupported", f"{message} Mark it with ValueDepend in the OpDef.", severity="warning")
    record = decision.record
    if record and any(field.offset >= nbytes for field in record.fields):
        message = f"the kernel's {record.name} has {record.nbytes:,} bytes, and the host sets only {nbytes:,}."
        yield Finding("out-of-bounds", f"{message} Give both the same fields, and check SetDataSize.")
    if decision.hosts_record and len(read := decision.kernel.read_records) == 1:
        yield from list(_moved_fields(decision.hosts_record, read[0]))[:1]


def _moved_fields(hosts: Layout, kernels: Layout) -> Iterator[Finding]:
    """A kernel that has its own copy of the record may have let it drift."""
    places = {field.name: field.offset for field in hosts.fields}
    for field in kernels.fields:
        if places.get(field.name, field.offset) != field.offset:
            message = (
                f"the host puts '{field.name}' at byte {places[field.name]:,} of {hosts.name}, and the kernel's "
                f"{kernels.name} has it at byte {field.offset:,}. Give both the same fields, in the same order."
            )
            yield Finding("misaligned", message)
