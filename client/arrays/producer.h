#pragma once

#include <memory>
#include <string>

#include "client/appliance.h"
#include "client/arrays/part.h"

namespace penstock::client::arrays {

/// Gives one part of an array, step by step, to whichever consumers want any of it. Used by one
/// thread at a time, and not by a forked child.
class Producer {
 public:
  struct Settings {
    std::string channel;
    ndr::FormatPtr element;
    Part part;
    std::uint64_t first_step = 0;
  };

  static Outcome<Producer> open(const Appliance& appliance, Settings settings);
  Producer(Producer&&) noexcept;
  /// Waits until the consumers have all that has been put.
  ~Producer();

  /// For the next step on.
  Outcome<> set_part(Part part);
  /// Whether, within `wait`, each of its elements has a consumer.
  Outcome<bool> await_consumers(Duration wait);
  /// Copies the next step. False, with nothing sent, if a consumer has held it back for `wait`.
  Outcome<bool> put(Bytes elements, Duration wait);

 private:
  class State;
  explicit Producer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace penstock::client::arrays
