#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/appliance.h"
#include "client/arrays/messages.h"

namespace penstock::client::arrays {

/// What it points to lasts until the next is taken.
struct Step {
  std::uint64_t number = 0;
  std::span<const Range> part;
  Bytes elements;
  std::optional<Bytes> presence;  ///< with a recipe, a byte for each element: 0 if it was dropped
};

/// Takes one part of an array, step by step, from whichever producers have any of it. Used by one
/// thread at a time, and not by a forked child.
class Consumer {
 public:
  enum class Place : std::uint8_t { kProducer, kConsumer };

  struct Settings {
    std::string channel;
    ndr::FormatPtr element;
    Part part;
    std::uint64_t ahead = 1;  ///< steps that may arrive while the program has one
    bool skips = false;       ///< when it is slow, rather than hold producers back
    Recipe recipe;
    Place at = Place::kProducer;
  };

  static Outcome<Consumer> open(const Appliance& appliance, Settings settings);
  Consumer(Consumer&&) noexcept;
  ~Consumer();

  // These two hold for the steps that it has not asked for yet.
  Outcome<> set_part(Part part);
  Outcome<> set_recipe(Recipe recipe, Place at);

  /// The next step, whole; or nothing after `wait` or a signal. An error that is no refusal is
  /// about the steps that it names, and the next call goes on after them.
  Outcome<std::optional<Step>> get(Duration wait);

 private:
  class State;
  explicit Consumer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace penstock::client::arrays
