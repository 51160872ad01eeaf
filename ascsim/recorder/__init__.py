"""Turns a kernel's calls into a Program, for any front end.

Queue rules, event ids, auto-sync, values and the findings that only a running kernel shows exist here once. A front
end says where each call was made and what each buffer is called. The recorder reads no Python frame.
"""
