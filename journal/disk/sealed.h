#pragma once

#include <optional>
#include <string>

#include "journal/disk/block.h"

/// The records of a journal's other files: each has its size, the version and a checksum, and then
/// plain values and texts in an order that the writer and the reader agree on.
namespace penstock::journal {

class Sealer {
 public:
  template <typename... T>
  void put(const T&... values) {
    (put_one(values), ...);
  }

  /// Ends the record that has been put since the last.
  void seal() {
    const Bytes body = bytes_of(file_).subspan(start_ + kSealSize);
    const std::array<std::uint64_t, 3> seal{body.size(), kVersion, checksum(body, kVersion)};
    std::memcpy(&file_[start_], seal.data(), kSealSize);
    start_ = file_.size();
    file_.resize(start_ + kSealSize);
  }

  [[nodiscard]] Bytes bytes() const { return bytes_of(file_).first(start_); }

  /// Then it is time to write and clear it, so that no large file is whole in memory.
  [[nodiscard]] bool is_full() const { return file_.size() >= kPieceSize; }
  void clear() {
    file_.resize(kSealSize);
    start_ = 0;
  }

  static constexpr std::size_t kPieceSize = 256 << 10;
  static constexpr std::size_t kSealSize = 3 * sizeof(std::uint64_t);

 private:
  template <typename T>
  requires std::has_unique_object_representations_v<T>
  void put_one(const T& plain) { file_ += text_of(bytes_in(plain)); }
  void put_one(Bytes bytes) {
    put_one(static_cast<std::uint32_t>(bytes.size()));
    file_ += text_of(bytes);
  }
  void put_one(const std::string& text) { put_one(bytes_of(text)); }

  std::string file_ = std::string(kSealSize, '\0');
  std::size_t start_ = 0;
};

class Unsealer {
 public:
  /// Takes the next record off `file`. Nothing if that is damaged or of another version.
  static std::optional<Unsealer> open(Bytes& file) {
    const Bytes rest = std::exchange(file, {});
    if (rest.size() < Sealer::kSealSize) return std::nullopt;
    const auto [size, version, sum] = plain_at<std::array<std::uint64_t, 3>>(rest.data());
    if (size > rest.size() - Sealer::kSealSize) return std::nullopt;
    const Bytes body = rest.subspan(Sealer::kSealSize, size);
    file = rest.subspan(Sealer::kSealSize + size);
    if (version != kVersion || checksum(body, version) != sum) return std::nullopt;
    return Unsealer{body};
  }

  /// Where a list goes on over several records: if this one is used up, becomes the next of `file`.
  [[nodiscard]] bool go_on(Bytes& file) {
    if (rest_.empty()) *this = open(file).value_or(*this);
    return !rest_.empty();
  }

  /// False if the record ends first.
  template <typename... T>
  [[nodiscard]] bool get(T&... values) {
    return (get_one(values) && ...);
  }

 private:
  explicit Unsealer(Bytes body) : rest_{body} {}

  template <typename T>
  requires std::has_unique_object_representations_v<T>
  bool get_one(T& plain) {
    if (rest_.size() < sizeof plain) return false;
    plain = plain_at<T>(rest_.data());
    rest_ = rest_.subspan(sizeof plain);
    return true;
  }
  bool get_one(Bytes& bytes) {
    std::uint32_t size = 0;
    if (!get_one(size) || size > rest_.size()) return false;
    bytes = std::exchange(rest_, rest_.subspan(size)).first(size);
    return true;
  }
  bool get_one(std::string& text) {
    Bytes bytes;
    return get_one(bytes) && (text = text_of(bytes), true);
  }

  Bytes rest_;
};

}  // namespace penstock::journal
