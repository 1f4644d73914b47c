// Uses each way into a channel's past, and prints what it gets.
#include <cstdint>
#include <iostream>
#include <penstock.hpp>

struct Order {
  penstock::String account;
  std::uint64_t n = 0;
};
PENSTOCK_DESCRIBE(Order, "Order", PENSTOCK_MEMBER(account), PENSTOCK_MEMBER(n));

namespace {

constexpr std::chrono::seconds kPatience{30};

/// Acknowledges the event numbered `acknowledged`, if it comes.
void show(const char* title, const penstock::Subscription& wanted, int count,
          std::uint64_t acknowledged = 0) {
  penstock::Subscriber<Order> subscriber{wanted};
  std::cout << title;
  for (; count != 0; --count) {
    const penstock::Delivery<Order> next = subscriber.poll(kPatience).value();
    if (next.kind == PENSTOCK_CAUGHT_UP) std::cout << " caught up";
    if (next.kind == PENSTOCK_VIEW)
      std::cout << " view " << next.view->number << ' ' << *next.view->members;
    if (next.event == nullptr) continue;
    std::cout << ' ' << next.event->n << (next.tries > 1 ? " again" : "");
    if (next.event->n == acknowledged) subscriber.ack(next);
  }
  std::cout << '\n';
}

penstock::Subscription orders_with(std::string penstock::Subscription::*option, const char* value,
                                   const char* from = "") {
  penstock::Subscription wanted{"orders"};
  wanted.from = from;
  wanted.*option = value;
  return wanted;
}

}  // namespace

int main() try {
  using penstock::Subscription;
  penstock::PublishOptions options;
  options.durable = true;
  penstock::Publisher<Order> publisher{"orders", {}, options};
  for (std::uint64_t n = 1; n <= 4; ++n) publisher.publish({n % 2 == 0 ? "even" : "odd", n});
  publisher.flush();

  show("from", orders_with(&Subscription::from, "2"), 4);
  Subscription snapshot{"orders"};
  snapshot.snapshot = true;
  show("snapshot", snapshot, 3);
  for (int round = 0; round < 2; ++round) {
    show("durable", orders_with(&Subscription::durable, "audit", "start"), 2, 2);
    show("queue", orders_with(&Subscription::queue, "work", "start"), 2, 1);
  }
  show("member", orders_with(&Subscription::member, "ann"), 1);

  penstock::CausalSubscriber<Order, Order> both{{{{"orders"}, {"replies"}}}};
  penstock::Publisher<Order>{"replies"}.publish({"odd", 5});
  const penstock::Delivery<void> reply = both.poll(kPatience).value();
  if (const Order* order = decltype(both)::event_of<1>(reply))
    std::cout << "causal " << order->n << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
