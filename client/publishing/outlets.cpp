#include "client/publishing/outlets.h"

#include <array>

namespace penstock::client {
namespace {

Outlets::Sender::Settings without_durability(Outlets::Sender::Settings settings) {
  settings.is_durable = false;
  return settings;
}

}  // namespace

Outlets::Outlets(Sender::Settings settings, DirectPeers::Send send)
    : is_durable_{settings.is_durable},
      appliance_{settings},
      peers_{without_durability(std::move(settings)), std::move(send)} {}

void Outlets::follow(std::unique_ptr<Dispatch> dispatch) {
  const plant::Demand everything;
  const plant::Demand& demand = dispatch ? dispatch->demand() : everything;
  peers_.set(demand.subscribers, has_guessed_);
  if (has_guessed_ && dispatch_ && dispatch_->starves(demand))
    appliance_.has_room() ? appliance_.push_gap(0) : void(++missed_);
  dispatch_ = std::move(dispatch);
}

void Outlets::extend(Instant until) {
  dispatch_until_ = until;
  has_guessed_ = has_guessed_ && Clock::now() >= until;
}

void Outlets::push_on_demand(std::span<const Bytes> pieces) {
  const Instant now = Clock::now();
  if (now >= dispatch_until_) {
    if (!dispatch_->demand().is_direct) return appliance_.push(pieces);
    has_guessed_ = true;
  }
  const Bytes event = joined(pieces);
  const Dispatch::Verdict& verdict = dispatch_->judge(event);
  for (const std::size_t subscriber : verdict.subscribers) peers_.push(subscriber, event, now);
  if (!appliance_.has_room()) {
    missed_ += verdict.goes_to_appliance || !verdict.outputs.empty() ? 1 : 0;
    return;
  }
  if (verdict.goes_to_appliance) appliance_.push({&event, 1});
  for (const auto [lane, offset, size] : verdict.outputs)
    appliance_.push(lane, std::array{Bytes{verdict.bytes}.subspan(offset, size)});
}

Bytes Outlets::joined(std::span<const Bytes> pieces) {
  if (pieces.size() == 1) return pieces.front();
  event_.clear();
  for (const Bytes piece : pieces) event_.insert(event_.end(), piece.begin(), piece.end());
  return event_;
}

void Outlets::accept(Bytes datagram, Instant now) {
  appliance_.accept(datagram, now);
  peers_.accept(datagram, now);
}

void Outlets::report_missed() {
  if (missed_ != 0 && appliance_.has_room()) appliance_.push_gap(std::exchange(missed_, 0));
}

void Outlets::poll_peers(Instant now) {
  peers_.poll(now);
  is_appliance_given_up_ =
      !is_durable_ && now - DirectPeers::kPatience >= appliance_.silent_since();
}

Bytes Outlets::say_farewell() {
  peers_.say_farewell();
  return appliance_.farewell(missed_);
}

}  // namespace penstock::client
