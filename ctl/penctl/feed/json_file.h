#pragma once

#include <memory>
#include <optional>
#include <string>

#include "schemas/ndr/json_lines.h"
#include "wire/capture/input.h"

namespace penstock::penctl {

/// The events of a file or pipe of JSON Lines. Errors and warnings begin with its name.
class JsonFile {
 public:
  JsonFile(std::unique_ptr<wire::capture::Input> input, ndr::JsonLines lines)
      : input_{std::move(input)}, lines_{std::move(lines)} {}

  /// The next event, valid until the next call. Waits for a pipe only if it has no whole line.
  /// Nothing at the end, or at the first thing that is wrong; then it must not be called again.
  std::optional<Bytes> next();

  [[nodiscard]] std::uint64_t line() const { return lines_.line(); }
  [[nodiscard]] wire::capture::Progress progress() const { return input_->progress(); }

  /// The warning for a file that ended too soon, with nothing else wrong.
  [[nodiscard]] const std::optional<std::string>& cut() const { return cut_; }
  /// Fails if the reading ended early, for a cut or for anything else.
  [[nodiscard]] const Result<>& verdict() const { return verdict_; }

 private:
  Result<std::optional<Bytes>> read();

  std::unique_ptr<wire::capture::Input> input_;
  ndr::JsonLines lines_;
  bool is_drained_ = false;
  std::optional<std::string> cut_;
  Result<> verdict_;
};

}  // namespace penstock::penctl
