"""cause: copying. All the settings are copied for each order, to change one of them. The fix copies only the top level.
The healthy form makes one large copy, which it needs."""
import copy
import gc
import sys
from typing import Any

ORDERS = 800


def make_settings(regions: int) -> dict[str, Any]:
    return {"discount": 0, "rates": {region: [region % 7, region % 11] for region in range(regions)}}


def price(settings: dict[str, Any], order: int) -> int:
    return int(100 + settings["rates"][order % 400][0] - settings["discount"])


def slow() -> int:
    defaults, total = make_settings(400), 0
    for order in range(ORDERS):
        settings = copy.deepcopy(defaults)  # HERE
        settings["discount"] = order % 5
        total += price(settings, order)
    return total


def fixed() -> int:
    defaults = make_settings(400)
    return sum(price({**defaults, "discount": order % 5}, order) for order in range(ORDERS))


def healthy() -> int:
    gc.disable()
    snapshot = copy.deepcopy(make_settings(200000))
    return price(snapshot, 1)


print({"slow": slow, "fixed": fixed, "healthy": healthy}[sys.argv[1] if sys.argv[1:] else "slow"]())
