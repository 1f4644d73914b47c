#include "ctl/daemon/past/queues.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/diagnostic.h"
#include "ctl/daemon/access/entitlements.h"
#include "ctl/daemon/past/served_queue.h"
#include "ctl/daemon/rules/past_rules.h"
#include "ctl/daemon/rules/rules.h"
#include "matcher/selection.h"
#include "plant/coding/codec.h"

namespace penstock::ctl {
namespace {

constexpr Duration kTendEvery = std::chrono::milliseconds{50};
constexpr Duration kLookForEventsEvery = std::chrono::milliseconds{1};
constexpr Duration kLongestFetch = std::chrono::seconds{1};

std::string_view kind_of(const plant::Queue& queue) {
  return queue.is_durable ? "durable subscription" : "queue";
}

bool may_see(const plant::Queue& queue, const Caller& caller) {
  if (caller.has(plant::Role::kView)) return true;
  return queue.owner.empty() ? caller.may_see(queue.channel) : queue.owner == caller.user->name;
}

Result<> check_is_like(const plant::Queue& asked, const plant::Queue& held) {
  const std::string name = fmt::format("{} '{}'", kind_of(held), held.name);
  if (asked.is_durable != held.is_durable) return fail("'{}' is a {}", held.name, kind_of(held));
  if (asked.channel != held.channel) return fail("{} is on channel '{}'", name, held.channel);
  if ((asked.filter.empty() || asked.filter == held.filter) &&
      (asked.follow.empty() || asked.follow == held.follow) &&
      (!asked.include_status || held.include_status)) {
    return {};
  }
  return fail(
      "{} has the filter '{:.200}'{}{}; give the same or none, or remove it with penctl queue rm",
      name, held.filter, held.follow.empty() ? "" : " and --follow",
      held.include_status ? " and --include" : "");
}

}  // namespace

struct Queues::Entry {
  Entry(QueueStore::Stored stored, ServedQueue::Parts parts) : served{std::move(stored), parts} {}

  /// This needs no lock.
  [[nodiscard]] const plant::Queue& queue() const { return served.queue(); }

  plant::Json show() {
    plant::Json shown = plant::encode(queue());
    shown.erase("origin");
    const std::scoped_lock lock{mutex};
    for (const auto& [name, value] : served.readings()) shown[name] = value;
    return shown;
  }

  template <typename Work>
  Outcome<> use(Work work) {
    const std::scoped_lock lock{mutex};
    if (!is_removed) return work(served);
    return refuse(Refusal::Kind::kNotFound,
                  fmt::format("{} '{}' has been removed", kind_of(queue()), queue().name));
  }

  std::mutex mutex;
  ServedQueue served;
  bool is_removed = false;
};

Result<std::unique_ptr<Queues>> Queues::open(const std::filesystem::path& file,
                                             const Deployment& deployment,
                                             const Journals& journals) {
  TRY_ASSIGN(std::unique_ptr<QueueStore> store, QueueStore::open(file));
  TRY_ASSIGN(std::vector<QueueStore::Stored> stored, store->load());
  std::unique_ptr<Queues> queues{new Queues{std::move(store), deployment, journals}};
  for (QueueStore::Stored& each : stored) queues->enter(std::move(each));
  queues->tender_ = std::jthread{[&own = *queues](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(kTendEvery)) {
      for (const std::shared_ptr<Entry>& entry : own.all()) {
        const std::unique_lock lock{entry->mutex, std::try_to_lock};
        if (lock && !entry->is_removed) entry->served.tend(Clock::now());
      }
    }
  }};
  return queues;
}

Queues::Queues(std::unique_ptr<QueueStore> store, const Deployment& deployment,
               const Journals& journals)
    : store_{std::move(store)}, deployment_{deployment}, journals_{journals} {}

Queues::~Queues() = default;

void Queues::enter(QueueStore::Stored stored) {
  const std::string name = stored.queue.name;
  entries_[name] =
      std::make_shared<Entry>(std::move(stored), ServedQueue::Parts{journals_, *store_, started_});
}

std::vector<std::shared_ptr<Queues::Entry>> Queues::all() {
  const std::scoped_lock lock{mutex_};
  std::vector<std::shared_ptr<Entry>> entries;
  entries.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) entries.push_back(entry);
  return entries;
}

Outcome<std::shared_ptr<Queues::Entry>> Queues::find(const std::string& name,
                                                     const Caller& caller) {
  const std::scoped_lock lock{mutex_};
  const auto found = entries_.find(name);
  if (found != entries_.end() && may_see(found->second->queue(), caller)) return found->second;
  std::vector<std::string_view> known;
  for (const auto& [other, entry] : entries_) {
    if (may_see(entry->queue(), caller)) known.push_back(other);
  }
  return refuse(Refusal::Kind::kNotFound,
                fmt::format("there is no queue or durable subscription '{:.100}'{}", name,
                            did_you_mean(name, known)));
}

Outcome<std::string> Queues::filter_for(const plant::Queue& queue, const Caller& caller) const {
  if (!queue.owner.empty() && (!caller.user || caller.user->name != queue.owner)) {
    return forbid("{} '{}' is another user's", kind_of(queue), queue.name);
  }
  plant::Subscription asked{
      .channel = queue.channel,
      .filter = queue.filter,
      .options = {.follow = queue.follow, .include_status = queue.include_status},
      .owner = caller.token_id};
  TRY(entitle(asked, deployment_.view().inventory));
  if (queue.owner.empty() && asked.own_filter) {
    return forbid("{} '{}' may hold events that you may not read", kind_of(queue), queue.name);
  }
  return asked.filter;
}

Outcome<> Queues::add(plant::Queue queue, const std::string& from, bool may_exist,
                      const Caller& caller) {
  const auto check_namesake = [&](const plant::Queue& held) -> Outcome<> {
    if (!may_exist || !may_see(held, caller)) return fail("the name '{}' is taken", held.name);
    TRY(filter_for(held, caller));
    TRY(check_is_like(queue, held));
    return {};
  };
  if (const auto held = find(queue.name, {})) return check_namesake((*held)->queue());

  if (!caller.is_administrator()) queue.owner = caller.user->name;
  if (!caller.may_see(queue.channel))
    return forbid("user '{}' may not read channel '{}'", queue.owner, queue.channel);
  TRY(check_queue(queue, deployment_.view().inventory));
  TRY_ASSIGN(const std::string filter, filter_for(queue, caller));
  TRY_ASSIGN(queue.origin, journals_.locate(queue.channel, from));
  // Only a reader finds what is wrong with a key or a regular expression.
  TRY_ASSIGN(Journals::Journal journal, journals_.find(queue.channel, "a queue"));
  TRY(QueueReader::open(queue, filter, std::move(journal), journals_.limits(), queue.origin)
          .and_then([](const auto& reader) { return reader->check(); }));

  const std::scoped_lock lock{mutex_};
  if (const auto held = entries_.find(queue.name); held != entries_.end())
    return check_namesake(held->second->queue());
  if (entries_.size() >= kMaxQueues)
    return fail("the appliance is at the limit of {} queues", kMaxQueues);
  const auto is_own = [&](const auto& each) { return each.second->queue().owner == queue.owner; };
  if (!queue.owner.empty() && std::cmp_greater_equal(std::ranges::count_if(entries_, is_own),
                                                     caller.user->max_subscriptions)) {
    return forbid("user '{}' is at the quota of {} queues", queue.owner,
                  caller.user->max_subscriptions);
  }
  if (const Result<> stored = store_->add(queue); !stored)
    return refuse(Refusal::Kind::kUnavailable, stored.error().message);
  enter({queue, {.frontier = queue.origin}});
  return {};
}

Result<> Queues::remove(Entry& entry) {
  const std::scoped_lock lock{entry.mutex, mutex_};
  if (entry.is_removed) return {};
  TRY(store_->remove(entry.queue().name));
  entry.is_removed = true;
  entries_.erase(entry.queue().name);
  return {};
}

Outcome<> Queues::remove(const std::string& name, const Caller& caller) {
  TRY_ASSIGN(const std::shared_ptr<Entry> entry, find(name, caller));
  if (!caller.is_administrator() && entry->queue().owner != caller.user->name) {
    return forbid("{} '{}' is not yours to remove", kind_of(entry->queue()), name);
  }
  TRY(remove(*entry));
  return {};
}

Result<> Queues::remove_all_of(const std::string& channel) {
  for (const std::shared_ptr<Entry>& entry : all()) {
    if (entry->queue().channel == channel) TRY(remove(*entry));
  }
  return {};
}

Result<> Queues::remove_orphans() {
  for (const std::shared_ptr<Entry>& entry : all()) {
    const std::string& owner = entry->queue().owner;
    if (owner.empty() || std::ranges::count(deployment_.view().inventory.roster().users, owner,
                                            &plant::User::name) != 0)
      continue;
    TRY(remove(*entry));
  }
  return {};
}

/// A filter and counters would tell of events that the caller may not read.
Outcome<> Queues::check_may_inspect(const plant::Queue& queue, const Caller& caller) const {
  if (caller.has(plant::Role::kView) || !queue.owner.empty()) return {};
  TRY(filter_for(queue, caller));
  return {};
}

plant::Json Queues::list(const Caller& caller) {
  plant::Json shown = plant::Json::array();
  for (const std::shared_ptr<Entry>& entry : all()) {
    if (may_see(entry->queue(), caller) && check_may_inspect(entry->queue(), caller))
      shown.push_back(entry->show());
  }
  return shown;
}

Outcome<plant::Json> Queues::show(const std::string& name, const Caller& caller) {
  TRY_ASSIGN(const std::shared_ptr<Entry> entry, find(name, caller));
  TRY(check_may_inspect(entry->queue(), caller));
  return entry->show();
}

Outcome<std::string> Queues::answer(const std::string& name, const plant::QueueCall& call,
                                    const Caller& caller) {
  TRY(check_name("member", call.member));
  TRY_ASSIGN(const std::shared_ptr<Entry> entry, find(name, caller));
  plant::QueueCall own = call;
  own.member = caller.own(call.member);
  own.room = std::min<std::uint64_t>(call.room, UINT16_MAX);

  ServedQueue::Answer answer;
  TRY_ASSIGN(std::string filter, filter_for(entry->queue(), caller));
  TRY(entry->use(
      [&](ServedQueue& queue) { return queue.hear(own, filter, answer, Clock::now()); }));
  for (const Instant end = Clock::now() + std::min(call.wait, kLongestFetch); call.fetches;) {
    TRY(entry->use(
        [&](ServedQueue& queue) { return queue.fetch(own, filter, answer, Clock::now()); }));
    if (answer.has_news || Clock::now() >= end) break;
    if (!answer.may_have_more) std::this_thread::sleep_for(kLookForEventsEvery);
    // An entitlement may have changed during the wait.
    TRY_ASSIGN(filter, filter_for(entry->queue(), caller));
  }
  return answer.whole();
}

Outcome<std::vector<std::string>> Queues::set_aside(const std::string& name, const Caller& caller) {
  TRY_ASSIGN(const std::shared_ptr<Entry> entry, find(name, caller));
  if (!caller.is_administrator()) {
    TRY_ASSIGN(const std::string filter, filter_for(entry->queue(), caller));
    // They were set aside under an entitlement that may have been wider.
    if (filter != entry->queue().filter)
      return forbid("ask an administrator for what '{}' has set aside", name);
  }
  TRY_ASSIGN(std::vector<std::string> records, store_->set_aside(name));
  return records;
}

Outcome<> Queues::clear_set_aside(const std::string& name, bool retries, const Caller& caller) {
  TRY_ASSIGN(const std::shared_ptr<Entry> entry, find(name, caller));
  if (!caller.is_administrator() && entry->queue().owner != caller.user->name) {
    return forbid("{} '{}' is not yours to change", kind_of(entry->queue()), name);
  }
  return entry->use([&](ServedQueue& queue) { return queue.clear_set_aside(retries); });
}

}  // namespace penstock::ctl
