"""Group a stream of items by their total size."""

from collections.abc import Callable, Iterable, Iterator


def group_by_size[T](
    items: Iterable[T], get_size: Callable[[T], int], max_size: int, *, first_size: int | None = None, growth: float = 1
) -> Iterator[list[T]]:
    """Yield consecutive groups of `items`. A group ends with the item at which its size reaches the limit.

    The limit is `max_size`. With `first_size` it starts there, and then is `growth` times the previous group's size.
    """
    group: list[T] = []
    size, limit = 0, float(first_size or max_size)
    for item in items:
        group.append(item)
        if (size := size + get_size(item)) >= limit:
            yield group
            group, size, limit = [], 0, min(growth * size, max_size)
    if group:
        yield group
