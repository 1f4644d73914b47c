
#include <nlohmann/json.hpp>

#include "ctl/penctl/commands.h"
#include "ctl/penctl/output.h"
#include "ctl/penctl/plant/plant_file.h"

namespace penstock::penctl {
namespace {

class Apply : public Command {
  Usage usage() override {
    return {.words = "apply",
            .summary =
                "Make the plant as a file has it, all or nothing. What the file lacks is removed",
            .flags = {{"FILE.toml", "", &file_, "Schemas, channels, subscriptions and users", true},
                      {"--dry-run", "", &is_dry_run_, "Only check it, and list what would change"},
                      {"--without-subscriptions", "", &leaves_subscriptions_,
                       "Leave those of the channels that stay as they are"}},
            .examples = {"penctl apply plant.toml --dry-run"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const PlantFile file, PlantFile::read(file_));
    TRY_ASSIGN(Json plant, file.to_json());
    if (leaves_subscriptions_) {
      if (!plant.at("subscriptions").empty())
        return fail("{} has subscriptions, so leave out --without-subscriptions", file_);
      plant.erase("subscriptions");
    }
    TRY_ASSIGN(const auto api, context.api());
    const auto reply = api.call("PUT", fmt::format("/v1/plant?dry_run={}", is_dry_run_), plant);
    if (!reply) return Failure{file.locate({reply.error().message})};
    print_warnings(*reply);
    context.json ? print_json(*reply) : print_steps(*reply);
    return {};
  }

  void print_steps(const Json& reply) const {
    std::vector<Row> rows;
    for (const Json& step : reply.at("steps")) {
      rows.push_back(
          {cell_of(step.at("verb")), cell_of(step.at("kind")), cell_of(step.at("name"))});
    }
    print_table(rows);
    const std::size_t count = reply.at("step_count");
    if (count > rows.size()) fmt::print("and {} more\n", count - rows.size());
    if (count == 0 || is_dry_run_)
      fmt::print("{}\n", count == 0 ? "nothing to change" : "dry run: nothing was changed");
  }

  std::string file_;
  bool is_dry_run_ = false;
  bool leaves_subscriptions_ = false;
};

class ExportPlant : public Command {
  Usage usage() override {
    return {.words = "export",
            .summary = "Print the plant as a file for penctl apply. It has no secrets",
            .flags = {{"--without-subscriptions", "", &leaves_subscriptions_,
                       "Only schemas, channels and users"}},
            .examples = {"penctl export > plant.toml"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const auto api, context.api());
    TRY_ASSIGN(const Json plant,
               api.get(fmt::format("/v1/plant?without_subscriptions={}", leaves_subscriptions_)));
    context.json ? print_json(plant) : fmt::print("{}", to_toml(plant));
    return {};
  }

  bool leaves_subscriptions_ = false;
};

}  // namespace

void add_plant_commands(Commands& commands) {
  commands.push_back(std::make_unique<Apply>());
  commands.push_back(std::make_unique<ExportPlant>());
}

}  // namespace penstock::penctl
