#include "plant/plant.h"

namespace penstock::plant {

std::string_view to_string(Framing /*framing*/) { return "moldudp64"; }

std::string_view to_string(OnGap on_gap) { return on_gap == OnGap::kSkip ? "skip" : "continue"; }

Result<Framing> parse_framing(std::string_view text) {
  if (text == to_string(Framing::kMoldUdp64)) return Framing::kMoldUdp64;
  return fail("this release has no framing '{}'; it has only moldudp64", text);
}

Result<OnGap> parse_on_gap(std::string_view text) {
  for (const OnGap on_gap : {OnGap::kSkip, OnGap::kContinue}) {
    if (text == to_string(on_gap)) return on_gap;
  }
  return fail("'{}' is not a way to pass on a gap; write skip or continue", text);
}

}  // namespace penstock::plant
