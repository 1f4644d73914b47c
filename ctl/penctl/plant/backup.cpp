#include <sys/stat.h>

#include "base/files.h"
#include "base/random.h"
#include "ctl/penctl/commands.h"

namespace penstock::penctl {
namespace {

class BackUp : public Command {
  Usage usage() override {
    return {.words = "backup",
            .summary = "Copy the registry while the appliance runs, for penstockd --restore",
            .flags = {{"FILE", "", &file_, "Where to", true}},
            .examples = {"penctl backup registry-monday.db"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(const std::string image, api.download("/v1/backup"));
    if (!image.starts_with("SQLite format 3"))
      return fail("the answer from {} is not a registry", api.address());
    if (struct stat old{}; stat(file_.c_str(), &old) == 0 && !S_ISREG(old.st_mode))
      return fail("{} is not an ordinary file", file_);
    return replace_through(fmt::format("{}.{}", file_, random_name()), file_, bytes_of(image));
  }

  std::string file_;
};

}  // namespace

void add_backup(Commands& commands) { commands.push_back(std::make_unique<BackUp>()); }

}  // namespace penstock::penctl
