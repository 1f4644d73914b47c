// A user's program for tick.idl, which says on standard output all that happens to it.
//
//   probe publish LAYOUT TIMEOUT_MS   takes lines: "FIRST_ID COUNT PAYLOAD_SIZE", "threads", "fork"
//   probe subscribe LAYOUT FILTER
//   probe join LAYOUT ADDR:PORT
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <penstock.hpp>
#include <sstream>
#include <thread>
#include <vector>

using Payload = penstock::Optional<penstock::Sequence<std::uint8_t>>;

struct Tick {
  std::uint64_t id = 0;
  penstock::String symbol;
  Payload payload;
};
PENSTOCK_DESCRIBE(Tick, "test::Tick", PENSTOCK_MEMBER(id), PENSTOCK_MEMBER(symbol),
                  PENSTOCK_MEMBER(payload));

struct Firm : Tick {
  std::uint32_t size = 0;
};
PENSTOCK_DESCRIBE_DERIVED(Firm, "test::Firm", Tick, PENSTOCK_MEMBER(id), PENSTOCK_MEMBER(symbol),
                          PENSTOCK_MEMBER(payload), PENSTOCK_MEMBER(size));

struct More {
  double extra = 0.5;
  Payload payload;
  penstock::String symbol;
  std::uint32_t id = 0;
};
PENSTOCK_DESCRIBE(More, "test::Tick", PENSTOCK_MEMBER(extra), PENSTOCK_MEMBER(payload),
                  PENSTOCK_MEMBER(symbol), PENSTOCK_MEMBER(id));

struct Fewer {
  penstock::String symbol;
  std::uint64_t id = 0;
  Payload payload;  // not described
};
PENSTOCK_DESCRIBE(Fewer, "test::Tick", PENSTOCK_MEMBER(symbol), PENSTOCK_MEMBER(id));

struct Signed {
  std::int64_t id = 0;
  penstock::String symbol;
  Payload payload;
};
PENSTOCK_DESCRIBE(Signed, "test::Tick", PENSTOCK_MEMBER(id), PENSTOCK_MEMBER(symbol));

namespace {

std::vector<std::uint8_t> pattern(std::size_t size) {
  std::vector<std::uint8_t> bytes(size);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::uint8_t>(i % 251);
  return bytes;
}

template <typename Action>
bool attempt(Action action) {
  try {
    action();
    return true;
  } catch (const penstock::Unavailable& error) {
    std::cout << "unavailable: " << error.what() << std::endl;
  } catch (const penstock::Exception& error) {
    std::cout << "failed: " << error.what() << std::endl;
  }
  return false;
}

template <typename T>
void publish_run(penstock::Publisher<T>& publisher, const std::string& line) {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  std::size_t size = 0;
  std::istringstream{line} >> first >> count >> size;
  const std::vector<std::uint8_t> payload = pattern(size);
  T event;
  event.symbol = "C++";
  if (size != 0) event.payload = payload;
  for (std::uint32_t i = 0; i < count; ++i) {
    event.id = first + i;
    publisher.publish(event);
  }
  publisher.flush();
}

/// The child tries the handles that it has inherited, and closes them.
template <typename T>
void fork_with(std::optional<penstock::Publisher<T>>& publisher) {
  std::optional<penstock::Subscriber<Tick>> subscriber{penstock::Subscription{"ticks"}};
  if (fork() == 0) {
    attempt([&] { publisher->publish({}); });
    attempt([&] { subscriber->poll(); });
    publisher.reset();
    subscriber.reset();
    _exit(0);
  }
  int status = -1;
  wait(&status);
  publish_run(*publisher, "77 1 0");
  const auto next = subscriber->poll(penstock::kForever).value();
  std::cout << "child " << status << ", parent " << (next.event ? next.event->id : 0) << std::endl;
}

template <typename T>
void publish(std::chrono::milliseconds timeout) {
  std::optional<penstock::Publisher<T>> publisher{std::in_place, "ticks",
                                                  penstock::Appliance{"", "", timeout}};
  std::cout << "ready" << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    if (line == "fork") {
      fork_with(publisher);
    } else if (line == "threads") {
      std::thread other{[&] { publish_run(*publisher, "1 20000 0"); }};
      publish_run(*publisher, "20001 20000 0");
      other.join();
    } else if (attempt([&] { publish_run(*publisher, line); })) {
      std::cout << "flushed" << std::endl;
    }
  }
}

template <typename T>
void print(const penstock::Delivery<T>& delivery) {
  if (delivery.event == nullptr) {
    std::cout << "notice " << delivery.kind << ": " << delivery.message << '\n';
    return;
  }
  const T& event = *delivery.event;
  std::cout << delivery.type_name << ' ' << event.id << ' ' << event.symbol.view();
  if (!std::is_same_v<T, Fewer> && event.payload) {
    const std::vector<std::uint8_t> sent = pattern(event.payload->size());
    const bool is_intact = std::equal(sent.begin(), sent.end(), event.payload->begin());
    std::cout << ' ' << sent.size() << (is_intact ? "" : " damaged");
  }
  std::cout << '\n';
}

/// An event loop, which ends with standard input. A line there pauses it until the next.
template <typename T>
void listen(penstock::Subscriber<T> subscriber) {
  std::cout << "ready" << std::endl;
  pollfd watched[] = {{subscriber.descriptor(), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
  while (poll(watched, 2, -1) > 0) {
    if (std::string line; watched[1].revents != 0) {
      if (!std::getline(std::cin, line)) return;
      std::cout << (subscriber.is_standing() ? "paused" : penstock_error()) << std::endl;
      std::getline(std::cin, line);
    }
    while (const auto delivery = subscriber.poll()) print(*delivery);
    std::cout.flush();
  }
}

template <typename T>
bool run(std::string_view verb, const char* argument) {
  return attempt([&] {
    if (verb == "publish") publish<T>(std::chrono::milliseconds{std::stoi(argument)});
    if (verb == "subscribe") listen(penstock::Subscriber<T>{{"ticks", argument}});
    if (verb == "join") listen(penstock::Subscriber<T>::join(argument));
  });
}

}  // namespace

int main(int /*count*/, char** words) {
  std::setvbuf(stdin, nullptr, _IONBF, 0);  // or poll would miss lines that came together
  const std::string_view layout = words[2];
  const auto chosen = layout == "Firm"     ? run<Firm>
                      : layout == "More"   ? run<More>
                      : layout == "Fewer"  ? run<Fewer>
                      : layout == "Signed" ? run<Signed>
                                           : run<Tick>;
  return chosen(words[1], words[3]) ? 0 : 1;
}
