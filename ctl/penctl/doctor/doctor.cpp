#include <array>
#include <nlohmann/json.hpp>

#include "ctl/penctl/commands.h"
#include "ctl/penctl/doctor/checks.h"
#include "ctl/penctl/doctor/draft.h"
#include "ctl/penctl/output.h"
#include "plant/process.h"

namespace penstock::penctl {
namespace {

struct ServerCheck {
  std::string_view name;
  doctor::Findings (*run)(const doctor::Server&, const config::Config&);
};

constexpr auto kServerChecks = std::to_array<ServerCheck>({
    {"hugepages", doctor::check_hugepages},
    {"iommu", doctor::check_iommu},
    {"driver", doctor::check_drivers},
    {"cores", doctor::check_cores},
    {"numa", doctor::check_numa},
    {"link", doctor::check_links},
    {"mtu", doctor::check_mtus},
    {"socket_buffers", doctor::check_socket_buffers},
});

constexpr std::array<std::string_view, 4> kVerdictNames{"ok", "unknown", "warning", "failure"};

Json examine(const doctor::Server& server, const config::Config& config) {
  Json report = Json::array();
  for (const ServerCheck& check : kServerChecks) {
    doctor::Findings findings = check.run(server, config);
    if (findings.empty()) findings.push_back({.detail = "nothing to check for these ports"});
    for (const doctor::Finding& finding : findings) {
      report.push_back({{"check", check.name},
                        {"verdict", kVerdictNames.at(static_cast<std::size_t>(finding.verdict))},
                        {"detail", finding.detail},
                        {"fix", finding.fix.empty() ? Json{} : Json(finding.fix)}});
    }
  }
  return report;
}

void print_findings(const Json& findings) {
  std::vector<Row> rows;
  for (const Json& each : findings) {
    rows.push_back(
        {cell_of(each.at("verdict")), cell_of(each.at("check")), cell_of(each.at("detail"))});
    if (!each.at("fix").is_null()) rows.push_back({"", "", "fix: " + cell_of(each.at("fix"))});
  }
  print_table(rows);
}

class Doctor : public Command {
  Usage usage() override {
    return {
        .words = "doctor",
        .summary = "Check that this server suits a configuration, or draft one; changes nothing",
        .flags = {{"--config", "FILE.toml", &config_,
                   "The configuration to check for (default: the one that --draft prints)"},
                  {.name = "--draft",
                   .target = &wants_draft_,
                   .help = "Print a configuration for this server instead",
                   .excludes = {"--config"}},
                  {.name = "--nic",
                   .value = "ADDRESS",
                   .target = ctl::each_parsed(&nics_, ctl::as_given),
                   .help = "Give the draft a pci port on this NIC; may be repeated",
                   .excludes = {"--config"}},
                  {"--root", "DIR", &root_, "Read DIR/sys and DIR/proc (default: /)"}},
        .examples = {"penctl doctor --draft --nic 0000:3b:00.0 > penstock.toml",
                     "penctl doctor --config penstock.toml"}};
  }

  Result<> run(const Context& context) override {
    TRY_ASSIGN(const doctor::Server server, doctor::survey(root_));
    TRY_ASSIGN(const std::string text,
               config_ ? plant::read_config_file(*config_) : doctor::draft(server, nics_));
    TRY_ASSIGN(const config::Config config, config::parse(text, config_.value_or("the draft")));
    if (wants_draft_) {
      context.json ? print_json({{"draft", text}}) : fmt::print("{}", text);
      return {};
    }
    if (!config_) std::fputs("note: checking for what --draft prints; see --config\n", stderr);
    const Json findings = examine(server, config);
    context.json ? print_json(findings) : print_findings(findings);
    const auto failures = std::ranges::count_if(
        findings, [](const Json& each) { return each.at("verdict") == "failure"; });
    if (failures == 0) return {};
    return fail("this server is not ready: {} of the checks failed", failures);
  }

  std::optional<std::string> config_;
  bool wants_draft_ = false;
  std::vector<std::string> nics_;
  std::string root_ = "/";
};

}  // namespace

void add_doctor(Commands& commands) { commands.push_back(std::make_unique<Doctor>()); }

}  // namespace penstock::penctl
