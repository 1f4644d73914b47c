#include "ctl/penctl/feed/code_choice.h"

#include <filesystem>

#include "base/encoding.h"
#include "base/files.h"
#include "base/size.h"
#include "matcher/transform/program.h"

namespace penstock::penctl {
namespace {

Result<std::pair<std::string, std::string>> parse_parameter(std::string_view text) {
  const std::size_t sign = text.find('=');
  if (sign == 0 || sign == std::string_view::npos) return fail("'{:.40}' is not NAME=VALUE", text);
  return std::pair{std::string{text.substr(0, sign)}, std::string{text.substr(sign + 1)}};
}

}  // namespace

void CodeChoice::add_flags(std::vector<ctl::Flag>& flags) {
  flags.insert(
      flags.end(),
      {{"--code", "FILE", &file, "A block of C that filters, reshapes or aggregates the events"},
       {"--param", "NAME=VALUE", ctl::each_parsed(&parameters, parse_parameter),
        "A value for one of the code's parameters"},
       {"--max-steps", "N", &max_steps,
        fmt::format("The code's budget for each event (default: {})", plant::kStepBudgets.usual)},
       {"--max-state", "SIZE", ctl::parsed(&max_state, parse_size),
        fmt::format("Its budget of state, for all keys together (default: {})",
                    format_size(plant::kStateBudgets.usual))}});
}

Result<plant::Code> CodeChoice::load() const {
  plant::Code code{.max_steps = max_steps.value_or(plant::kStepBudgets.usual),
                   .max_state = max_state.value_or(plant::kStateBudgets.usual)};
  for (const auto& [name, value] : parameters) {
    if (!code.parameters.emplace(name, value).second)
      return fail("--param {} is given twice", name);
  }
  if (!file) return code;
  code.name = std::filesystem::path{*file}.filename();
  // UTF-16 takes twice the room, and its line ends twice that.
  TRY_ASSIGN(const std::string bytes, read_start_of(*file, 4 * transform::kMaxCodeSize + 3));
  if (bytes.size() > 4 * transform::kMaxCodeSize + 2) {
    return fail("{} is too long: the limit is {} bytes", *file, transform::kMaxCodeSize);
  }
  TRY_ASSIGN(code.text, source_to_utf8(bytes, *file));
  return code;
}

}  // namespace penstock::penctl
