#include <optional>

#include "base/encoding.h"
#include "base/files.h"
#include "config/config.h"
#include "ctl/daemon/access/secrets.h"
#include "ctl/daemon/api/api.h"
#include "ctl/daemon/cluster/cluster.h"
#include "ctl/daemon/cluster/membership/joining.h"
#include "ctl/daemon/log.h"
#include "ctl/daemon/past/queues.h"
#include "ctl/daemon/state/backup.h"
#include "ctl/daemon/state/loading.h"
#include "ctl/daemon/supervision/supervisor.h"
#include "ctl/daemon/watching/watch.h"
#include "ctl/usage.h"
#include "plant/process.h"

namespace penstock::ctl {
namespace {

namespace fs = std::filesystem;

struct Options {
  std::optional<std::string> config;
  std::optional<std::string> state_dir;
  std::optional<std::string> backup;
  std::optional<std::string> cluster;
  bool logs_json = false;
};

Usage usage_of(Options& options) {
  return {
      .words = "penstockd",
      .summary = "Runs a Penstock appliance in the foreground, until SIGTERM, SIGINT or SIGHUP.",
      .flags =
          {{"--config", "FILE.toml", &options.config,
            "Ports, workers and the API (default: one worker on kernel sockets at 127.0.0.1)"},
           {"--state-dir", "DIR", &options.state_dir,
            "For the registry and ctl.sock (default: ~/.local/state/penstock)"},
           {"--cluster", "ENDPOINTS", &options.cluster,
            "Join the cluster that is kept in this etcd: HOST:PORT of its members, with commas"},
           {"--log-format", "json", only_word(&options.logs_json, "json"),
            "Log a JSON object on each line"},
           {"--restore", "FILE", &options.backup, "Make this backup the registry, and exit"}},
      .examples = {
          "penstockd", "penstockd --config ports.toml --state-dir /var/lib/penstock",
          "penstockd --config ports.toml --cluster 10.0.0.1:2379,10.0.0.2:2379,10.0.0.3:2379"}};
}

Result<plant::StateFolder> folder_of(const Options& options) {
  if (!options.state_dir) return plant::StateFolder::of_user();
  std::error_code error;
  plant::StateFolder folder{fs::absolute(*options.state_dir, error)};
  if (error) return fail("--state-dir '{}': {}", *options.state_dir, error.message());
  return folder;
}

Result<fs::path> dataplane_program() {
  std::error_code error;
  const fs::path self = fs::read_symlink("/proc/self/exe", error);
  if (error) return fail("cannot find penstockd's own folder: {}", error.message());
  return self.parent_path() / "penstock-dataplane";
}

Result<std::string> read_pem(const std::string& path) {
  constexpr std::size_t kMaxPem = 1 << 20;
  return read_start_of(path, kMaxPem).and_then([&](const std::string& saved) {
    return to_plain_utf8(saved, path);
  });
}

/// Null unless the configuration asks for one.
Result<std::unique_ptr<HttpServer>> serve_on_tcp(const std::optional<config::Api>& api,
                                                 const Backend& backend) {
  if (!api) return nullptr;
  TRY_ASSIGN(const std::string operators_hash,
             api->token_file.empty() ? "" : read_token_file(api->token_file));
  std::optional<HttpServer::Tls> tls;
  if (!api->certificate_file.empty()) {
    TRY_ASSIGN(tls.emplace().certificate, read_pem(api->certificate_file));
    TRY_ASSIGN(tls->key, read_pem(api->key_file));
  }
  return HttpServer::start(api->listen, std::move(tls),
                           std::bind_front(admit, backend, operators_hash),
                           std::bind_front(answer, backend));
}

/// A pinned worker's history gets all its pages at once, which a virtual machine does slowly.
Duration time_to_start_shard(const config::Dataplane& settings) {
  constexpr std::size_t kBytesASecond = std::size_t{16} << 20;
  return std::chrono::seconds{settings.cores.empty() ? 0 : settings.history / kBytesASecond};
}

struct Admittance {
  std::unique_ptr<cluster::Etcd> etcd;
  cluster::Applicant applicant;
};

/// Nothing for a lone appliance.
Result<std::optional<Admittance>> seek_cluster(const Options& options, const config::Config& config,
                                               const plant::StateFolder& folder,
                                               Deployment& deployment) {
  if (!options.cluster) {
    TRY(cluster::check_alone(folder, deployment.inventory()));
    return std::nullopt;
  }
  TRY_ASSIGN(std::unique_ptr<cluster::Etcd> etcd,
             cluster::Etcd::at(*options.cluster, config.cluster));
  TRY_ASSIGN(cluster::Applicant applicant, cluster::join(*etcd, config, folder, deployment));
  return Admittance{std::move(etcd), std::move(applicant)};
}

/// Of users and channels that have left the cluster, or this home. A restore of etcd or an `apply`
/// looks just the same, so a channel's journal and queues are not deleted.
void forget_removed(const Journals& journals, Queues& queues, const plant::Change& change) {
  // The cluster's users come with the first change that removes no channel.
  if (change.remove_channels.empty()) {
    if (const auto gone = queues.remove_orphans(); !gone) log::warning(gone.error().message);
  }
  for (const std::string& name : change.remove_channels) journals.set_aside(name);
  for (const plant::Channel& each : change.add_channels) {
    if (each.is_replica()) journals.set_aside(each.name);
  }
}

Result<> run(const Options& options) {
  if (options.logs_json) log::write_json();
  TRY_ASSIGN(const FileDescriptor stop, plant::catch_stop_signals());
  TRY_ASSIGN(const fs::path program, dataplane_program());
  TRY_ASSIGN(const std::string text,
             options.config ? plant::read_config_file(*options.config) : "");
  TRY_ASSIGN(const config::Config config, config::parse(text, options.config.value_or("")));
  const Site site = survey_site(config);

  TRY_ASSIGN(const plant::StateFolder folder, folder_of(options));
  TRY(folder.create());
  if (options.backup) return restore_backup(*options.backup, folder, site);
  TRY_ASSIGN(const FileDescriptor lock, plant::take_lock(folder.control_lock(), "penstockd"));
  TRY_ASSIGN(Registry registry, Registry::open(folder.registry()));
  if (const Result<config::Config> former = last_config_in(folder))
    TRY(check_first_port(registry, *former, config, folder.dataplane_config()));
  TRY_ASSIGN(Inventory inventory, load_inventory(registry, site));
  TRY_ASSIGN(Timetable timetable, registry.load_timetable());

  const plant::Client dataplane{folder.dataplane_socket(), stop.get(),
                                time_to_start_shard(config.dataplane)};
  Deployment deployment{std::move(registry), std::move(inventory), dataplane, std::move(timetable)};
  TRY_ASSIGN(const std::optional<Admittance> admittance,
             seek_cluster(options, config, folder, deployment));
  Controller controller{deployment, site};
  Switchboard switchboard{deployment, Clock::now()};
  Watch watch{deployment, dataplane};
  AuditLog audit{folder.root() / "audit.jsonl"};
  const Journals journals{deployment,
                          folder.journals(config.dataplane.journals),
                          {config.dataplane.max_keys, config.dataplane.max_followed_orders}};
  TRY_ASSIGN(const auto queues, Queues::open(folder.queues(), deployment, journals));
  std::optional<cluster::Cluster> cluster;
  if (admittance) {
    const auto tidy_up = std::bind_front(forget_removed, std::cref(journals), std::ref(*queues));
    cluster.emplace(
        *admittance->etcd,
        cluster::Cluster::Settings{admittance->applicant, config.cluster.lease, tidy_up},
        deployment, controller);
  }
  const Backend backend{controller, deployment, switchboard,
                        site,       audit,      watch,
                        journals,   *queues,    cluster ? &*cluster : nullptr};
  TRY_ASSIGN(const auto tcp_server, serve_on_tcp(config.api, backend));
  TRY_ASSIGN(const auto server,
             HttpServer::start(folder.control_socket(), std::bind_front(answer, backend)));
  return Supervisor{{folder, program, text, config, stop.get()}, controller, deployment}.run();
}

ExitCode run(std::span<const char* const> arguments) {
  Options options;
  const Parsed parsed = parse_command_line({.program = usage_of(options)}, arguments);
  return parsed.exit ? *parsed.exit : conclude(run(options));
}

}  // namespace
}  // namespace penstock::ctl

#ifdef PENSTOCK_JEMALLOC
// Subscriptions are loaded by one thread and changed by others. With an arena for each, what a
// change frees in the first would never be used again.
extern "C" {
const char* malloc_conf = "narenas:1";
}
#endif

int main(int argc, char** argv) { return penstock::ctl::run({argv, argv + argc}); }
