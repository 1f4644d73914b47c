#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.h"
#include "base/result.h"

namespace penstock::idl {

struct File {
  std::string name;
  std::string text;
};

/// A stretch of a file as its author sees it.
struct Place {
  const File* file = nullptr;
  TextRange range;

  [[nodiscard]] std::string_view text() const;
  /// `file:line:column`
  [[nodiscard]] std::string spelled() const;
  /// An error that starts with the place, and ends with a caret.
  [[nodiscard]] Failure mistake(std::string_view message) const;
};

/// What the preprocessor leaves, and where each part of it came from.
class Source {
 public:
  void copy(Place from);
  void substitute(std::string_view text, Place replaced);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Something must have been copied first, if only an empty stretch.
  [[nodiscard]] Place place(TextRange range) const;

 private:
  struct Part {
    std::size_t begin = 0;
    Place origin;
    bool is_copy = true;
  };

  std::string text_;
  std::vector<Part> parts_;
};

/// Tells what was skipped. A message is given once, at the first place that called for it.
class Notes {
 public:
  void add(Place place, const std::string& message);

  [[nodiscard]] const std::vector<std::string>& lines() const { return lines_; }

 private:
  std::set<std::string> messages_;
  std::vector<std::string> lines_;
};

}  // namespace penstock::idl
