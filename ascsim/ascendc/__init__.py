"""The C++ front end: it builds a user's Ascend C against our headers, and runs it in child processes.

`building/` turns sources into executables, `include/` and `runtime/` are the C++, `running/` serves one launch, and
`calls/` hands each call to the recorder. docs/architecture.md describes the way through.
"""
