#include "tests/cluster/world.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "ctl/daemon/cluster/routing/requests.h"
#include "ctl/daemon/cluster/routing/routing.h"
#include "plant/coding/codec.h"
#include "schemas/catalog.h"
#include "tests/cluster/plug.h"
#include "wire/moldudp64.h"

namespace penstock::cluster_test {

using namespace std::chrono_literals;
using namespace ctl::cluster;

namespace {

// All in 10.0.0.0/16.
constexpr std::uint32_t kFirstHost = 0x0A000001;
constexpr std::uint32_t kFirstDesk = 0x0A000101;
constexpr std::uint32_t kFirstTrader = 0x0A001001;
constexpr Endpoint kTickExchange{{0x0A002001}, 26477};
constexpr std::uint16_t kChannelPort = 5000;
constexpr std::uint16_t kLinkPort = 7600;
constexpr std::uint64_t kAgentEvery = 50;
constexpr std::size_t kMostWaiting = 200;

Ipv4 address_of(Node node) { return {kFirstHost + static_cast<std::uint32_t>(node)}; }

std::vector<std::byte> copy_of(Bytes bytes) { return {bytes.begin(), bytes.end()}; }

const schemas::Schema& tick_schema() {
  static const schemas::SchemaPtr kSchema = must(schemas::open_schema("Tick", kTickIdl));
  return *kSchema;
}

}  // namespace

std::vector<std::pair<Node, Node>> World::chain(std::size_t size) {
  std::vector<std::pair<Node, Node>> links(size - 1);
  for (Node node = 1; node < size; ++node) links[node - 1] = {node - 1, node};
  return links;
}

World::World(Settings settings)
    : dice{settings.seed}, settings_{std::move(settings)}, hosts_(settings_.size) {
  accords_.push_back(std::make_shared<const Accord>());
  write(keys::kCharter, plant::serialize(Charter{.id = "test", .key = "secret"}));
  for (Node node = 0; node < hosts_.size(); ++node) {
    topology_.members.push_back(
        {name_of(node), static_cast<Seat>(node + 1), {address_of(node), kLinkPort}});
  }
  for (const auto& [a, b] : settings_.links) topology_.links.push_back({name_of(a), name_of(b)});
  shared_ = {.name = "ticks",
             .schema = "Tick",
             .idl = kTickIdl,
             .framing = settings_.framing,
             .listen = {{{}, kChannelPort}},
             .cluster = settings_.spread};
  edit([](Topology& /*topology*/, plant::Spread& spread) {
    if (spread.homes.empty()) spread.homes = {name_of(0)};
  });
  for (Node node = 0; node < hosts_.size(); ++node) write(keys::kLive + name_of(node), "0");
  accords_.erase(accords_.begin(), accords_.end() - 1);
  for (Node node = 0; node < hosts_.size(); ++node) restart(node);
  const std::size_t standbys =
      shared_.takes_publishers() ? shared_.cluster.value().homes.size() - 1 : 0;
  EXPECT_TRUE(run_until([&] {
    if (steps_ % kAgentEvery != 0 || accords_.back()->claims.empty()) return false;
    for (Node node = hosts_.size(); node-- > 0;) {
      if (trunk(node).state == "cut off") return false;
    }
    return claim().in_step.size() == standbys;
  }));
}

void World::edit(const std::function<void(Topology&, plant::Spread&)>& change) {
  change(topology_, shared_.cluster.value());
  write(keys::kTopology, plant::serialize(topology_));
  write(keys::spec("ticks"), plant::serialize(shared_));
}

void World::write(const std::string& key, std::optional<std::string> value) {
  const Accord& before = *accords_.back();
  Accord::Records records = before.records;
  const Revision revision = before.revision + 1;
  const Revision created = before.record(key).created != 0 ? before.record(key).created : revision;
  records.erase(key);
  if (value)
    records[key] = std::make_shared<const Etcd::Record>(
        Etcd::Record{key, std::move(*value), created, revision});
  accords_.push_back(std::make_shared<const Accord>(Accord::of(std::move(records), revision)));
  EXPECT_EQ(accords_.back()->fault, "");
  if (accords_.size() > 3) accords_.pop_front();
}

void World::note(std::string_view deed) {
  deeds_ += fmt::format("{} ms, tick {}: {}\n", steps_, fmt::join(sent(), "/"), deed);
}

void World::cut(Node a, Node b) {
  note(fmt::format("cut {} {}", a, b));
  cuts_.insert(std::minmax(a, b));
}

void World::heal() {
  note("heal");
  cuts_.clear();
}

std::string World::story() {
  std::string text = deeds_;
  for (Node node = 0; node < hosts_.size(); ++node) {
    if (!hosts_[node].appliance) continue;
    const plant::TrunkReport state = trunk(node);
    const auto spell = [](const std::vector<plant::Path>& paths) {
      std::string words;
      for (const plant::Path& each : paths)
        words +=
            " " + name_of(each.source - 1) + (each.via != 0 ? "/" + name_of(each.via - 1) : "");
      return words;
    };
    text += fmt::format("{} is {} in term {:x} from{}, of{}\n", node, state.state, state.term,
                        spell(state.sources),
                        spell(hosts_[node].channel.route.value().strands.front().paths));
  }
  return text;
}

void World::kill(Node node) {
  note(fmt::format("kill {}", node));
  Host& host = hosts_.at(node);
  host.waiting.clear();
  host.appliance.reset();
  host.sent.clear();
  for (Desk& desk : desks) {
    if (desk.node != node) continue;
    desk.is_killed = true;
    if (desk.sessions == 0) desk.items.emplace_back();  // its first session will begin late
  }
}

void World::restart(Node node) {
  Host& host = hosts_.at(node);
  config::Config config = support::ring_config();
  config.ports.front().address = address_of(node);
  config.ports.front().prefix_length = 16;
  config.dataplane = {.reorder_bytes = 1 << 20,
                      .history = 8 << 20,
                      .max_followed_orders = 1024,
                      .max_keys = 1024,
                      .buffers = 512,
                      .link_log = settings_.link_log};
  host.appliance = std::make_unique<support::RingAppliance>(
      config, must(nic::Network::around(config, std::make_unique<Plug>(host.waiting, host.sent))));
  host.appliance->now = host.renewed_at = now_;
  host.succession = {};
  host.routed_by = nullptr;
  if (!host.channel.route) {
    host.channel = shared_;
    host.channel.route =
        route_for(shared_, accords_.back()->topology.members[node], *accords_.back());
    host.channel.route->has_lines |= shared_.takes_publishers();
  }
  if (host.channel.incarnation++ != 0) note(fmt::format("restart {}", node));
  must(host.appliance->updater.reconcile({{host.channel}, host.subscriptions}));
}

Desk& World::subscribe(Node node, std::uint32_t keys) {
  Host& host = hosts_.at(node);
  const Endpoint to{{kFirstDesk + static_cast<std::uint32_t>(desks.size())}, 7000};
  host.subscriptions.push_back(
      {to_string(to), "ticks", fmt::format("key < {}", keys), to, {plant::Framing::kNative}});
  Cover cover{must(schemas::open_schema("Tick", kTickIdl)), false};
  for (const plant::Subscription& each : host.subscriptions) cover.add({each.filter});
  write(keys::interests("ticks") + name_of(node), plant::serialize(Request{cover.wants()}));
  EXPECT_TRUE(run_until(
      [&, revision = accords_.back()->revision] { return trunk(node).routed >= revision; }));
  Desk& desk = desks.emplace_back(to, node, keys, sent());
  must(host.appliance->updater.apply({.put_subscriptions = {host.subscriptions.back()}}));
  return desk;
}

Trader& World::add_publisher(Node edge) {
  const ndr::Format& format = *tick_schema().format;
  return traders_.emplace_back(
      Trader{{{kFirstTrader + static_cast<std::uint32_t>(traders_.size())}, 7000},
             edge,
             wire::native::Sender{{.session = traders_.size() + 1,
                                   .channel = "ticks",
                                   .format = format.id(),
                                   .description = copy_of(format.bytes())}}});
}

std::vector<std::uint64_t> World::sent() const {
  if (!shared_.takes_publishers()) return {fed_};
  std::vector<std::uint64_t> counts(traders_.size());
  std::ranges::transform(traders_, counts.begin(), &Trader::due);
  return counts;
}

bool World::have_all_arrived() const {
  const std::vector<std::uint64_t> counts = sent();
  return std::ranges::all_of(
      desks, [&](const Desk& each) { return each.is_killed || each.has_last_of(counts); });
}

void World::play(Duration duration, unsigned at_a_step) {
  for (const Instant end = now_ + duration; now_ < end;) step(at_a_step);
}

bool World::run_until(const std::function<bool()>& is_done) {
  for (const Instant end = now_ + 20s; !is_done(); step(0)) {
    if (now_ >= end) return false;
  }
  return true;
}

void World::step(unsigned ticks) {
  now_ += 1ms;
  ++steps_;
  if (!shared_.takes_publishers() && (ticks != 0 || steps_ % 50 == 0)) send_feed(ticks);
  for (std::uint32_t number = 0; Trader & trader : traders_) {
    trader.due += ticks;
    wire::native::Sender& sender = trader.sender;
    while (sender.pushed() < trader.due && sender.has_room()) {
      const Tick tick = Tick::number(sender.pushed() + 1, number);
      sender.push(std::array{std::as_bytes(std::span{&tick, 1})});
    }
    if (now_ - 250ms >= std::max(sender.silent_since(), trader.moved_at)) {
      trader.edge = dice() % hosts_.size();
      trader.moved_at = now_;
    }
    for (const Bytes each : sender.poll(now_))
      carry({trader.address, {address_of(trader.edge), kChannelPort}, copy_of(each)});
    ++number;
  }
  while (!in_flight_.empty() && in_flight_.begin()->first <= now_)
    deliver(in_flight_.extract(in_flight_.begin()).mapped());
  for (Node node = 0; node < hosts_.size(); ++node) {
    if (!hosts_[node].appliance || hosts_[node].is_paused) continue;
    run_host(node);
    if (is_etcd_up && (steps_ + node) % kAgentEvery == 0) run_agent(node);
  }
  if (steps_ % kAgentEvery == 0) expire_leases();
  for (Desk& desk : desks) {
    if (const auto request = desk.poll(now_)) carry(*request);
  }
}

/// The exchange's own lines lose nothing.
void World::send_feed(unsigned ticks) {
  if (ticks != 0 && std::exchange(has_session_ended_, false)) {
    ++session_;
    fed_before_session_ = fed_;
  }
  do {
    const auto count = static_cast<std::uint16_t>(std::min(ticks, 50U));
    std::vector<std::byte> packet(wire::moldudp64::kHeaderSize +
                                  count * (wire::kLengthSize + sizeof(Tick)));
    wire::moldudp64::write_header(packet.data(), {session_},
                                  wire::Sequence{fed_ - fed_before_session_ + 1},
                                  has_session_ended_ ? wire::moldudp64::kEndOfSession : count);
    for (std::byte* next = &packet[wire::moldudp64::kHeaderSize - 1] + 1;
         next != &packet.back() + 1; next += wire::kLengthSize + sizeof(Tick)) {
      const Tick tick = Tick::number(++fed_, 0);
      store_big(next, std::uint16_t{sizeof tick});
      std::memcpy(next + wire::kLengthSize, &tick, sizeof tick);
    }
    for (const std::string& home : shared_.cluster.value().homes) {
      inject({kTickExchange, {address_of(std::stoul(home)), kChannelPort}, packet});
    }
    ticks -= count;
  } while (ticks != 0);
}

void World::run_host(Node node) {
  Host& host = hosts_[node];
  support::RingAppliance& own = *host.appliance;
  own.now = now_;
  if (steps_ % 5 == 0) own.updater.do_chores();
  for (bool is_busy = true; is_busy;) {
    is_busy = own.step();
    for (const nic::UdpMessage& each : std::exchange(host.sent, {})) carry(each);
  }
}

/// As `ctl::cluster::Cluster` does: filters, then routes, then the claim.
void World::run_agent(Node node) {
  Host& host = hosts_[node];
  host.renewed_at = now_;
  if (!accords_.back()->is_live(name_of(node))) write(keys::kLive + name_of(node), "0");
  AccordPtr accord = dice() % 4 == 0 ? accords_.front() : accords_.back();
  if (host.routed_by && host.routed_by->revision > accord->revision) accord = host.routed_by;
  const Member& self = accord->topology.members[node];
  const plant::TrunkReport state = trunk(node);
  plant::Channel channel = accord->channels.at("ticks");
  channel.incarnation = host.channel.incarnation;
  const std::vector<Seat> awaited_before = host.succession.awaited(channel, *accord);
  const std::optional<Claim> claim =
      host.succession.step(channel, self, {channel.incarnation, state}, *accord, now_);
  const std::vector<Seat> awaited = host.succession.awaited(channel, *accord);
  if (std::exchange(host.routed_by, accord) != accord || awaited != awaited_before) {
    channel.route = route_for(channel, self, *accord, awaited);
    channel.route->has_lines |= channel.takes_publishers();
    plant::Change change;
    if (auto news = news_for(channel, state, *accord)) change.interests.push_back(std::move(*news));
    if (channel != host.channel) change.revise_channels.push_back(host.channel = channel);
    if (change != plant::Change{}) must(host.appliance->updater.apply(change));
  }
  const std::string key = keys::claim("ticks");
  if (!claim || accord->record(key).modified != accords_.back()->record(key).modified) return;
  note(plant::serialize(*claim));
  write(key, plant::serialize(*claim));
  host.routed_by =
      std::make_shared<const Accord>(*accords_.back());  // it waits to see its own write
}

void World::expire_leases() {
  for (Node node = 0; node < hosts_.size(); ++node) {
    if (!is_etcd_up) hosts_[node].renewed_at = now_;
    if (accords_.back()->is_live(name_of(node)) && now_ >= hosts_[node].renewed_at + kLease) {
      write(keys::kLive + name_of(node), std::nullopt);
    }
  }
}

void World::carry(const nic::UdpMessage& message) {
  if (overhear) overhear(message);
  const auto happens = [&](double chance) {
    return chance != 0 && std::bernoulli_distribution{chance}(dice);
  };
  const Node from = message.source.address.value - kFirstHost;
  const Node to = message.destination.address.value - kFirstHost;
  if (cuts_.contains(std::minmax(from, to)) || happens(weather.loss)) return;
  if (happens(weather.duplication)) in_flight_.emplace(now_ + 3ms, message);
  in_flight_.emplace(now_ + (happens(weather.delay) ? 1ms * static_cast<int>(2 + dice() % 3) : 0ms),
                     message);
}

void World::deliver(const nic::UdpMessage& message) {
  const std::uint32_t to = message.destination.address.value;
  if (const Node node = to - kFirstHost; node < hosts_.size()) {
    Host& host = hosts_[node];
    if (host.appliance && (!host.is_paused || host.waiting.size() < kMostWaiting))
      host.waiting.push_back(message);
  } else if (to - kFirstDesk < desks.size()) {
    desks[to - kFirstDesk].receive(message, now_);
  } else if (to - kFirstTrader < traders_.size()) {
    traders_[to - kFirstTrader].sender.accept(message.payload, now_);
  }
}

plant::ChannelReport World::report(Node node) {
  return hosts_.at(node).appliance->updater.inspect({.max_streams = 0}).channels.at(0);
}

std::uint64_t World::carried(Node from, Node to, std::string_view counter) {
  const std::vector<plant::LinkReport> links = trunk(from).links;
  const auto found = std::ranges::find(links, to + 1, &plant::LinkReport::to);
  return found != links.end() ? value_of(found->counters, counter) : 0;
}

}  // namespace penstock::cluster_test
