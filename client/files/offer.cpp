#include "client/files/offer.h"

#include <climits>

#include "client/files/attributes.h"

namespace penstock::client::files {
namespace {

/// As `file.idl` lays it out.
struct FileEvent {
  const char* name;
  std::uint64_t size;
  const char* attributes;
  Digest digest;
  std::uint32_t piece_size;
  std::uint32_t address;
  std::uint64_t id;
  std::uint64_t pass;
  std::uint16_t port;
  std::uint16_t group_port;
  std::uint32_t group;
  CastKey key;
};

std::string_view without_ends(std::string_view attributes) {
  if (attributes.starts_with(';')) attributes.remove_prefix(1);
  if (attributes.ends_with(';')) attributes.remove_suffix(1);
  return attributes;
}

}  // namespace

Result<> check_file_name(std::string_view name) {
  if (name.empty() || name.size() > NAME_MAX)
    return fail("a file's name has 1 to {} bytes, not {}", NAME_MAX, name.size());
  if (name.starts_with('.') || name.find('/') != std::string_view::npos)
    return fail("a file's name cannot start with a dot, or hold a slash");
  if (!is_plain_text(name)) return fail("a file's name is UTF-8, with no control character");
  return {};
}

Result<> check(const Offer& offer) {
  TRY(check_file_name(offer.name));
  TRY(check_attributes(offer.attributes));
  if (!offer.sender.is_usable()) return fail("its offer names no sender; use penctl send");
  if (offer.group.port != 0 && !offer.group.address.is_multicast())
    return fail("{} is not a multicast group", to_string(offer.group.address));
  if (offer.content.size == 0 && offer.content.digest != digest_of({}))
    return fail("its digest is not that of an empty file");
  return check(offer.content);
}

Outcome<> publish(Publisher& publisher, const Offer& offer) {
  const std::string attributes = fmt::format(";{};", offer.attributes);
  const FileEvent event{.name = offer.name.c_str(),
                        .size = offer.content.size,
                        .attributes = attributes.c_str(),
                        .digest = offer.content.digest,
                        .piece_size = offer.content.piece_size,
                        .address = offer.sender.address,
                        .id = offer.sender.id,
                        .pass = offer.sender.pass,
                        .port = offer.sender.port,
                        .group_port = offer.group.port,
                        .group = offer.group.address.value,
                        .key = offer.key};
  return publisher.publish(&event);
}

Offer offer_in(Bytes event) {
  FileEvent own;
  std::memcpy(&own, event.data(), sizeof own);
  return {.name = own.name,
          .attributes = std::string{without_ends(own.attributes)},
          .content = {own.size, own.piece_size, own.digest},
          .sender = {own.id, own.pass, own.address, own.port, true, {"the sender"}},
          .group = {{own.group}, own.group_port},
          .key = own.key};
}

}  // namespace penstock::client::files
