#include "schemas/idl/text/source.h"

#include <algorithm>

#include "schemas/idl/idl.h"

namespace penstock::idl {

std::string_view Place::text() const {
  return std::string_view{file->text}.substr(range.begin, range.end - range.begin);
}

std::string Place::spelled() const {
  const TextPosition position = position_of(file->text, range.begin);
  return fmt::format("{}:{}:{}", file->name, position.line, position.column);
}

Failure Place::mistake(std::string_view message) const {
  return fail("{}: {}\n{}", spelled(), message, underline(file->text, range));
}

void Source::copy(Place from) {
  const Part* last = parts_.empty() ? nullptr : &parts_.back();
  if (last != nullptr && last->is_copy && last->origin.file == from.file &&
      last->origin.range.end == from.range.begin) {
    parts_.back().origin.range.end = from.range.end;
  } else {
    parts_.push_back({.begin = text_.size(), .origin = from});
  }
  text_ += from.text();
}

void Source::substitute(std::string_view text, Place replaced) {
  if (text.empty() && !parts_.empty()) return;
  parts_.push_back({.begin = text_.size(), .origin = replaced, .is_copy = false});
  text_ += text;
}

Place Source::place(TextRange range) const {
  const Part& part = *std::prev(std::ranges::upper_bound(parts_, range.begin, {}, &Part::begin));
  if (!part.is_copy) return part.origin;
  const TextRange whole = part.origin.range;
  const std::size_t begin = whole.begin + (range.begin - part.begin);
  const std::size_t length = std::max(range.end, range.begin) - range.begin;
  return {part.origin.file, {begin, std::min(begin + length, whole.end)}};
}

void Notes::add(Place place, const std::string& message) {
  if (lines_.size() > kMaxNotes || !messages_.insert(message).second) return;
  lines_.push_back(fmt::format("{}: {}", place.spelled(),
                               lines_.size() < kMaxNotes ? message : "further notes are left out"));
}

}  // namespace penstock::idl
