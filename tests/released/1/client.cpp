// A program of the first release, which uses each class. Usage: client FILE FOLDER
#include <iostream>
#include <penstock/arrays.hpp>
#include <penstock/files.hpp>

struct Order {
  const char* account;
  std::uint64_t n;
};

PENSTOCK_DESCRIBE(Order, "Order", PENSTOCK_MEMBER(account), PENSTOCK_MEMBER(n));

namespace {

constexpr std::chrono::seconds kPatience{30};

void take_orders(const penstock::Appliance& appliance) {
  penstock::Subscription wanted{"orders"};
  wanted.queue = "work";
  penstock::Subscriber<Order> queue{wanted, appliance};
  const penstock::Delivery<Order> work = queue.poll(kPatience).value();
  std::cout << "work " << work.event->n << " on try " << work.tries << work.message << '\n';
  queue.ack(work);

  using Both = penstock::CausalSubscriber<Order, Order>;
  Both both{{penstock::Subscription{"orders", "n > 0"}, {"large", "n == 0"}}, appliance};
  penstock::Publisher<Order> publisher{"orders", appliance, penstock::PublishOptions{true}};
  publisher.publish({"A", 6});
  publisher.flush();
  const Order* order = nullptr;
  while (order == nullptr) order = Both::event_of<0>(both.poll(kPatience).value());
  std::cout << "causal " << order->n << '\n';
}

void exchange_an_array() {
  const penstock::Part whole{penstock::range(0, 4)};
  penstock::Producer<double> producer{"grid", whole};
  penstock::Consumer<double> consumer{"grid", {penstock::block(4, 0, 1)}, penstock::Pace{1, false}};
  if (!consumer.get({}) && producer.await_consumers(kPatience))
    producer.put(std::vector<double>{1, 2, 3, 4});
  const penstock::Step<double> step = consumer.get(kPatience).value();
  std::cout << "step " << step.number << " ends in " << step.elements[step.count - 1] << '\n';
}

void copy(const std::string& file, const std::string& folder) {
  penstock::Receiver receiver{"files", folder, penstock::ReceiveOptions{"size > 0", "a=b", 1}};
  penstock::Sender sender{"files", file, penstock::SendOptions{"", "a=b"}};
  sender.wait();
  std::cout << "file " << receiver.receive().value().name << '\n';
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3) return 2;
  take_orders({"", "", kPatience});
  exchange_an_array();
  copy(words[1], words[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
