#include "schemas/ndr/json/parser.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/diagnostic.h"
#include "schemas/ndr/json/path.h"

namespace penstock::ndr {
namespace {

/// The library's words without its numbering, and without the input, which may be of any size.
std::string cause_of(const nlohmann::json::exception& error, const std::string& token) {
  std::string words = error.what();
  const std::size_t dash = words.find(" - ");
  if (dash == std::string::npos) return excerpt(token) + " is too large a number";
  words.erase(0, dash + 3);
  const std::string quotation = "; last read: '" + token + "'";
  if (const std::size_t at = words.find(quotation); at != std::string::npos) {
    words.erase(at, quotation.size());
  }
  return words;
}

/// Takes the calls of nlohmann's SAX parser. One that returns false stops it.
class Drafter {
 public:
  Drafter(std::string_view line, Draft& root) : line_{line}, root_{root} {}

  bool null() { return add(Draft::Kind::kNull, ""); }
  bool boolean(bool value) { return add_plain(Draft::Kind::kBoolean, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return add_integer(fmt::format_int{value}); }
  bool number_unsigned(std::uint64_t value) { return add_integer(fmt::format_int{value}); }
  bool number_float(double /*rounded*/, const std::string& text) {
    return add_plain(Draft::Kind::kNumber, text);
  }
  bool string(const std::string& text) { return add(Draft::Kind::kString, text); }
  static bool binary(const nlohmann::json::binary_t& /*never in JSON*/) { return false; }

  bool start_object(std::size_t /*unknown*/) { return open(Draft::Kind::kObject); }
  bool start_array(std::size_t /*unknown*/) { return open(Draft::Kind::kPackedArray); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    open_.back()->parts.emplace_back().key = name;
    awaits_value_ = true;
    return true;
  }

  bool parse_error(std::size_t read, const std::string& token,
                   const nlohmann::json::exception& cause) {
    if (read > line_.size()) {
      refuse("the line ends before its JSON does; an event takes one line");
      error->is_incomplete = true;
      return false;
    }
    return refuse(fmt::format("bad JSON at column {}: {}", position_of(line_, read - 1).column,
                              cause_of(cause, token)));
  }

  std::optional<JsonError> error;

 private:
  bool add_integer(const fmt::format_int& digits) {
    return add_plain(Draft::Kind::kNumber, {digits.data(), digits.size()});
  }

  bool add_plain(Draft::Kind kind, std::string_view text) {
    if (open_.empty() || open_.back()->kind != Draft::Kind::kPackedArray) return add(kind, text);
    open_.back()->text.append(text) += ',';
    return true;
  }

  bool add(Draft::Kind kind, std::string_view text) {
    if (!open_.empty() && open_.back()->kind == Draft::Kind::kPackedArray) {
      if (!spread(*open_.back())) return false;
    }
    if (!count_value()) return false;
    if (!open_.empty() && !awaits_value_) open_.back()->parts.emplace_back();
    awaits_value_ = false;
    latest().kind = kind;
    latest().text = text;
    return true;
  }

  /// For an array that turns out to hold more than numbers and booleans.
  bool spread(Draft& array) {
    for (std::string_view packed = array.text; !packed.empty();) {
      if (!count_value()) return false;
      unpack(packed, array.parts.emplace_back());
    }
    array.kind = Draft::Kind::kArray;
    array.text.clear();
    return true;
  }

  bool count_value() {
    if (++values_ <= kMaxJsonValues) return true;
    return refuse(fmt::format("the line has more than {} values", kMaxJsonValues));
  }

  bool open(Draft::Kind kind) {
    if (open_.size() == kMaxDepth) {
      return refuse(fmt::format("arrays and objects nest more than {} deep", kMaxDepth));
    }
    if (!add(kind, "")) return false;
    open_.push_back(&latest());
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Draft& latest() { return open_.empty() ? root_ : open_.back()->parts.back(); }

  bool refuse(std::string_view why) {
    std::vector<Step> path;
    for (const Draft* const outer : open_) {
      if (outer == open_.back() && !awaits_value_) break;
      path.push_back({outer->parts.back().key});
      if (outer->kind == Draft::Kind::kArray) path.back().index = outer->parts.size() - 1;
    }
    error = {blame(path).append(why)};
    return false;
  }

  std::string_view line_;
  Draft& root_;
  std::vector<Draft*> open_;  ///< each is the last part of the one before, so none moves
  bool awaits_value_ = false;
  std::size_t values_ = 0;
};

}  // namespace

std::optional<JsonError> parse_json(std::string_view line, Draft& draft) {
  // The library would take it for the end, and pass over what follows.
  if (const std::size_t at = line.find('\0'); at != std::string_view::npos) {
    return {{fmt::format("bad JSON at column {}: a NUL byte", position_of(line, at).column)}};
  }
  draft.parts.clear();
  Drafter drafter{line, draft};
  nlohmann::json::sax_parse(line.begin(), line.end(), &drafter);
  return std::move(drafter.error);
}

}  // namespace penstock::ndr
