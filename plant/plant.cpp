#include "plant/plant.h"

namespace penstock::plant {

std::string_view to_string(Framing framing) {
  if (framing == Framing::kNative) return "native";
  return framing == Framing::kIexTp ? "iextp" : "moldudp64";
}

std::string_view to_string(OnGap on_gap) { return on_gap == OnGap::kSkip ? "skip" : "continue"; }

Result<Framing> parse_framing(std::string_view text) {
  for (const Framing framing : {Framing::kNative, Framing::kMoldUdp64, Framing::kIexTp}) {
    if (text == to_string(framing)) return framing;
  }
  return fail("'{}' is not a framing; write native, moldudp64 or iextp", text);
}

Result<OnGap> parse_on_gap(std::string_view text) {
  for (const OnGap on_gap : {OnGap::kSkip, OnGap::kContinue}) {
    if (text == to_string(on_gap)) return on_gap;
  }
  return fail("'{}' is not a way to pass on a gap; write skip or continue", text);
}

}  // namespace penstock::plant
