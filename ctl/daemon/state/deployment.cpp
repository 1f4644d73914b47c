#include "ctl/daemon/state/deployment.h"

#include <algorithm>
#include <ctime>

#include "ctl/daemon/log.h"
#include "ctl/daemon/state/restore.h"

namespace penstock::ctl {
namespace {

using State = Health::State;

constexpr Duration kHealthCheckTime = std::chrono::seconds{2};
constexpr Duration kReportTime = std::chrono::seconds{5};

auto unavailable(std::string_view reason) {
  return refuse(Refusal::Kind::kUnavailable, fmt::format("{}; nothing was changed", reason));
}

}  // namespace

Deployment::Deployment(Registry registry, Inventory inventory, plant::Client dataplane,
                       Timetable timetable)
    : registry_{std::move(registry)},
      dataplane_{std::move(dataplane)},
      timetable_{std::move(timetable)},
      inventory_{std::move(inventory)} {}

Deployment::View Deployment::view() const {
  return {std::unique_lock{mutex_}, inventory_, faults_, health_};
}

void Deployment::set_health(Health health) {
  const std::scoped_lock lock{mutex_};
  health_ = std::move(health);
}

void Deployment::set_hang(std::string sentence) {
  const std::scoped_lock lock{mutex_};
  hang_ = std::move(sentence);
}

Health Deployment::check_health() const {
  Health health = view().health;
  if (const std::scoped_lock lock{mutex_};
      !hang_.empty() && (health.state == State::kRunning || health.state == State::kUnresponsive)) {
    return {State::kUnresponsive, hang_, health.pid, health.restarts};
  }
  if (health.state != State::kRunning) return health;
  if (const auto answer = dataplane_.hello(kHealthCheckTime); !answer) {
    health.state = State::kUnresponsive;
    health.reason = answer.error().message;
  }
  return health;
}

Outcome<plant::Report> Deployment::report(const plant::Inquiry& inquiry) const {
  if (const Health health = view().health; health.state != State::kRunning) {
    return refuse(Refusal::Kind::kUnavailable, health.reason);
  }
  Result<plant::Report> report = dataplane_.inspect(inquiry, kReportTime);
  if (!report) return refuse(Refusal::Kind::kUnavailable, report.error().message);
  return std::move(*report);
}

plant::Report Deployment::glance(const plant::Inquiry& inquiry) const {
  if (view().health.state != State::kRunning) return {};
  return dataplane_.inspect(inquiry, kHealthCheckTime).value_or(plant::Report{});
}

Outcome<std::string> Deployment::capture(const plant::CaptureOrder& order) const {
  Result<Result<std::string>> answer = dataplane_.capture(order, kReportTime);
  if (!answer) return refuse(Refusal::Kind::kUnavailable, answer.error().message);
  if (*answer) return std::move(**answer);
  return refuse(order.start ? Refusal::Kind::kInvalid : Refusal::Kind::kNotFound,
                answer->error().message);
}

Outcome<> Deployment::commit(plant::Change& change, const Inventory* rolls) {
  if (Outcome<> possible = check_possible(change); !possible) return possible;
  // The order of bookings depends on which sessions have begun by now.
  if (change.at) follow_bookings();
  TRY_ASSIGN(Timetable timetable, timetable_.with(change, inventory_));
  TRY(settle(change));
  return in_common(change, rolls, [&] { return commit_here(change, rolls, std::move(timetable)); });
}

// The disk comes first: if it is full, no subscriber notices, and after a crash at any point the
// registry holds all that a subscriber may have seen.
Outcome<> Deployment::commit_here(plant::Change& change, const Inventory* rolls,
                                  Timetable timetable) {
  for (plant::Channel& channel : change.add_channels) {
    const Result<std::uint64_t> next = registry_.next_incarnation(channel.name);
    if (!next) return unavailable(next.error().message);
    channel.incarnation = *next;
  }
  if (const Result<> stored =
          registry_.store(change, timetable != timetable_ ? &timetable : nullptr, rolls);
      !stored) {
    return unavailable(stored.error().message);
  }

  Outcome<> outcome = put_in_force(change);
  if (outcome) {
    timetable_ = std::move(timetable);
    record(change, rolls);
    if (!change.add_channels.empty()) locate_channels_or_lose_step();
  } else if (const auto undone = take_back(change, outcome.error().kind == Refusal::Kind::kInvalid,
                                           rolls != nullptr);
             !undone) {
    return refuse(Refusal::Kind::kInternal,
                  fmt::format("the change is not in force ({}), but stays in the registry ({})",
                              outcome.error().message, undone.error().message));
  }
  return outcome;
}

Outcome<> Deployment::rehearse(const plant::Change& change) const {
  TRY(check_possible(change));
  TRY(timetable_.with(change, inventory_));
  plant::Change channels{.add_channels = change.add_channels,
                         .revise_channels = change.revise_channels};
  return settle(channels);
}

Outcome<> Deployment::put_schemas(const KnownSchemas& schemas) {
  if (schemas.empty()) return {};
  plant::IdlFile idl{.text = *schemas.front()->idl};
  for (const KnownSchemaPtr& schema : schemas) idl.schemas.push_back(schema->name());
  return change_rolls([&](Inventory& rolls) { rolls.put_schemas(schemas); },
                      [&] { return registry_.store_schemas(idl); });
}

Outcome<> Deployment::remove_schema(const std::string& name) {
  return change_rolls([&](Inventory& rolls) { rolls.remove_schema(name); },
                      [&] { return registry_.remove_schema(name); });
}

Outcome<> Deployment::set_roster(const plant::Roster& roster) {
  return change_rolls([&](Inventory& rolls) { rolls.set_roster(roster); },
                      [&] { return registry_.store_roster(roster); });
}

Outcome<> Deployment::change_rolls(const std::function<void(Inventory&)>& edit,
                                   const std::function<Result<>()>& store) {
  Inventory rolls;
  rolls.adopt_rolls(inventory_);
  edit(rolls);
  return in_common({}, &rolls, [&]() -> Outcome<> {
    if (const Result<> stored = store(); !stored) return unavailable(stored.error().message);
    const std::scoped_lock lock{mutex_};
    inventory_.adopt_rolls(rolls);
    return {};
  });
}

Outcome<> Deployment::settle(plant::Change& change) const {
  if (commons_ != nullptr) return commons_->settle(change);
  for (const std::vector<plant::Channel>* list : {&change.add_channels, &change.revise_channels}) {
    for (const plant::Channel& each : *list) {
      if (each.cluster)
        return fail("channel '{}' has options for a cluster, and this appliance is in none",
                    each.name);
    }
  }
  return {};
}

Outcome<> Deployment::in_common(const plant::Change& change, const Inventory* rolls,
                                const std::function<Outcome<>()>& make) {
  if (commons_ == nullptr) return make();
  TRY(commons_->share(change, rolls));
  Outcome<> made = make();
  commons_->conclude(change, made.has_value());
  return made;
}

Result<> Deployment::adopt(plant::Change& change, const Inventory* rolls) {
  bool restarts = false;
  for (plant::Channel& channel : change.add_channels) {
    TRY_ASSIGN(channel.incarnation, registry_.next_incarnation(channel.name));
    // A machine that this one replaces may have counted too, but not once a second since 1970.
    if (channel.incarnation == 0) channel.incarnation = std::time(nullptr);
    restarts = restarts || inventory_.channels().contains(channel.name);
  }
  TRY_ASSIGN(Timetable timetable, timetable_.with(change, inventory_));
  TRY(registry_.store(change, timetable != timetable_ ? &timetable : nullptr, rolls));
  const bool is_running = view().health.state == State::kRunning;
  const bool is_in_force = is_running && !restarts && put_in_force(change);
  timetable_ = std::move(timetable);
  for (const std::string& name : change.remove_channels) {
    const std::size_t streams = inventory_.streams_of(name).size();
    const auto note = streams == 0 ? log::info : log::warning;
    note(fmt::format("removed channel '{}' and its {} streams, as the cluster has", name, streams));
  }
  record(change, rolls);
  if (is_in_force && !change.add_channels.empty()) locate_channels_or_lose_step();
  if (!is_running || is_in_force) return {};
  if (const Result<> in_step = synchronise(); !in_step) lose_step(in_step.error());
  return {};
}

bool Deployment::supply(const plant::Change& change) const {
  // Long enough for many regular expressions.
  constexpr Duration kTimeForInterests = std::chrono::seconds{30};
  const Result<plant::Verdict> verdict = dataplane_.apply(change, kTimeForInterests);
  return verdict && !verdict->refusal;
}

Result<> Deployment::synchronise() {
  TRY_ASSIGN(const plant::Report running, dataplane_.report(answer_time(inventory_)));
  TRY(reincarnate_all_but(running));
  TRY_ASSIGN(Faults faults, restore(dataplane_, inventory_, timetable_, running));
  TRY(locate_channels());
  record(std::move(faults));
  const std::scoped_lock lock{mutex_};
  health_.state = State::kRunning;
  health_.reason.clear();
  return {};
}

// A failed channel has not used its incarnation, so it needs no new one.
void Deployment::retry_faults() {
  Result<Faults> left = start_missing(dataplane_, inventory_, timetable_, faults_);
  if (!left) return lose_step(left.error());
  if (left->channels.size() < faults_.channels.size()) locate_channels_or_lose_step();
  record(std::move(*left));
}

void Deployment::follow_bookings() {
  if (timetable_.bookings.empty()) return;
  const plant::Report running = glance({.max_streams = 0});
  Timetable timetable = timetable_;
  timetable.follow(running, inventory_);
  if (timetable != timetable_ && registry_.store({}, &timetable)) timetable_ = std::move(timetable);

  std::uint64_t failed = 0;
  for (const auto& channel : running.channels) {
    failed += value_of(channel.counters, "failed_changes");
  }
  if (!running.channels.empty() && failed > std::exchange(failed_changes_, failed)) {
    lose_step(
        {"the data plane refused a booked change when its feed got there; it is offered again "
         "now"});
  }
}

Outcome<> Deployment::check_possible(const plant::Change& change) const {
  const Health health = view().health;
  // If something stored makes the data plane crash, the operator must be able to remove it.
  const bool only_removes = change.add_channels.empty() && change.revise_channels.empty() &&
                            change.put_subscriptions.empty();
  if (health.state == State::kDown && only_removes) return {};
  if (health.state != State::kRunning) return unavailable(health.reason);
  for (const plant::Subscription& each : change.put_subscriptions) {
    if (const auto fault = faults_.of_stream(each.channel, each.to)) return unavailable(*fault);
  }
  return {};
}

Outcome<> Deployment::put_in_force(const plant::Change& change) {
  // The next data plane starts from the inventory.
  if (view().health.state == State::kDown) return {};
  const Duration timeout = answer_time(inventory_, change.put_subscriptions);
  const Result<plant::Verdict> verdict =
      faults_.empty() ? dataplane_.apply(change, timeout)
                      : dataplane_.apply(faults_.running_part(change, inventory_), timeout);
  if (!verdict) {
    lose_step(verdict.error());
    return unavailable(verdict.error().message);
  }
  if (const auto& refusal = verdict->refusal) return Failure{*refusal};
  return {};
}

Result<> Deployment::take_back(const plant::Change& change, bool never_started, bool has_rolls) {
  TRY(registry_.store(inventory_.inverse_of(change), &timetable_,
                      has_rolls ? &inventory_ : nullptr));
  if (!never_started) return {};
  for (const auto& channel : change.add_channels) TRY(registry_.give_back_incarnation(channel));
  return {};
}

Result<> Deployment::reincarnate_all_but(const plant::Report& running) {
  plant::Change change;
  for (const auto& [name, channel] : inventory_.channels()) {
    if (std::ranges::count(running.channels, name, &plant::ChannelReport::name) != 0) continue;
    ++change.add_channels.emplace_back(channel).incarnation;
  }
  TRY(registry_.store(change));
  record(change);
  return {};
}

// Every client asks where its channel is, so this is kept.
Result<> Deployment::locate_channels() {
  TRY_ASSIGN(const plant::Report running, dataplane_.inspect({.max_streams = 0}, kReportTime));
  const std::scoped_lock lock{mutex_};
  inventory_.locate(running);
  return {};
}

void Deployment::locate_channels_or_lose_step() {
  if (const Result<> located = locate_channels(); !located) lose_step(located.error());
}

void Deployment::record(const plant::Change& change, const Inventory* rolls) {
  const std::scoped_lock lock{mutex_};
  if (rolls != nullptr) inventory_.adopt_rolls(*rolls);
  inventory_.apply(change);
  if (!change.remove_subscriptions.empty() || !change.remove_channels.empty()) {
    faults_.forget_removed(inventory_);
  }
}

void Deployment::record(Faults faults) {
  if (faults == faults_) return;
  for (const std::string& sentence : faults.sentences()) log::warning(sentence);
  if (faults.empty()) log::info("every channel and stream is running again");
  const std::scoped_lock lock{mutex_};
  faults_ = std::move(faults);
}

void Deployment::lose_step(const Error& cause) {
  log::warning(cause.message);
  const std::scoped_lock lock{mutex_};
  if (health_.state != State::kRunning) return;
  health_.state = State::kUnresponsive;
  health_.reason = cause.message;
}

}  // namespace penstock::ctl
