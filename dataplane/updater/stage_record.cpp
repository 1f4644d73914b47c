#include "dataplane/updater/stage_record.h"

#include <algorithm>

#include "dataplane/updater/channel_record.h"

namespace penstock::dataplane {

std::vector<Pipe*> StageRecord::queues() const {
  std::vector<Pipe*> pipes;
  for (const auto* inflows : {&finishing_, &setup_.inflows}) {
    for (const auto& inflow : *inflows) pipes.push_back(&inflow->conduit->pipe());
  }
  return pipes;
}

std::uint64_t StageRecord::queued_events() const {
  std::uint64_t events = 0;
  for (const Pipe* pipe : queues()) events += pipe->queued_events();
  return events;
}

bool StageRecord::admit(const ndr::FormatPtr& format) {
  if (senders_.contains(format->id())) return false;
  std::vector<schemas::BindingPtr> earlier;
  for (const auto& [id, binding] : senders_) {
    if (binding) earlier.push_back(binding);
  }
  schemas::BindingPtr& binding = senders_[format->id()];
  if (earlier.size() == plant::kMaxFormatsOfChannel) return true;
  binding = schemas::bind(*input_, format, earlier).value_or(nullptr);
  if (binding && setup_.edition && setup_.edition->admit(*binding) && setup_.is_at_consumers) {
    offer_to_consumers(*setup_.edition);
  }
  return true;
}

Result<> StageRecord::prepare(Edition& edition) const {
  TRY(edition.admit(*input_->declared));
  for (const auto& [id, binding] : senders_) {
    if (binding) TRY(edition.admit(*binding));
  }
  return {};
}

void StageRecord::offer_to_consumers(Edition& edition) {
  for (ndr::FormatPtr& format : edition.formats_for_consumers()) {
    std::erase_if(consumer_formats_, [&](const auto& each) { return each->id() == format->id(); });
    consumer_formats_.push_back(std::move(format));
  }
  // Room for those of the code that runs, and of the code that is about to.
  const std::ptrdiff_t surplus = std::ssize(consumer_formats_) - 2 * plant::kMaxFormatsOfChannel;
  if (surplus > 0)
    consumer_formats_.erase(consumer_formats_.begin(), consumer_formats_.begin() + surplus);
}

void StageRecord::switch_to(Setup next) {
  for (const auto& inflow : setup_.inflows) {
    if (std::ranges::count(next.inflows, inflow) == 0) finishing_.push_back(inflow);
  }
  retired_.retire(std::exchange(setup_, std::move(next)));
  is_suspended_ = false;
}

/// The last to go takes the channel off its worker, and so waits for the results too.
bool StageRecord::is_emptied(const Inflow& inflow) const {
  return inflow.conduit->pipe().is_empty() && (!setup_.inflows.empty() || results().is_empty());
}

bool StageRecord::has_emptied_an_inflow() const {
  return std::ranges::any_of(finishing_, [&](const auto& inflow) { return is_emptied(*inflow); });
}

void StageRecord::drop_emptied_inflows() {
  std::erase_if(finishing_, [&](const std::shared_ptr<Inflow>& inflow) {
    if (!is_emptied(*inflow)) return false;
    earlier_events_[inflow->source_name] += inflow->conduit->pipe().events();
    earlier_overflows_ += inflow->conduit->lost();
    retired_.retire(inflow);
    return true;
  });
}

void StageRecord::wind_up(Instant deadline, const std::function<void()>& nudge) {
  for (const auto& inflow : setup_.inflows) inflow->conduit->finish(0);
  for (const Pipe* pipe : queues()) {
    while (!setup_.is_paused && !pipe->is_empty() && Clock::now() < deadline) nudge();
  }
  channel_.abandon(queued_events());
}

void StageRecord::make_plan() {
  auto plan = std::make_unique<StagePlan>(StagePlan{.schema = input_.get(),
                                                    .finishing = finishing_.size(),
                                                    .is_merge = setup_.is_merge,
                                                    .is_paused = setup_.is_paused});
  for (const auto* inflows : {&finishing_, &setup_.inflows}) {
    for (const auto& inflow : *inflows) plan->conduits.push_back(inflow->conduit.get());
  }
  if (setup_.edition) setup_.edition->fill_in(*plan, setup_.is_at_consumers);
  retired_.retire(std::exchange(plan_, std::move(plan)));
}

void StageRecord::assign_to(std::span<WorkerPlan> plans) const {
  if (is_idle()) return;
  const unsigned worker = setup_.worker;
  if (!is_suspended_) plans[worker].derivations.push_back({&channel_.stage(), plan_.get()});
  plans[home_].derivations.push_back({.channel = &channel_});
  plans[home_].is_fed_by_others |= worker != home_;
  for (const auto& inflow : setup_.inflows) {
    plans[worker].is_fed_by_others |=
        inflow->source != nullptr && inflow->source->workers().front() != worker;
  }
}

void StageRecord::report(plant::ChannelReport& report) const {
  if (setup_.inflows.empty()) report.state = "idle";
  if (setup_.is_paused) report.state = "paused";
  report.counters.push_back({"streams_worker", std::exchange(report.worker, setup_.worker)});
  report.at = to_string(setup_.is_at_consumers ? plant::Placement::kConsumer
                                               : plant::Placement::kAppliance);
  if (setup_.edition) setup_.edition->report(report);

  std::map<std::string, plant::SourceReport> sources;
  for (const auto& [name, events] : earlier_events_) sources[name] = {name, events};
  std::uint64_t overflows = earlier_overflows_;
  for (const auto* inflows : {&finishing_, &setup_.inflows}) {
    for (const auto& inflow : *inflows) {
      const Pipe& pipe = inflow->conduit->pipe();
      plant::SourceReport& source = sources[inflow->source_name];
      source = {inflow->source_name, source.events + pipe.events(),
                source.queued + pipe.queued_events(), source.queued_bytes + pipe.queued_bytes()};
      overflows += inflow->conduit->lost();
    }
  }
  std::uint64_t received = 0;
  for (auto& [name, source] : sources) {
    received += source.events;
    report.sources.push_back(std::move(source));
  }
  report.counters.insert(
      report.counters.end(),
      {{"received", received}, {"queued", queued_events()}, {"overflows", overflows}});
}

}  // namespace penstock::dataplane
