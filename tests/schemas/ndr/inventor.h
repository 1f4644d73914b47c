#pragma once

#include <cstdint>
#include <random>
#include <string>

#include "tests/support/formats.h"

namespace penstock::ndr::shapes {

/// Makes up formats and events, the same ones for the same seed.
class Inventor {
 public:
  explicit Inventor(std::uint64_t seed) : random_{seed} {}

  Abi abi();
  /// A struct with any kind of member.
  Shape sender();
  /// One that the sender's shape most likely fits: members are dropped, added, moved and widened.
  Shape receiver(const Shape& sender);

  /// Passes `check`. Its padding, and members that are not there, are noise.
  std::string event(const Format& format);
  /// With a byte changed, or cut short.
  std::string damaged(std::string event);

 private:
  std::uint32_t between(std::uint32_t least, std::uint32_t most);
  bool one_in(std::uint32_t cases) { return between(1, cases) == 1; }

  Shape any_shape(unsigned depth);
  Shape integral();
  Shape any_record(unsigned depth);
  Part any_part(std::string name, unsigned depth);
  void add_union(std::vector<Part>& parts, const std::string& name, unsigned depth);

  Shape widened(const Shape& shape);
  Part widened(const Part& part);

  std::string noise(std::size_t size);
  void mend(const Format& format, const Type& type, std::size_t at, std::string& event);
  void mend_members(const Format& format, const Type& type, std::size_t at, std::string& event);
  /// Gives a sequence a small length.
  void shorten(const Format& format, const Type& type, std::size_t at, std::string& event);

  std::mt19937_64 random_;
};

}  // namespace penstock::ndr::shapes
