#pragma once

#include <functional>

#include "dataplane/archive/archive.h"
#include "dataplane/channel/channel.h"
#include "dataplane/updater/stream_table.h"

namespace penstock::dataplane {

/// All that the updater knows and owns of a channel's journal.
class ArchiveRecord {
 public:
  /// A stream that a draft gives a snapshot, or has begin in the past.
  struct Wish {
    Endpoint to;
    std::optional<journal::Position> rewind;
  };

  explicit ArchiveRecord(std::unique_ptr<Archive> archive) : archive_{std::move(archive)} {}

  Archive& archive() { return *archive_; }

  /// `nudge` is called while an earlier catch-up of the same stream has a moment to end.
  Result<> check(const Wish& wish, std::size_t others, const StreamTable& streams,
                 const std::function<void()>& nudge) const;

  // In this order, for each plan.
  /// The subscriptions must last until the plan is retired.
  void note(Archive::Change change, std::vector<Wish> wishes);
  /// The first takes up the session that the journal was in.
  void fill_in(ChannelPlan& plan, Channel& channel, const StreamTable& streams,
               const matcher::Selection& selection);
  void retire_plan(const Channel& channel);

 private:
  void resume(const ChannelPlan& plan, Channel& channel, const StreamTable& streams,
              const std::set<Endpoint>& detoured);
  void follow_orders_again(Fanout& fanout, const StreamTable& streams,
                           const std::set<Endpoint>& detoured);
  void adopt(Fanout& fanout, std::span<const journal::Judge::Term> terms,
             std::span<const journal::Picture::Item> orders, std::size_t targets);
  void tell_the_bereft(ChannelPlan& plan, const Fanout& fanout, const StreamTable& streams,
                       const matcher::Selection& selection, const std::set<Endpoint>& detoured);
  void remember_again(matcher::BurstReader& reader);

  std::unique_ptr<Archive> archive_;
  std::optional<Archive::Change> change_;
  std::vector<Wish> wishes_;
  std::map<Endpoint, std::weak_ptr<Detour>> detours_;
  /// Streams of the run before whose orders are not followed again. Each gets a gap when it opens.
  std::set<Endpoint> bereft_;
  wire::SessionName resumed_{};
  bool has_begun_ = false;
};

}  // namespace penstock::dataplane
