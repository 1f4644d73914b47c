#include "schemas/ndr/encoder.h"

#include <cstring>
#include <utility>
#include <vector>

#include "schemas/ndr/description/traits.h"
#include "schemas/ndr/value.h"

namespace penstock::ndr {
namespace {

/// Shorter sequences are cheaper to copy than to send as pieces of their own.
constexpr std::size_t kMinBorrowedSize = 512;

const std::byte* pointer_at(const std::byte* place) {
  const std::byte* pointer = nullptr;
  std::memcpy(&pointer, place, sizeof pointer);
  return pointer;
}

}  // namespace

/// Copies a struct and what its pointers lead to, depth first, and makes offsets of the pointers.
class Gatherer {
 public:
  explicit Gatherer(const Format& format) : format_{format} {}

  Result<std::span<const Bytes>> gather(const std::byte* object) {
    copies_.clear();
    loans_.clear();
    size_ = 0;
    const Type& root = format_.root();
    if (Result<> done = visit(root, object, copy({object, root.size})); !done) {
      return Failure{std::exchange(path_, {}).blame(std::move(done)).error()};
    }
    return pieces();
  }

 private:
  /// Bytes that stay where the caller has them, and come after so many of the copied ones.
  struct Loan {
    std::size_t after;
    Bytes bytes;
  };

  /// The type is not flat. Its bytes at `place` have been copied to `at` in `copies_`.
  Result<> visit(const Type& type, const std::byte* place, std::size_t at) {
    switch (type.kind) {
      case Kind::kString: return add_string(type, place, at);
      case Kind::kSequence: return add_sequence(type, place, at);
      case Kind::kArray: return visit_elements(type, type.count, place, at);
      default: return visit_members(type, place, at);
    }
  }

  Result<> visit_members(const Type& type, const std::byte* place, std::size_t at) {
    const Value owner{format_, type, place};
    for (const Member& member : type.members) {
      if (format_.is_flat(member.type) || !owner.has(member)) continue;
      path_.enter(member.name);
      TRY(visit(format_.type(member.type), place + member.offset, at + member.offset));
      path_.leave();
    }
    return {};
  }

  Result<> visit_elements(const Type& type, std::size_t length, const std::byte* first,
                          std::size_t at) {
    const Type& element = format_.type(type.element);
    for (std::size_t i = 0; i < length; ++i) {
      TRY(visit(element, first + i * element.size, at + i * element.size));
    }
    return {};
  }

  Result<> add_string(const Type& type, const std::byte* place, std::size_t at) {
    const std::byte* first = pointer_at(place);
    const std::size_t length =
        first == nullptr ? 0 : strnlen(reinterpret_cast<const char*>(first), kMaxEventSize);
    set_offset(at, length == 0 ? 0 : size_);
    if (length == 0) return {};
    TRY(check_room(length + 1, 1));
    TRY(check_bound(type, length, "characters"));
    copy_or_borrow({first, length + 1});
    return {};
  }

  Result<> add_sequence(const Type& type, const std::byte* place, std::size_t at) {
    const std::byte* first = pointer_at(place);
    const std::size_t length = Value{format_, type, place}.length();
    if (length == 0) {
      set_offset(at, 0);
      return {};
    }
    if (first == nullptr) return fail("its length is {}, but its pointer is null", length);
    // A receiver with the same layout then uses the elements where they lie.
    align(format_.alignment(type.element));
    const std::size_t stride = format_.type(type.element).size;
    TRY(check_bound(type, length, "elements"));
    TRY(check_room(length, stride));
    set_offset(at, size_);
    const Bytes elements{first, length * stride};
    if (!format_.is_flat(type.element)) return visit_elements(type, length, first, copy(elements));
    copy_or_borrow(elements);
    return {};
  }

  static Result<> check_bound(const Type& type, std::size_t length, std::string_view unit) {
    if (type.count == 0 || length <= type.count) return {};
    return fail("it has {} {}, and its bound is {}", length, unit, type.count);
  }

  [[nodiscard]] Result<> check_room(std::size_t length, std::size_t stride) const {
    if (length <= kMaxEventSize && size_ + length * stride <= kMaxEventSize) return {};
    return fail("it takes the event past the limit of {} bytes", kMaxEventSize);
  }

  void set_offset(std::size_t at, std::uintptr_t offset) {
    store(&copies_[at], offset, format_.byte_order());
  }

  void align(std::size_t alignment) {
    const std::size_t padding = -size_ & (alignment - 1);
    copies_.resize(copies_.size() + padding);
    size_ += padding;
  }

  /// Gives the copy's place in `copies_`.
  std::size_t copy(Bytes bytes) {
    copies_.insert(copies_.end(), bytes.begin(), bytes.end());
    size_ += bytes.size();
    return copies_.size() - bytes.size();
  }

  void copy_or_borrow(Bytes bytes) {
    if (bytes.size() < kMinBorrowedSize) {
      copy(bytes);
    } else {
      loans_.push_back({copies_.size(), bytes});
      size_ += bytes.size();
    }
  }

  std::span<const Bytes> pieces() {
    pieces_.clear();
    std::size_t done = 0;
    const auto add_copies = [&](std::size_t end) {
      if (end > done) pieces_.emplace_back(&copies_[done], end - done);
      done = end;
    };
    for (const Loan& loan : loans_) {
      add_copies(loan.after);
      pieces_.push_back(loan.bytes);
    }
    add_copies(copies_.size());
    return pieces_;
  }

  const Format& format_;
  std::vector<std::byte> copies_;
  std::vector<Loan> loans_;
  std::size_t size_ = 0;  ///< of the event so far: the copies and the loans
  std::vector<Bytes> pieces_;
  FieldPath path_;
};

struct Encoder::State {
  FormatPtr format;
  bool is_flat = format->is_flat();
  std::size_t struct_size = format->root().size;
  Bytes only_piece;
  Gatherer gatherer{*format};
};

Encoder::Encoder(std::unique_ptr<State> state) : state_{std::move(state)} {}
Encoder::Encoder(Encoder&&) noexcept = default;
Encoder& Encoder::operator=(Encoder&&) noexcept = default;
Encoder::~Encoder() = default;

Result<Encoder> Encoder::make(FormatPtr format) {
  TRY(check_host_pointers(*format));
  return Encoder{std::make_unique<State>(State{std::move(format)})};
}

Result<std::span<const Bytes>> Encoder::encode(const void* object) {
  const auto* bytes = static_cast<const std::byte*>(object);
  if (!state_->is_flat) return state_->gatherer.gather(bytes);
  state_->only_piece = {bytes, state_->struct_size};
  return std::span<const Bytes>{&state_->only_piece, 1};
}

}  // namespace penstock::ndr
