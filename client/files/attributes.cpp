#include "client/files/attributes.h"

#include <algorithm>
#include <set>

#include "base/encoding.h"

namespace penstock::client::files {
namespace {

constexpr std::size_t kMaxAttributesSize = 4096;

std::vector<std::string_view> attributes_in(std::string_view text) {
  std::vector<std::string_view> all;
  while (!text.empty()) {
    const std::string_view first = text.substr(0, text.find(';'));
    if (!first.empty()) all.push_back(first);
    text.remove_prefix(std::min(first.size() + 1, text.size()));
  }
  return all;
}

}  // namespace

bool is_plain_text(std::string_view text) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7F; };
  const auto is_upper_control = [](unsigned char lead, unsigned char next) {
    return lead == 0xC2 && next < 0xA0;  // U+0080 to U+009F
  };
  return std::ranges::none_of(text, is_control) &&
         std::ranges::adjacent_find(text, is_upper_control) == text.end() &&
         to_plain_utf8(text, "") == text;
}

Result<> check_attributes(std::string_view attributes) {
  if (attributes.size() > kMaxAttributesSize) {
    return fail("the attributes have {} bytes, and the limit is {}", attributes.size(),
                kMaxAttributesSize);
  }
  if (!is_plain_text(attributes)) return fail("an attribute is UTF-8, with no control character");
  std::set<std::string_view> keys;
  for (const std::string_view each : attributes_in(attributes)) {
    const std::string_view key = each.substr(0, each.find('='));
    if (key.empty() || key == each || key.find(' ') != std::string_view::npos)
      return fail("the attribute '{}' is not KEY=VALUE, with a key of one word", each);
    if (!keys.insert(key).second) return fail("the attribute '{}' is given twice", key);
  }
  return {};
}

std::vector<std::pair<std::string_view, std::string_view>> split_attributes(
    std::string_view attributes) {
  const std::vector<std::string_view> all = attributes_in(attributes);
  std::vector<std::pair<std::string_view, std::string_view>> pairs(all.size());
  std::ranges::transform(all, pairs.begin(), [](std::string_view each) {
    return std::pair{each.substr(0, each.find('=')), each.substr(each.find('=') + 1)};
  });
  return pairs;
}

Result<std::string> filter_with(std::string_view attributes, std::string filter) {
  TRY(check_attributes(attributes));
  // A line of its own, as it may end in a comment.
  if (!attributes.empty() && !filter.empty()) filter = fmt::format("({}\n)", filter);
  for (const std::string_view each : attributes_in(attributes)) {
    filter += filter.empty() ? "attributes like \"%;" : " && attributes like \"%;";
    for (const char letter : each) {
      if (std::string_view{"%_\\\""}.find(letter) != std::string_view::npos) filter += '\\';
      filter += letter;
    }
    filter += ";%\"";
  }
  return filter;
}

}  // namespace penstock::client::files
