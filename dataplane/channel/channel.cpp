#include "dataplane/channel/channel.h"

#include "dataplane/stream/native_stream.h"
#include "dataplane/stream/replier.h"

namespace penstock::dataplane {

using namespace wire::native;

// Only who knows a stream's session gets more back than they sent.
void Channel::answer(const nic::Datagram& datagram, nic::Queue& queue) {
  const std::optional<Packet> packet = parse(datagram.payload);
  const auto* request = packet ? std::get_if<Request>(&packet->body) : nullptr;
  const auto* wanted = packet ? std::get_if<DescriptionRequest>(&packet->body) : nullptr;
  if (request == nullptr && wanted == nullptr) return bad_requests_.add();

  const Header& header = packet->header;
  Replier replier{queue, pools_, datagram, header};
  const ChannelPlan& plan = fanout_.plan();
  NativeStream* stream = header.stream < plan.outlets.size()
                             ? dynamic_cast<NativeStream*>(plan.outlets[header.stream].stream)
                             : nullptr;
  if (stream == nullptr || !stream->is_session(header.session)) {
    replier.reply(header.number, Unknown{});
  } else if (request != nullptr) {
    stream->resend({header.number, request->offset}, *request, replier);
  } else if (const schemas::Binding* binding = plan.binding_of(wanted->format)) {
    stream->describe(*binding->format, replier);
  } else {
    bad_requests_.add();
  }
}

}  // namespace penstock::dataplane
