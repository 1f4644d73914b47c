"""A program of the first release. It prints the journal's orders, and then one of its own."""
import penstock

appliance = penstock.Appliance(timeout=30)
seen = []
with appliance.subscribe("orders", "n > 0", from_="start",
                         on_notice=lambda notice: seen.append(notice.kind)) as orders:
    while "caught_up" not in seen:
        if order := orders.poll(0.05):
            seen.append(order["n"])
    with appliance.publisher("orders", durable=True) as publisher:
        publisher.publish({"account": "A", "n": 6})
    seen.append(next(iter(orders))["n"])
print(*(each for each in seen if each == "caught_up" or isinstance(each, int)))
