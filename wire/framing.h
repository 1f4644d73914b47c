#pragma once

#include <optional>

#include "plant/plant.h"
#include "wire/iextp.h"
#include "wire/moldudp64.h"

namespace penstock::wire {

/// Takes apart a datagram of a feed, whose framing is MoldUDP64 or IEX-TP.
inline std::optional<Packet> parse(plant::Framing framing, Bytes datagram, Room room) {
  return framing == plant::Framing::kIexTp ? iextp::parse(datagram, room)
                                           : moldudp64::parse(datagram, room);
}

}  // namespace penstock::wire
