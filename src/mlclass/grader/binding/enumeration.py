"""Enumerate a Cartesian product in ascending order of cost, without building it."""

import heapq
from collections.abc import Callable, Iterable, Iterator


def enumerate_by_cost[Item](
    axes: Iterable[Iterable[Item]], get_cost: Callable[[Item], int]
) -> Iterator[tuple[int, tuple[Item, ...]]]:
    """Yield `(total_cost, items)` for each way to take one item from each of `axes`."""
    items = [sorted(axis, key=get_cost) for axis in axes]
    if not all(items):
        return
    costs = [list(map(get_cost, axis)) for axis in items]
    heap = [(sum(axis[0] for axis in costs), 0, (0,) * len(costs))]
    while heap:
        total, first_axis, indices = heapq.heappop(heap)
        yield total, tuple(axis[index] for axis, index in zip(items, indices, strict=True))
        for axis in range(first_axis, len(costs)):  # never an earlier axis, so none repeats
            if (index := indices[axis] + 1) < len(costs[axis]):
                increment = costs[axis][index] - costs[axis][index - 1]
                successor = (*indices[:axis], index, *indices[axis + 1 :])
                heapq.heappush(heap, (total + increment, axis, successor))
