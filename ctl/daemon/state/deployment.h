#pragma once

#include <sys/types.h>

#include <functional>
#include <mutex>
#include <string>

#include "ctl/daemon/inventory/inventory.h"
#include "ctl/daemon/refusal.h"
#include "ctl/daemon/state/commons.h"
#include "ctl/daemon/state/faults.h"
#include "ctl/daemon/state/registry.h"
#include "plant/link/client.h"

namespace penstock::ctl {

struct Health {
  enum class State {
    kStarting,      ///< a process exists, and has not been given the plant yet
    kRunning,       ///< it runs the inventory, less the faults
    kUnresponsive,  ///< a request went unanswered, so what it runs is unknown
    kDown,          ///< no process exists
    kStopping,
  };

  State state = State::kStarting;
  std::string reason = "the data plane is starting";  ///< why it is not running
  pid_t pid = 0;
  unsigned restarts = 0;
};

/// Keeps three copies of the plant the same: the registry, the inventory and the data plane's.
///
/// Any thread may call `view`, the two setters, `check_health`, `report`, `glance` and `capture`,
/// which never wait for a change. The other functions are for one thread at a time, the writer.
class Deployment {
 public:
  /// Holds the writer up while it lives, so keep it briefly.
  struct View {
    std::unique_lock<std::mutex> lock;
    const Inventory& inventory;
    const Faults& faults;
    const Health& health;
  };

  /// `inventory` and `timetable` are what `registry` holds.
  Deployment(Registry registry, Inventory inventory, plant::Client dataplane,
             Timetable timetable = {});

  [[nodiscard]] View view() const;
  void set_health(Health health);
  /// Says which workers are hung; empty if none is.
  void set_hang(std::string sentence);
  /// The health as known, unless a worker is hung or the data plane fails to answer now.
  [[nodiscard]] Health check_health() const;
  [[nodiscard]] Outcome<plant::Report> report(const plant::Inquiry& inquiry) const;
  /// For a view that can do without: empty unless the data plane answers soon.
  [[nodiscard]] plant::Report glance(const plant::Inquiry& inquiry) const;
  [[nodiscard]] Outcome<std::string> capture(const plant::CaptureOrder& order) const;

  /// The writer needs no lock to read what only it changes.
  [[nodiscard]] const Inventory& inventory() const { return inventory_; }

  /// Returns once the change is stored, and in force or booked. A refused one changes nothing.
  /// Gives each added channel its incarnation. With it go the schemas and the roster of `rolls`.
  Outcome<> commit(plant::Change& change, const Inventory* rolls = nullptr);
  /// Makes those of its checks that need neither the disk nor the data plane.
  [[nodiscard]] Outcome<> rehearse(const plant::Change& change) const;

  /// These need no data plane. The schemas are those of one IDL text.
  Outcome<> put_schemas(const KnownSchemas& schemas);
  Outcome<> remove_schema(const std::string& name);
  Outcome<> set_roster(const plant::Roster& roster);
  Result<std::string> registry_image() { return registry_.image(); }

  // In a cluster.
  /// Before any other thread uses it, and after.
  void set_commons(Commons* commons) { commons_ = commons; }
  /// Null on a lone appliance.
  [[nodiscard]] Commons* commons() const { return commons_; }
  /// For a change that has been agreed elsewhere, and so cannot be refused: what the data plane
  /// will not run becomes a fault. It may add a channel again, which then restarts.
  Result<> adopt(plant::Change& change, const Inventory* rolls);
  /// Gives the data plane a change with nothing but interests. For any thread.
  [[nodiscard]] bool supply(const plant::Change& change) const;

  /// Brings a new, adopted or unresponsive data plane in step. It is running if this succeeds.
  Result<> synchronise();

  void retry_faults();
  /// Keeps the timetable up with the feeds.
  void follow_bookings();

 private:
  [[nodiscard]] Outcome<> check_possible(const plant::Change& change) const;
  [[nodiscard]] Outcome<> settle(plant::Change& change) const;
  /// Has the commons agree to it first.
  Outcome<> in_common(const plant::Change& change, const Inventory* rolls,
                      const std::function<Outcome<>()>& make);
  Outcome<> change_rolls(const std::function<void(Inventory&)>& edit,
                         const std::function<Result<>()>& store);
  Outcome<> commit_here(plant::Change& change, const Inventory* rolls, Timetable timetable);
  Outcome<> put_in_force(const plant::Change& change);
  Result<> take_back(const plant::Change& change, bool never_started, bool has_rolls);
  Result<> reincarnate_all_but(const plant::Report& running);
  Result<> locate_channels();
  void locate_channels_or_lose_step();
  void record(const plant::Change& change, const Inventory* rolls = nullptr);
  void record(Faults faults);
  void lose_step(const Error& cause);

  Registry registry_;
  plant::Client dataplane_;
  Timetable timetable_;
  Commons* commons_ = nullptr;
  std::uint64_t failed_changes_ = 0;

  mutable std::mutex mutex_;  ///< guards the rest
  Inventory inventory_;
  Faults faults_;
  Health health_;
  std::string hang_;
};

}  // namespace penstock::ctl
