#include "wire/twin/message.h"

#include <algorithm>
#include <concepts>
#include <type_traits>

namespace penstock::wire::twin {
namespace {

constexpr std::string_view kMagic = "PSTW";

template <typename T, typename Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

// Each message lists its fields once, for both directions.

void fields_of(Is<Status> auto& status, auto&& field) {
  field(status.life, status.serial, status.rank, status.phase, status.has_caught_up,
        status.has_ended, status.shares_with);
  for (auto& letter : status.session) field(letter);
  field(status.origin, status.earlier_origin, status.first, status.next, status.first_held,
        status.hole_end, status.rulings, status.ruling_index, status.ruling.first,
        status.ruling.count, status.ruling.origin, status.story, status.story_end);
  for (auto& digest : status.changes) field(digest);
}

void fields_of(Is<Request> auto& request, auto&& field) {
  for (auto& letter : request.session) field(letter);
  field(request.first, request.count);
}

template <typename T>
using Word = std::conditional_t<sizeof(T) == 1, std::uint8_t,
                                std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint64_t>>;

template <typename Record>
std::optional<Record> read(Bytes body) {
  Record record;
  bool is_whole = true;
  const auto take = [&]<typename T>(T& value) {
    is_whole = is_whole && body.size() >= sizeof value;
    if (!is_whole) return;
    value = static_cast<T>(load<Word<T>>(body.data(), std::endian::little));
    body = body.subspan(sizeof value);
  };
  fields_of(record, [&](auto&... values) { (take(values), ...); });
  return is_whole ? std::optional{record} : std::nullopt;
}

bool is_sound(const Status& status) {
  return status.phase <= Phase::kOut && status.first <= status.next &&
         std::max({status.next, status.hole_end, status.ruling.first}) <= kMaxSequence &&
         status.ruling.count <= kMaxSequence - status.ruling.first;
}

}  // namespace

std::optional<Message> parse(Bytes datagram) {
  if (datagram.size() < kHeaderSize || !text_of(datagram).starts_with(kMagic) ||
      datagram[4] != std::byte{kVersion}) {
    return std::nullopt;
  }
  const Bytes body = datagram.subspan(kHeaderSize);
  switch (std::to_integer<int>(datagram[5])) {
    case 1:
      if (const auto status = read<Status>(body); status && is_sound(*status)) return *status;
      break;
    case 2:
      if (const auto request = read<Request>(body)) return *request;
      break;
    case 3: return Reply{body};
    default: break;
  }
  return std::nullopt;
}

std::size_t write(std::byte* to, const Message& message) {
  std::byte* next = std::ranges::copy(bytes_of(kMagic), to).out;
  const auto put = [&]<typename... T>(const T&... values) {
    ((store(next, static_cast<Word<T>>(values), std::endian::little), next += sizeof values), ...);
  };
  put(kVersion, static_cast<std::uint8_t>(message.index() + 1), std::uint16_t{0});
  if (const auto* status = std::get_if<Status>(&message)) {
    fields_of(*status, put);
  } else if (const auto* request = std::get_if<Request>(&message)) {
    fields_of(*request, put);
  } else {
    next = std::ranges::copy(std::get<Reply>(message).datagram, next).out;
  }
  return static_cast<std::size_t>(next - to);
}

}  // namespace penstock::wire::twin
