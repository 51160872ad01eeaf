"""The words for a crash."""

from ascsim.ascendc.building.lines import Lines
from ascsim.ascendc.wire import ON_CHIP_WINDOW, PATIENCE_S, WINDOWS_END, Fault, words_in
from ascsim.program.site import NOWHERE, Site

_CALLERS, _NEARBY_BYTES = 4, 64
_LOW_ADDRESSES, _STACK_ADDRESSES = 1 << 22, 0x7FF0_0000_0000

_WORDS = {
    Fault.DIVISION: "a division overflows, or is by zero",
    Fault.TRAP: "it reaches a trap, or code that the compiler took to be unreachable",
    Fault.ABORT: "it aborts, by Trap, abort, exit, an assertion or an exception",
    Fault.NO_RETURN: "a function ends without returning its value",
    Fault.ENDLESS: f"an endless loop: it has made no call for {PATIENCE_S} s",
    Fault.HOST_CALL: "a kernel calls the host's runtime",
    Fault.DEVICE_CALL: "the host calls Ascend C, which works only in a kernel. Launch it with <<<>>>",
}


def describe(frame: bytes, lines: Lines, is_host: bool = False) -> tuple[Site, str]:
    """Where a FAULT frame says that it happened, and what."""
    fault, address, *stack = words_in(frame)
    nearby = (lines.site([stack[0] - back, *stack[1:]]) for back in range(_NEARBY_BYTES))  # a jump may have no line
    site = next((site for site in nearby if site != NOWHERE), NOWHERE)
    return site, _WORDS.get(Fault(fault)) or _bad_access(address, is_host)


def _bad_access(address: int, is_host: bool) -> str:
    if ON_CHIP_WINDOW <= address < WINDOWS_END:
        if is_host:
            return "the host uses a pointer to the device's memory. Copy with aclrtMemcpy"
        return "a library function uses a pointer to the chip's memory, which ascsim cannot follow. Use a loop"
    if address < _LOW_ADDRESSES:
        cure = "" if is_host else ". If that is an address in UB, take the pointer from GetPhyAddr"
        return f"segmentation fault: it uses a null pointer, or one near it ({address:#x}){cure}"
    cause = "the stack overflows, or a local array does" if address >= _STACK_ADDRESSES else "it uses a bad pointer"
    return f"segmentation fault: {cause} ({address:#x})"


def located(site: Site, who: str, problem: str) -> str:
    """`who` is a core, or the host."""
    callers = list(dict.fromkeys(site.stack[1:]))[:_CALLERS]
    where = "" if site == NOWHERE else f"{site}: "
    return "\n".join([f"{where}on {who}, {problem.rstrip('.')}.", *(f"  called from {line}" for line in callers)])
