#include "wire/packet.h"

#include <algorithm>

namespace penstock::wire {

std::string to_string(const SessionName& name) {
  std::string text{name.begin(), name.end()};
  text.erase(text.find_last_not_of(std::string_view{" \0", 2}) + 1);
  std::ranges::replace_if(
      text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return text;
}

}  // namespace penstock::wire
