#include "nic/ethernet/waiting_room.h"

namespace penstock::nic {

void WaitingRoom::send(Mbuf frame, const std::shared_ptr<Neighbour>& next_hop) {
  if (next_hop->is_sought()) return hold(std::move(frame), next_hop);
  if (held_ != 0) {
    // The answer may have only just come, and earlier frames go first.
    if (Line* line = line_of(next_hop.get())) release(*line);
  }
  dispatch(std::move(frame), *next_hop);
}

WaitingRoom::Line* WaitingRoom::line_of(const Neighbour* neighbour) {
  auto* found =
      std::ranges::find(lines_, neighbour, [](const Line& line) { return line.neighbour.get(); });
  return found == lines_.end() ? nullptr : found;
}

void WaitingRoom::hold(Mbuf frame, const std::shared_ptr<Neighbour>& next_hop) {
  Line* line = line_of(next_hop.get());
  if (line == nullptr) line = line_of(nullptr);
  if (line == nullptr || line->frames.full() || held_ == kMaxFrames) {
    return tally_.add(Count::kUnreachable);
  }
  line->neighbour = next_hop;
  line->frames.push(std::move(frame));
  ++held_;
}

bool WaitingRoom::release_settled() {
  const std::size_t before = held_;
  for (Line& line : lines_) {
    if (line.neighbour && !line.neighbour->is_sought()) release(line);
  }
  return held_ != before;
}

void WaitingRoom::release(Line& line) {
  for (std::size_t i = 0; i < line.frames.size(); ++i) {
    dispatch(line.frames.take(i), *line.neighbour);
  }
  held_ -= line.frames.size();
  line.frames.clear();
  line.neighbour.reset();
}

void WaitingRoom::dispatch(Mbuf frame, const Neighbour& next_hop) {
  const std::optional<Mac> mac = next_hop.mac();
  if (!mac) return tally_.add(Count::kUnreachable);
  mac->store(segment_bytes(frame.get()).data());
  transmitter_.send(std::move(frame));
}

}  // namespace penstock::nic
