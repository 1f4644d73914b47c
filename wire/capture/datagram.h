#pragma once

#include <tl/expected.hpp>

#include "base/bytes.h"
#include "base/endpoint.h"
#include "wire/capture/frame.h"
#include "wire/capture/skipped.h"

namespace penstock::wire::capture {

struct Datagram {
  Endpoint destination;
  Bytes payload;
};

/// The UDP datagram in a frame. Checksums are not checked: a capture taken on the sending host
/// holds packets whose checksums the NIC had yet to fill in.
tl::expected<Datagram, Skip> datagram_of(const Frame& frame);

}  // namespace penstock::wire::capture
