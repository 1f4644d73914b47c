#include "ctl/penctl/doctor/kernel_files.h"

#include <algorithm>
#include <charconv>

#include "base/files.h"

namespace penstock::doctor {

namespace fs = std::filesystem;

std::string KernelFiles::text(std::string_view name) const {
  std::error_code unseen;
  if (!fs::is_regular_file(folder_ / name, unseen)) return "";
  std::string text = read_start_of(folder_ / name, kMaxText).value_or("");
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::optional<std::uint64_t> KernelFiles::number(std::string_view name) const {
  return leading_number(text(name));
}

std::string KernelFiles::target(std::string_view name) const {
  std::error_code unseen;
  return fs::read_symlink(folder_ / name, unseen).filename();
}

std::vector<std::string> KernelFiles::names(std::string_view prefix) const {
  std::vector<std::string> names;
  std::error_code unseen;
  for (fs::directory_iterator entry{folder_, unseen};
       entry != fs::directory_iterator{} && names.size() < kMaxNames; entry.increment(unseen)) {
    std::string name = entry->path().filename();
    if (name.starts_with(prefix)) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

std::optional<std::uint64_t> leading_number(std::string_view text) {
  const bool is_hex = text.starts_with("0x");
  if (is_hex) text.remove_prefix(2);
  std::uint64_t number = 0;
  const auto read = std::from_chars(text.begin(), text.end(), number, is_hex ? 16 : 10);
  return read.ec == std::errc{} ? std::optional{number} : std::nullopt;
}

}  // namespace penstock::doctor
