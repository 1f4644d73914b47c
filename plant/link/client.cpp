#include "plant/link/client.h"

#include "plant/coding/codec.h"
#include "plant/coding/lines.h"
#include "plant/link/local_socket.h"

namespace penstock::plant {
namespace {

using Kind = Message::Kind;

std::int64_t shards_of(const std::vector<Channel>& channels) {
  std::int64_t shards = 0;
  for (const Channel& channel : channels) shards += channel.workers;
  return shards;
}

Verdict verdict_of(const Message& reply) {
  if (reply.kind == Kind::kDone) return {};
  return {.refusal = Error{reply.body}};
}

Result<std::string> body_of(Message reply) {
  if (reply.kind != Kind::kDone) return fail("{}", reply.body);
  return std::move(reply.body);
}

Result<Report> report_in(Message reply) {
  return body_of(std::move(reply)).and_then(deserialize<Report>);
}

}  // namespace

Result<std::uint16_t> Client::hello(Duration timeout) const {
  TRY_ASSIGN(const Message reply, call({Kind::kHello}, timeout));
  return reply.version;
}

Result<Verdict> Client::apply(const Change& change, Duration timeout) const {
  return call({Kind::kApply, to_lines(change)},
              timeout + shard_time_ * shards_of(change.add_channels))
      .map(verdict_of);
}

Result<Verdict> Client::reconcile(const Plant& plant, Duration timeout) const {
  return call({Kind::kReconcile, to_lines(plant)},
              timeout + shard_time_ * shards_of(plant.channels))
      .map(verdict_of);
}

Result<Report> Client::report(Duration timeout) const {
  return call({Kind::kReport}, timeout).and_then(report_in);
}

Result<Report> Client::inspect(const Inquiry& inquiry, Duration timeout) const {
  return call({Kind::kInspect, serialize(inquiry)}, timeout).and_then(report_in);
}

Result<Result<std::string>> Client::capture(const CaptureOrder& order, Duration timeout) const {
  return call({Kind::kCapture, serialize(order)}, timeout).map(body_of);
}

Result<Message> Client::call(const Message& request, Duration timeout) const {
  Result<FileDescriptor> socket = connect_to(socket_);
  if (!socket) return fail("cannot reach the data plane at {}", socket.error().message);
  Connection connection{std::move(*socket), {Clock::now() + timeout, cancel_}};
  Result<Message> reply = connection.send(request).and_then([&] { return connection.receive(); });
  if (reply) return reply;
  return fail("no answer from the data plane at {}: {}", socket_.string(), reply.error().message);
}

}  // namespace penstock::plant
