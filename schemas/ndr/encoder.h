#pragma once

#include <memory>
#include <span>

#include "base/bytes.h"
#include "base/result.h"
#include "schemas/ndr/format.h"

namespace penstock::ndr {

/// Makes events of structs in this process's memory. Used by one thread.
class Encoder {
 public:
  /// A format with pointers must have this host's size of them.
  static Result<Encoder> make(FormatPtr format);
  Encoder(Encoder&&) noexcept;
  Encoder& operator=(Encoder&&) noexcept;
  ~Encoder();

  /// The pieces that make the event when joined, valid until the next call and while the object
  /// stays unchanged. A flat struct is its own only piece, and long flat sequences are not copied.
  /// Refuses, naming the field, what is past a bound or past `kMaxEventSize`.
  Result<std::span<const Bytes>> encode(const void* object);

 private:
  struct State;
  explicit Encoder(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace penstock::ndr
