"""A heap and linked lists for compiled loops, in arrays that are made beforehand."""

from typing import TYPE_CHECKING

import numpy as np

from ascsim.base.native import records

if TYPE_CHECKING:
    Int32 = int
else:
    Int32 = np.int32
"""A field of a record that is worth keeping small."""


class Entry:
    value: float
    key: int


Heap = list[Entry]
"""The least value comes first, and of equal values the least key. Entry 0 holds the length, as its key."""


def new_heap(capacity: int) -> Heap:
    heap: Heap = records(Entry, capacity + 1)
    return heap


def heap_length(heap: Heap) -> int:
    return heap[0].key


def least_value(heap: Heap) -> float:
    return heap[1].value if heap[0].key else np.inf


def _precedes(entry: Entry, value: float, key: int) -> bool:
    return entry.value < value or (entry.value == value and entry.key < key)


def _place(heap: Heap, place: int, value: float, key: int) -> None:
    heap[place].value, heap[place].key = value, key


def heap_push(heap: Heap, value: float, key: int) -> None:
    heap[0].key = place = heap[0].key + 1
    while place > 1 and not _precedes(heap[place >> 1], value, key):
        _place(heap, place, heap[place >> 1].value, heap[place >> 1].key)
        place >>= 1
    _place(heap, place, value, key)


def heap_pop(heap: Heap) -> int:
    """Take the first entry out, and return its key."""
    first, length = heap[1].key, heap[0].key - 1
    value, key = heap[length + 1].value, heap[length + 1].key
    heap[0].key, place, child = length, 1, 2
    while child <= length:
        if child < length and _precedes(heap[child + 1], heap[child].value, heap[child].key):
            child += 1
        if not _precedes(heap[child], value, key):
            break
        _place(heap, place, heap[child].value, heap[child].key)
        place, child = child, 2 * child
    _place(heap, place, value, key)
    return first


class Node:
    value: float
    next: int


Nodes = list[Node]
"""The store of any number of lists. Node 0 leads to the nodes that were given back, and counts all ever taken."""


def new_nodes(capacity: int) -> Nodes:
    nodes: Nodes = records(Node, capacity + 1)
    return nodes


def append(nodes: Nodes, last: int, value: float) -> int:
    """A list is a ring, known by its last node, or by 0 if it is empty. Returns the new last node."""
    node = nodes[0].next
    if node:
        nodes[0].next = nodes[node].next
    else:
        nodes[0].value += 1
        node = int(nodes[0].value)
    nodes[node].value, nodes[node].next = value, nodes[last].next if last else node
    if last:
        nodes[last].next = node
    return node


def oldest(nodes: Nodes, last: int) -> float:
    return nodes[nodes[last].next].value


def drop_oldest(nodes: Nodes, last: int) -> int:
    """Returns what the list is then known by."""
    node = nodes[last].next
    nodes[last].next = nodes[node].next
    nodes[node].next, nodes[0].next = nodes[0].next, node
    return 0 if node == last else last
