"""A purchase gives a count for each seller, within their stock and the budget."""

from collections.abc import Sequence
from math import fsum

from datajoust.benchmarks.acquisition.spec import Market
from datajoust.core.errors import Rejected, counted
from datajoust.data.tables.number_lists import in_key_order, read_number_list
from datajoust.data.text import Malformed

HEADINGS = ("count", "counts", "quantity", "amount", "rows")
SELLER_HEADINGS = ("seller", "seller_id", "name")
# Spending the whole budget must not fail on the last bit of a sum.
_ROUNDING = 1e-9


def costs(market: Market, stocks: Sequence[int], counts: Sequence[int]) -> list[float]:
    return [seller.cost(count, stock) for seller, count, stock in zip(market.sellers, counts, stocks, strict=True)]


def money(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 0.01 or not amount else f"{amount:.2g}"


def read_purchase(market: Market, stocks: Sequence[int], file_name: str, text: str) -> list[int]:
    names = [seller.name for seller in market.sellers]
    cells = in_key_order(read_number_list(text, len(names), HEADINGS, SELLER_HEADINGS, names), names, "seller", "count")
    faults, counts = [], []
    if len(cells) != len(names):
        message = f"there are {counted(len(cells), 'count')} for the {counted(len(names), 'seller')} of {market.name}"
        faults.append(Malformed("seller-count", message, cells[0].line if cells else 1))
    for name, stock, cell in zip(names, stocks, cells, strict=False):
        try:
            count = cell.whole_number(f"the count for seller {name}", thousands_possible=stock >= 1000)
            if count > stock and len(cells) == len(names):
                raise Malformed("over-stock", f"seller {name} has {stock:,} rows, and {count:,} are ordered", cell.line)
        except Malformed as fault:
            faults.append(fault)
            count = 0
        counts.append(count)
    if len(cells) == len(names) and (cost := fsum(costs(market, stocks, counts))) > market.budget * (1 + _ROUNDING):
        spent = f"the purchase costs {'at least ' if faults else ''}{money(cost)}"
        message = f"{spent}, which is {money(cost - market.budget)} over the budget of {money(market.budget)}"
        faults.append(Malformed("over-budget", message, cells[0].line))
    if faults:
        raise Rejected(*(fault.in_file(file_name) for fault in faults))
    return counts
