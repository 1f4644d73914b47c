#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "client/arrays/overlap.h"
#include "client/arrays/pipeline.h"

namespace penstock::client::arrays {

/// A consumer's want, as one producer fills it.
struct Order {
  Order(Want want, const ndr::Format& element);

  bool holds_back;
  Part part;
  Result<std::unique_ptr<Pipeline>> pipeline;
  std::optional<Overlap> overlap;  ///< of the producer's part with that
};

/// Cuts one consumer's share of one step into messages.
class Packer {
 public:
  struct Source {
    const Part& part;
    Bytes elements;
  };

  struct Scratch {
    std::vector<std::byte> header;
    std::vector<std::byte> mask;
    std::vector<std::byte> elements;
    std::vector<Bytes> pieces;
  };

  /// The order's overlap is set, and not empty.
  Packer(std::shared_ptr<Order> order, std::uint64_t step, Source source);

  /// A message of about that size. It lies in the scratch and the source.
  std::span<const Bytes> next(std::size_t size, Scratch& scratch);
  [[nodiscard]] bool is_done() const { return has_failed_ || cursor_.left() == 0; }

 private:
  Result<> gather(std::size_t size, Scratch& scratch);
  Result<> prepare(Pipeline& pipeline, std::size_t count, Scratch& scratch);

  std::shared_ptr<Order> order_;
  std::uint64_t step_;
  Source source_;
  std::size_t element_size_;
  Overlap::Cursor cursor_;
  bool has_failed_ = false;
};

}  // namespace penstock::client::arrays
