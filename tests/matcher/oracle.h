#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "matcher/language/evaluator.h"
#include "schemas/ndr/value.h"

namespace penstock::matcher {

/// Makes up filters on a channel's format, and judges senders' events by walking them as `Value`s.
/// It uses nothing of the matcher's or of a binding's.
class Oracle {
 public:
  using Step = std::variant<std::string, std::size_t>;
  using Scalar = std::variant<std::monostate, ndr::Int128, double, std::string>;

  struct Question {
    std::string text;  ///< as a filter
    std::string op;
    std::vector<Question> operands;
    std::vector<Step> path;
    std::vector<Scalar> literals;
  };

  /// Literals are drawn from the samples, so that events often meet them at the edges.
  Oracle(const ndr::Format& channel, std::span<const ndr::Value> samples, std::uint64_t seed)
      : channel_{channel}, samples_{samples}, random_{seed} {}

  Question question(unsigned depth);
  [[nodiscard]] Truth answer(const Question& question, const ndr::Value& event) const;

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  Question atom();
  /// Extends the question's path and text to somewhere inside `type`, and gives the type there.
  /// Null if that differs between branches.
  const ndr::Type* descend(const ndr::Type& type, Question& question, std::size_t indices);
  /// Nothing if the event lacks the path. Anything but a number or text is a `monostate`.
  [[nodiscard]] std::optional<Scalar> read(const ndr::Value& sent, const ndr::Type& wanted,
                                           std::span<const Step> path) const;

  const ndr::Format& channel_;
  std::span<const ndr::Value> samples_;
  std::mt19937_64 random_;
};

}  // namespace penstock::matcher
