"""A tiny shop: it prices a basket and prints the receipt."""

PRICES = {"apple": 50, "bread": 240, "coffee": 780, "milk": 110}  # in cents
TAX_PERCENT = 10
BULK_COUNT = 10
BULK_DISCOUNT_PERCENT = 20


def line_price(item: str, count: int) -> int:
    """The price of `count` of one item, less the bulk discount."""
    if item not in PRICES:
        raise KeyError(f"we do not sell {item}")
    price = PRICES[item] * count
    if count >= BULK_COUNT:
        price -= price * BULK_DISCOUNT_PERCENT // 100
    return price


def subtotal(basket: dict[str, int]) -> int:
    return sum(line_price(item, count) for item, count in basket.items())


def total(basket: dict[str, int]) -> int:
    """What the customer pays, with tax."""
    before_tax = subtotal(basket)
    return before_tax + before_tax * TAX_PERCENT // 100


def dollars(cents: int) -> str:
    return f"${cents // 100}.{cents % 100:02}"


def receipt(basket: dict[str, int]) -> str:
    lines = []
    for item, count in sorted(basket.items()):
        lines.append(f"{count} x {item}: {dollars(line_price(item, count))}")
    lines.append(f"Total: {dollars(total(basket))}")
    return "\n".join(lines)


if __name__ == "__main__":
    print(receipt({"apple": 12, "bread": 1, "milk": 2}))
