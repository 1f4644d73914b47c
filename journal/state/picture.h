#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>

#include "journal/disk/sealed.h"
#include "journal/reading/cursor.h"
#include "matcher/memory/keys.h"

namespace penstock::journal {

/// How a channel's session stands at some place: the last event of each key and message type, and
/// the orders that are open. Used by one thread.
class Picture {
 public:
  struct Limits {
    std::size_t keys = std::size_t{1} << 20;
    std::size_t orders = std::size_t{1} << 22;
  };
  /// Of all its events together.
  static constexpr std::size_t kMaxBytes = std::size_t{1} << 30;

  /// What it points to lasts until the picture changes.
  struct Item {
    Position position = kNoPosition;
    schemas::Event event;  ///< as it came, which is how filters judged it
    /// For an order, an add that stands for it now, and where it took its place in the book.
    Bytes current;
    Position rank = kNoPosition;
    bool is_order = false;
    std::uint64_t id = 0;
    std::uint64_t quantity = 0;
  };

  Picture(const schemas::Schema& schema, Limits limits)
      : schema_{schema},
        cycle_{schema.life_cycle.value_or(schemas::LifeCycle{})},
        limits_{limits},
        keys_{schema} {}

  void take(const Entry& entry);

  /// Both in the order of their positions. The last values of orders' own messages mean little
  /// beside the orders, and are left out `with_orders`.
  [[nodiscard]] std::vector<Item> items(bool with_orders) const;
  [[nodiscard]] std::vector<Item> orders() const;
  /// How many of the session's events it has not had, or had no room for.
  [[nodiscard]] std::uint64_t missing() const { return missing_; }

  /// After what `record` holds, and in as many more records as it takes.
  Result<> save(Sealer& record, Draft& file) const;
  /// Into one that is empty, from `record` and the `rest` of its file. False if they make no sense.
  [[nodiscard]] bool load(Unsealer& record, Bytes rest, Formats& formats);

 private:
  using Copy = absl::InlinedVector<std::byte, 48>;
  using Name = std::array<std::uint64_t, 3>;

  struct Kept {
    Position position = kNoPosition;
    schemas::Event event;  ///< without its bytes, since the tables move them
    Copy bytes;

    [[nodiscard]] schemas::Event whole() const;
  };
  struct Order {
    Kept add;
    std::vector<std::byte> current;  ///< empty while it is as it was added
    Position rank = kNoPosition;
    std::uint64_t quantity = 0;
  };

  void keep_value(Position position, const schemas::Event& event);
  void open_order(Position position, const schemas::Event& add);
  void change_order(Position position, const schemas::Event& event);
  void remove_order(std::uint64_t id);
  void rewrite(Order& order, std::uint64_t id, const schemas::Event* replacement);
  void add_orders(std::vector<Item>& items) const;
  bool load_event(Unsealer& record, Formats& formats, Kept& kept) const;

  const schemas::Schema& schema_;
  const schemas::LifeCycle cycle_;
  const Limits limits_;
  matcher::KeyNames keys_;

  absl::flat_hash_map<Name, Kept> values_;
  /// In nodes, as a flat table of so large a thing doubles by tens of megabytes while a book grows.
  absl::node_hash_map<std::uint64_t, Order> orders_;
  std::size_t bytes_ = 0;
  std::uint64_t missing_ = 0;
};

}  // namespace penstock::journal
