#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/stream/delivery.h"
#include "client/stream/layouts.h"
#include "wire/native/receiver.h"

namespace penstock::client {

/// Holds what a receiver has passed on until the program takes it, and converts it then.
/// Fill it only when it is empty: that ends the last delivery, and is what bounds it.
class Inbox final : public wire::native::Receiver::Sink {
 public:
  explicit Inbox(Target target) : layouts_{std::move(target)} {}

  /// Null once it is empty. An event that cannot be read becomes a gap that says why.
  const Delivery* take() {
    return row_.left != 0 && !row_.layout->code ? take_from_row() : take_other();
  }
  [[nodiscard]] bool is_empty() const {
    return row_.left == 0 && entries_.empty() && made_.taken == made_.events.size();
  }

  /// Makes news even of the first session, since the subscription has been out of force. For any
  /// thread.
  void expect_new_session() { is_session_news_ = true; }

  /// Has it say so, if a restart cuts the replay short.
  void expect_replay() { is_replaying_ = true; }

  void begin_session(std::uint64_t session) override;
  void describe(FormatId format, Bytes description) override;
  void event(std::uint64_t number, FormatId format, Bytes event) override;
  void events(std::uint64_t first, const wire::native::Events& alike) override;
  void gap(const wire::native::Receiver::Gap& gap) override;
  void notice(std::uint64_t number, FormatId kind, Bytes body) override;
  void end_session() override;
  void freshness(wire::native::Receiver::Freshness now) override;

 private:
  struct Entry {
    std::optional<Delivery::Kind> kind;  ///< none for a description
    std::uint64_t number = 0;
    std::uint64_t count = 0;
    FormatId format{};
    std::size_t offset = 0;  ///< of its events, description or notice
    std::size_t size = 0;
    std::size_t event_size = 0;  ///< an entry of events has `count` of them, a record apart
  };

  /// What is left of the entry of events that is being taken.
  struct Row {
    std::uint64_t number = 0;
    std::uint64_t left = 0;
    std::size_t offset = 0;
    std::size_t event_size = 0;
    Layout* layout = nullptr;
  };

  /// What the channel's code has made of the latest event.
  struct Made {
    std::uint64_t number = 0;
    Layout* layout = nullptr;
    std::vector<Bytes> events;
    std::size_t taken = 0;
  };

  Bytes next_in_row() {
    const Bytes event{&bytes_[row_.offset], row_.event_size};
    row_.offset += wire::native::Record::size_for(row_.event_size);
    --row_.left;
    return event;
  }
  const Delivery* take_from_row() { return read(row_.number++, *row_.layout, next_in_row()); }
  const Delivery* read(std::uint64_t number, Layout& layout, Bytes bytes) {
    const std::optional<Bytes> event = layout.read(bytes);
    if (!event) return give_unreadable(number, layout);
    return &(delivery_ = {.number = number, .event = *event, .sender = layout.format.get()});
  }
  const Delivery* take_other();
  /// These give null for what delivers nothing itself.
  const Delivery* open(const Entry& entry);
  const Delivery* give_view(std::uint64_t number, Bytes json);
  const Delivery* run_code(std::uint64_t number, Layout& layout, Bytes event);
  const Delivery* give_unreadable(std::uint64_t number, const Layout& layout);
  const Delivery* give_gap(std::uint64_t number, std::string notice);
  void add_caught_up(std::uint64_t number);
  void add(Entry entry, Bytes bytes);

  Layouts layouts_;
  std::vector<Entry> entries_;
  std::size_t taken_ = 0;
  std::vector<std::byte> bytes_;
  Row row_;
  Made made_;
  Delivery delivery_;
  std::string notice_;
  plant::View view_;
  bool is_replaying_ = false;
  bool is_next_session_replayed_ = false;
  std::atomic<bool> is_session_news_ = false;
};

}  // namespace penstock::client
