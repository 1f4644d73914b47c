#pragma once

#include "wire/packet.h"

namespace penstock::wire {

/// The name of a stream's session: ten capitals and digits, from 50 bits of its hash.
constexpr SessionName spell(std::uint64_t hash) {
  constexpr std::string_view kAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
  SessionName name{};
  for (char& letter : name) {
    letter = kAlphabet[hash % kAlphabet.size()];
    hash /= kAlphabet.size();
  }
  return name;
}

}  // namespace penstock::wire
