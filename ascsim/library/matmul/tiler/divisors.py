"""The search likes sizes that divide evenly, and these find them."""

from ascsim.base.arith import ceildiv

_LARGEST_POWER = 4096


def divisors(number: int, least: int, most: int) -> list[int]:
    return [each for each in range(least, min(most, number) + 1) if number % each == 0]


def largest_divisor(number: int, most: int) -> int:
    """0 if there is no room for any."""
    return max(divisors(number, 1, most), default=0)


def _nearest_two(number: int, target: int, most: int) -> list[int]:
    if number == 1:
        return [1]
    return (divisors(number, target + 1, most)[:1] + divisors(number, 1, target)[::-1])[:2]


def sizes_near(number: int, target: int, most: int, most_of_power: int | None = None) -> set[int]:
    """The divisors on either side of `target`, of the number and of the power of two below it."""
    power = min(1 << number.bit_length() - 1, _LARGEST_POWER)
    return {*_nearest_two(number, target, most), *_nearest_two(power, target, most_of_power or most)}


def rounded_up(number: int) -> int:
    """To a power of two, as far as the search will go for a size with more divisors."""
    if number < 16:
        return number
    return 1 << (number - 1).bit_length() if 16 < number <= 1024 else 2048


def _richest(number: int, least: int, most: int) -> int:
    """The most divisors that any of its divisors in the range has."""
    return max((len(divisors(each, 1, each)) for each in divisors(number, least, most)), default=0)


def _divides_well(number: int) -> bool:
    """Into blocks for L0, and a large one for L1 too."""
    for_l0 = _richest(number, 1, 64)
    return number <= 8 or (for_l0 > 2 and (number <= 128 or for_l0 + _richest(number, 65, 128) > 4))


def well_divided_share(total: int, rounded: int, parts: int) -> int:
    """The first share that divides well, on the way from that of the total to that of the rounded total."""
    start, end = ceildiv(total, parts), ceildiv(rounded, parts)
    return next((share for share in range(start, end, 1 if end > start else -1) if _divides_well(share)), end)
