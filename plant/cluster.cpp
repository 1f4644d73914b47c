#include "plant/cluster.h"

namespace penstock::plant {

std::string_view to_string(Routing routing) {
  if (routing == Routing::kContent) return "content";
  return routing == Routing::kFlood ? "flood" : "rendezvous";
}

std::string_view to_string(Mode mode) { return mode == Mode::kReliable ? "reliable" : "fast"; }

Result<Routing> parse_routing(std::string_view text) {
  for (const Routing each : {Routing::kContent, Routing::kFlood, Routing::kRendezvous}) {
    if (text == to_string(each)) return each;
  }
  return fail("'{:.40}' is not a way to route; write content, flood or rendezvous", text);
}

Result<Mode> parse_mode(std::string_view text) {
  for (const Mode each : {Mode::kReliable, Mode::kFast}) {
    if (text == to_string(each)) return each;
  }
  return fail("'{:.40}' is not a mode; write reliable or fast", text);
}

}  // namespace penstock::plant
