#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ctl/penctl/command.h"

/// The `ls`, `show` and `rm` that the API's collections have in common.
namespace penstock::penctl {

struct Collection {
  std::string word;  ///< on the command line, such as `sub`
  std::string key;   ///< in the API, such as `subscriptions`

  [[nodiscard]] std::string path() const { return "/v1/" + key; }
  [[nodiscard]] std::string path_of(std::string_view name) const {
    return client::item_path(path(), name);
  }
};

/// Also warns of each item that is not running.
std::unique_ptr<Command> make_list(Collection collection, std::string summary,
                                   std::vector<std::string> columns);

std::unique_ptr<Command> make_show(Collection collection, std::string summary,
                                   std::vector<std::string> rows);

std::unique_ptr<Command> make_remove(Collection collection, std::string summary);

inline Flag name_argument(std::string& name, std::string help) {
  return {.name = "NAME", .target = &name, .help = std::move(help), .required = true};
}

}  // namespace penstock::penctl
