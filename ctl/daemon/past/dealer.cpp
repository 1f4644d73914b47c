#include "ctl/daemon/past/dealer.h"

#include <algorithm>
#include <set>

#include "matcher/language/digest.h"

namespace penstock::ctl {

void Dealer::add(Job job) {
  const Id id = job.record.id;
  const std::size_t size = job.bytes.size();
  if (!jobs_.emplace(id, std::move(job)).second) return;
  bytes_ += size;
  ++waiting_;
  ++revision_;
}

void Dealer::keep_longer(Duration by) {
  for (auto& [id, job] : jobs_) {
    if (job.kept_until != Instant{}) job.kept_until += by;
  }
}

void Dealer::acknowledge(Id id) {
  const auto found = jobs_.extract(id);
  if (!found) return;
  const Job& job = found.mapped();
  job.member.empty() ? --waiting_ : members_.at(job.member).held.erase(id);
  bytes_ -= job.bytes.size();
  ++revision_;
}

void Dealer::assign(Job& job, Members::value_type& member) {
  job.member = member.first;
  job.kept_until = {};
  member.second.held[job.record.id] = &job;
  --waiting_;
}

void Dealer::take_back(Job& job, bool counts_as_try) {
  members_.at(std::exchange(job.member, "")).held.erase(job.record.id);
  job.taken_at.reset();
  ++waiting_;
  ++revision_;
  if (!counts_as_try || job.record.kind != plant::QueueRecord::Kind::kEvent) return;
  job.record.tries += job.record.tries < UINT16_MAX ? 1 : 0;
  if (job.record.tries < max_tries_ || !may_give_up) return news_.tried.push_back(job.record);
  news_.given_up.push_back(job);
  acknowledge(job.record.id);
}

std::optional<std::vector<Dealer::Id>> Dealer::hear(const std::string& name,
                                                    std::span<const Id> waiting,
                                                    std::span<const Id> taken, Instant now) {
  const bool is_new = !members_.contains(name);
  if (is_new && members_.size() == kMaxMembers) return std::nullopt;
  const auto place = members_.try_emplace(name).first;
  Member& member = place->second;
  revision_ += is_new ? 1 : 0;
  member.heard_at = now;
  if (waiting.empty()) member.moved_at = now;

  std::vector<Id> revoked;
  std::map<Id, Job*> unheard_of = member.held;
  const auto confirm = [&](Id id) -> Job* {
    const auto found = jobs_.find(id);
    if (found != jobs_.end() && found->second.kept_until != Instant{})
      assign(found->second, *place);
    unheard_of.erase(id);
    if (member.held.contains(id)) return &found->second;
    revoked.push_back(id);
    return nullptr;
  };
  for (const Id id : waiting) confirm(id);
  for (const Id id : taken) {
    if (Job* job = confirm(id); job != nullptr && !job->taken_at)
      job->taken_at = member.moved_at = now;
  }
  // The answer that had these never arrived.
  for (const auto& [id, job] : unheard_of) take_back(*job, false);
  if (is_new) member.moved_at = now;
  return revoked;
}

void Dealer::leave(const std::string& name, std::span<const Id> taken) {
  const auto member = members_.find(name);
  if (member == members_.end()) return;
  for (const auto& [id, job] : std::map{member->second.held})
    take_back(*job, std::ranges::count(taken, id) != 0);
  members_.erase(member);
  ++revision_;
}

/// By the highest hash, so that a member who comes or goes moves only its own share of the keys.
const std::string& Dealer::owner_of(std::uint64_t key) const {
  const auto weight = [&](const Members::value_type& each) {
    return matcher::digest_of(bytes_of(each.first), {key});
  };
  return std::ranges::max_element(members_, {}, weight)->first;
}

std::vector<const Dealer::Job*> Dealer::deal(const std::string& name, std::size_t room,
                                             Instant now) {
  std::vector<const Job*> dealt;
  const auto member = members_.find(name);
  if (member == members_.end() || waiting_ == 0 || member->second.dealt_at_revision == revision_)
    return dealt;
  room = std::min(room, kMaxHeld - std::min(kMaxHeld, member->second.held.size()));
  const std::size_t share = (waiting_ + members_.size() - 1) / members_.size();

  // A key's events stay in order, so none goes out while another member has one of them.
  std::set<std::uint64_t> blocked;
  for (const auto& [id, job] : jobs_) {
    if (job.key && (job.member.empty() ? now < job.kept_until : job.member != name))
      blocked.insert(*job.key);
  }
  bool may_change_by_itself = room == 0;
  for (auto each = jobs_.begin(); each != jobs_.end() && dealt.size() < room; ++each) {
    Job& job = each->second;
    may_change_by_itself |= now < job.kept_until;
    if (!job.member.empty() || now < job.kept_until) continue;
    if (!job.key && dealt.size() >= share) break;
    if (job.key && (blocked.contains(*job.key) || owner_of(*job.key) != name)) {
      blocked.insert(*job.key);
      continue;
    }
    if (member->second.held.empty()) member->second.moved_at = now;
    assign(job, *member);
    dealt.push_back(&job);
  }
  if (dealt.empty() && !may_change_by_itself) member->second.dealt_at_revision = revision_;
  return dealt;
}

/// Only what a program has seen counts as tried, or one bad event would take its neighbours along.
/// A member that has died may have taken one more than it said.
void Dealer::expire(Instant now) {
  for (auto each = members_.begin(); each != members_.end();) {
    Member& member = each->second;
    const bool has_failed = now - member.heard_at >= kSilence;
    bool blames_next = has_failed && std::ranges::none_of(member.held, [](const auto& held) {
                         return held.second->taken_at.has_value();
                       });
    for (auto next = member.held.begin(); next != member.held.end();) {
      Job& job = *next++->second;
      // It may have taken the job since it was last heard.
      const Duration held = job.taken_at ? now - *job.taken_at : member.heard_at - member.moved_at;
      if (!has_failed && held < ack_within_) continue;
      take_back(job, job.taken_at || std::exchange(blames_next, false));
    }
    revision_ += has_failed ? 1 : 0;
    each = has_failed ? members_.erase(each) : std::next(each);
  }
}

}  // namespace penstock::ctl
