#pragma once

#include <memory>
#include <optional>

#include "client/arrays/messages.h"
#include "matcher/language/stateless_filter.h"
#include "matcher/transform/executable.h"
#include "schemas/ndr/converter.h"

namespace penstock::client::arrays {

inline constexpr std::size_t kMaxElementSize = std::size_t{64} << 10;

Result<> check_element(const ndr::Format& element);

/// Turns one layout's elements into a consumer's, and then runs its recipe on them. It is the same
/// at either end, so where it runs changes no result. Used by one thread at a time.
class Pipeline {
 public:
  /// Refuses layouts that do not fit, naming the field, and a recipe with a mistake or with state.
  static Result<std::unique_ptr<Pipeline>> make(const ndr::Format& from, ndr::FormatPtr to,
                                                const Recipe& recipe);

  /// Whether every element comes out as it went in.
  [[nodiscard]] bool is_idle() const { return !converter_ && !may_drop(); }
  [[nodiscard]] bool may_drop() const { return filter_ || code_; }
  [[nodiscard]] std::size_t output_size() const { return schema_->format->root().size; }

  /// Empty if it is dropped. Lasts until the next call.
  Result<Bytes> prepare(Bytes element);

 private:
  Pipeline() = default;

  schemas::SchemaPtr schema_;
  std::optional<ndr::Converter> converter_;
  std::optional<matcher::StatelessFilter> filter_;
  std::optional<transform::Executable> code_;
  std::optional<transform::Workspace> workspace_;
};

}  // namespace penstock::client::arrays
