#include "ctl/daemon/cluster/agreement/mirror.h"

namespace penstock::ctl::cluster {

Result<AccordPtr> read_accord(Etcd& etcd) {
  TRY_ASSIGN(Etcd::Listing listing, etcd.list(keys::kState));
  Accord::Records records;
  for (Etcd::Record& each : listing.records) {
    auto record = std::make_shared<const Etcd::Record>(std::move(each));
    records[record->key] = record;
  }
  return std::make_shared<const Accord>(Accord::of(std::move(records), listing.revision));
}

AccordPtr Mirror::latest() const {
  const std::scoped_lock lock{mutex_};
  return accord_;
}

AccordPtr Mirror::await(const std::function<bool(const Accord&)>& is_wanted,
                        Duration patience) const {
  std::unique_lock lock{mutex_};
  return changed_.wait_for(lock, patience, [&] { return accord_ && is_wanted(*accord_); })
             ? accord_
             : nullptr;
}

AccordPtr Mirror::await(Revision revision) const {
  constexpr Duration kLongestLag = std::chrono::seconds{3};
  return await([&](const Accord& accord) { return accord.revision >= revision; }, kLongestLag);
}

void Mirror::follow(const std::stop_token& stop) {
  constexpr Duration kPauseAfterBreak = std::chrono::milliseconds{50};
  for (bool is_listed = false; !stop.stop_requested();
       std::this_thread::sleep_for(kPauseAfterBreak)) {
    if (!is_listed && !read_accord(etcd_).map(std::bind_front(&Mirror::publish, this))) continue;
    is_listed = etcd_.watch(keys::kState, latest()->revision, std::bind_front(&Mirror::take, this),
                            stop) != Etcd::WatchEnd::kCompacted;
  }
}

void Mirror::take(std::vector<Etcd::Record> changes) {
  Accord::Records records = latest()->records;
  const Revision revision = changes.back().modified;
  for (Etcd::Record& each : changes) {
    auto record = std::make_shared<const Etcd::Record>(std::move(each));
    records.erase(record->key);
    if (record->created != 0) records[record->key] = record;
  }
  publish(std::make_shared<const Accord>(Accord::of(std::move(records), revision)));
}

void Mirror::publish(AccordPtr accord) {
  const std::scoped_lock lock{mutex_};
  accord_ = std::move(accord);
  changed_.notify_all();
}

}  // namespace penstock::ctl::cluster
