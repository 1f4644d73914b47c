#include "config/config.h"

#include <gmock/gmock.h>

#include <fstream>
#include <random>
#include <sstream>

namespace penstock::config {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kEverything = R"(version = 1  # café
[dataplane]
workers = 4
cores = [2, 3]
idle = "spin"
max_delay = "20us"
chain_above = 0
reorder_buffer = "8 MiB"
history = "5GiB"
max_followed_orders = 1_000_000
buffers = 8192

[api]
listen = "0.0.0.0:7400"
token_file = "/etc/penstock/token"
plaintext = true

[[port]]
name = "feed"
device = "3B:00.1"
driver = "pci"
address = "10.1.0.2/16"
gateway = "10.1.255.254"
vlan = 100
mtu = 9000
queues = 4
multicast_ttl = 8
source_port = 4000
igmp_version = 2

[[port]]
name = "desks"
interface = "eth1"
)";

std::string refusal(std::string_view text) {
  const Result<Config> config = parse(text, "a.toml");
  return config ? "accepted" : config.error().message;
}

TEST(Config, AnEmptyFileIsOneWorkerOnLoopback) {
  const Config config = parse("", "a.toml").value();
  EXPECT_EQ(config.dataplane.workers, 1);
  EXPECT_FALSE(config.dataplane.hugepages);
  EXPECT_FALSE(config.api);
  ASSERT_EQ(config.ports.size(), 1);
  EXPECT_EQ(config.ports[0].driver, Driver::kUdp);
  EXPECT_EQ(config.ports[0].address, kLoopback);
}

TEST(Config, ReadsTheDataplane) {
  const Dataplane dataplane = parse(kEverything, "a.toml").value().dataplane;
  EXPECT_EQ(dataplane.workers, 4);
  EXPECT_THAT(dataplane.cores, ElementsAre(2, 3));
  EXPECT_EQ(dataplane.idle, Idle::kSpin);
  EXPECT_EQ(dataplane.max_delay, 20us);
  EXPECT_EQ(dataplane.chain_above, 0);
  EXPECT_EQ(dataplane.reorder_bytes, 8 << 20);
  EXPECT_EQ(dataplane.history, std::size_t{5} << 30);
  EXPECT_EQ(dataplane.max_followed_orders, 1'000'000);
  EXPECT_EQ(dataplane.buffers, 8192);
  EXPECT_TRUE(dataplane.hugepages);
}

TEST(Config, ReadsTheApi) {
  const Api api = parse(kEverything, "a.toml").value().api.value();
  EXPECT_EQ(to_string(api.listen), "0.0.0.0:7400");
  EXPECT_EQ(api.token_file, "/etc/penstock/token");
}

TEST(Config, ReadsPortsInOrder) {
  const std::vector<Port> ports = parse(kEverything, "a.toml").value().ports;
  ASSERT_EQ(ports.size(), 2);
  EXPECT_EQ(ports[0].name, "feed");
  EXPECT_EQ(ports[0].driver, Driver::kPci);
  EXPECT_EQ(ports[0].device, "0000:3b:00.1");
  EXPECT_EQ(to_string(ports[0].address), "10.1.0.2");
  EXPECT_EQ(ports[0].prefix_length, 16);
  EXPECT_EQ(to_string(ports[0].gateway.value()), "10.1.255.254");
  EXPECT_EQ(ports[0].vlan, 100);
  EXPECT_EQ(ports[0].mtu, 9000);
  EXPECT_EQ(ports[0].queues, 4);
  EXPECT_EQ(ports[0].multicast_ttl, 8);
  EXPECT_EQ(ports[0].source_port, 4000);
  EXPECT_EQ(ports[0].igmp_version, 2);
  EXPECT_EQ(ports[1].interface, "eth1");
  EXPECT_TRUE(ports[1].address.is_any());
}

TEST(Config, RefusalsNameTheCauseAndThePlace) {
  const std::string memif = "[[port]]\ndriver = 'memif'\nsocket = 's'\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[dataplane\n", "1:11: "},
      {"future = 1\nversion = 2", "2:11: this file is version 2, for a newer Penstock"},
      {"version = '1'", "1:11: version must be the number 1"},
      {"[data_plane]", "1:2: the top level has no key 'data_plane'; did you mean 'dataplane'?"},
      {"workers = 2", "1:1: the top level has no key 'workers'; its keys are version, dataplane"},
      {"[dataplane]\nworker = 2", "2:1: [dataplane] has no key 'worker'; did you mean 'workers'?"},
      {"[dataplane]\nworkers = 0", "2:11: workers must be a whole number from 1 to 64"},
      {"[dataplane]\nworkers = true", "2:11: workers must be a whole number"},
      {"[dataplane]\nworkers = '2'", "2:11: workers must be a whole number from 1 to 64, without"},
      {"[dataplane]\ncores = [1, 1]", "2:13: core 1 is listed twice"},
      {"[dataplane]\ncores = 1", "2:9: cores must be a list"},
      {"[dataplane]\nmax_delay = 100", "2:13: max_delay must be a duration in quotes"},
      {"[dataplane]\nmax_delay = '2s'", "2:13: max_delay must be at most 1s"},
      {"[dataplane]\nreorder_buffer = -1", "2:18: reorder_buffer must be from 1MiB to 1GiB"},
      {"[dataplane]\nreorder_buffer = '9MB'", "2:18: reorder_buffer must be a number of bytes"},
      {"[dataplane]\nhistory = '63MiB'", "2:11: history must be from 64MiB to 64GiB"},
      {"[[dataplane]]", "1:1: write this table as [dataplane]"},
      {"[api]\nlisten = '10.0.0.1:1'", "1:1: [api] needs 'certificate_file' and 'key_file'"},
      {"[api]\nlisten = '127.0.0.1:1'\nkey_file = 'k'", "1:1: [api] needs both"},
      {"[api]\ntoken_file = 't'", "1:1: [api] needs the key 'listen'"},
      {"[api]\ntoken = 'secret'", "2:1: [api] has no key 'token'"},
      {"[api]\nlisten = '7400'", "2:10: listen: '7400' has no port"},
      {"[api]\nlisten = '239.1.1.1:1'", "2:10: listen must be an address of this host"},
      {"[port]", "1:1: write each port as [[port]]"},
      {"[[port]]\nvlan = 1\ndrivr = 'ring'", "3:1: [[port]] has no key 'drivr'; did you mean"},
      {"[[port]]\ndriver = 'af-xdp'", "2:10: driver must be one of \"udp\", \"pci\", \"af_xdp\""},
      {"[[port]]\nvlan = 7", "2:1: 'vlan' does not apply to the udp driver"},
      {"[[port]]\ndriver = 'af_packet'", "1:1: the af_packet driver needs the key 'interface'"},
      {"[[port]]\naddress = '239.1.1.1'", "2:11: address must be one host's address"},
      {"[[port]]\naddress = '10.0.0'", "2:11: address: '10.0.0' is not an IPv4 address"},
      {"[[port]]\nname = 'a b'", "2:8: name may hold only"},
      {"[[port]]\n[[port]]", "2:1: this port has the same name as port 'main'"},
      {memif + "address = '10.0.0.2'", "4:11: address needs its network's prefix length"},
      {memif + "address = '10.0.0.2/'", "4:11: the prefix length after '/' must be from 1 to 32"},
      {memif + "address = '10.0.0.2/0'", "4:11: the prefix length"},
      {memif + "address = '10.0.0.2/24'\ngateway = '10.0.1.1'", "5:11: gateway must be another"},
      {"[[port]]\ndriver = 'pcap'", "1:1: the pcap driver needs the key 'read', 'write' or both"},
      {"[[port]]\ndriver = 'pcap'\nread = 'a,b'", "3:8: read must not hold a comma"},
      {"[[port]]\ndriver = 'pcap'\nread = 'a'\nwrite = './a'", "4:9: write would overwrite"},
      {"[[port]]\ndriver = 'pci'\ndevice = 'eth0'", "3:10: device must be a PCI address"},
      {"dataplane.hugepages = false\n[[port]]\ndriver = 'pci'\ndevice = '01:00.0'\n"
       "address = '10.0.0.2/24'",
       "1:23: a pci port needs hugepages"},
      {"\n# caf\xE9\n", "2:6: this is not UTF-8 text"},
      {std::string(40'000, ' '), "1:1: a configuration holds at most 32768 bytes"},
  };
  for (const auto& [text, expected] : cases) {
    EXPECT_THAT(refusal(text), StartsWith("a.toml:" + expected)) << text.substr(0, 100);
  }
}

TEST(Config, TakesARangeOfMulticastGroups) {
  EXPECT_EQ(parse("[groups]\nrange = '239.8.4.0/22'\nport = 9", "a.toml")->groups,
            (Groups{{0xEF080400}, 1024, 9}));
  for (const auto& [range, reason] : {std::pair{"10.0.0.0/24", "must be multicast"},
                                      {"239.0.0.0", "must be multicast"},
                                      {"239.0.0.0/8", "12 to 32"},
                                      {"239.0.0.0/33", "12 to 32"},
                                      {"/", "12 to 32"},
                                      {"239.0.1.0/16", "starts at 239.0.0.0"},
                                      {"224.0.1.0/24", "reserved"}}) {
    EXPECT_THAT(refusal(fmt::format("[groups]\nrange = '{}'", range)), HasSubstr(reason));
  }
}

TEST(Config, ReadsItsPlaceInACluster) {
  EXPECT_EQ(parse("[cluster]\nname = 'paris'\nlink_port = 9000\nprefix = '/a/'\nlease = '1m'\n"
                  "ca_file = 'ca'\ncertificate_file = 'crt'\nkey_file = 'key'",
                  "a.toml")
                ->cluster,
            (Cluster{"paris", 9000, "/a/", std::chrono::minutes{1}, "ca", "crt", "key"}));
  for (const auto& [line, reason] : {std::pair{"link_port = 65281", "65280"},
                                     {"prefix = '/a'", "must end in '/'"},
                                     {"lease = '1s'", "from 2s to 1m"},
                                     {"lease = '2500ms'", "whole seconds"},
                                     {"key_file = 'key'", "both"},
                                     {"nmae = 'paris'", "did you mean 'name'"}}) {
    EXPECT_THAT(refusal(fmt::format("[cluster]\n{}", line)), HasSubstr(reason));
  }
}

TEST(Config, ReadsWhoIsSentRepairsAndWhatIsKeptForThem) {
  const Config config = parse(
                            "[repairs]\nallow = ['10.1.0.0/16', '10.2.0.9/32']\nrate = 500\n"
                            "[dataplane]\nhistory = 0\ntwin_log = '2MiB'",
                            "a.toml")
                            .value();
  EXPECT_EQ(config.repairs, (Repairs{{{{{0x0A010000}, 16}, {{0x0A020009}, 32}}}, 500}));
  EXPECT_EQ(config.dataplane.history, 0);
  EXPECT_EQ(config.dataplane.twin_log, 2 << 20);
  EXPECT_THAT(refusal("[repairs]\nallow = '10.0.0.0/8'"), HasSubstr("2:9: allow must be a list"));
  EXPECT_THAT(refusal("[repairs]\nallow = ['10.0.0.0/33']"), HasSubstr("2:10: "));
  EXPECT_THAT(refusal("[repairs]\nrate = 99"), HasSubstr("from 100 to 10000000"));
  EXPECT_THAT(refusal("[repairs]\nalow = []"), HasSubstr("did you mean 'allow'?"));
}

TEST(Config, LoadsHoweverWindowsSavedIt) {
  const std::u16string text = u"\uFEFF[dataplane] # café\r\nworkers = 3\r\n";
  const std::string little{reinterpret_cast<const char*>(text.data()), 2 * text.size()};
  std::string big = little;
  for (std::size_t i = 0; i < big.size(); i += 2) std::swap(big[i], big[i + 1]);
  const std::string marked = "\xEF\xBB\xBF[dataplane]\r\nworkers = 3\r\n";
  for (const std::string& file : {little, big, little.substr(2), big.substr(2), marked}) {
    ASSERT_EQ(refusal(file), "accepted");
    EXPECT_EQ(parse(file, "a.toml")->dataplane.workers, 3);
  }
  EXPECT_THAT(refusal(little + "x"), HasSubstr("a.toml:3:1: this is not UTF-16LE text"));
}

TEST(Config, NestingAsDeepAsAFileAllowsIsRefused) {
  std::string keys;
  while (keys.size() < 32'000) keys += "a.";
  EXPECT_THAT(refusal(keys + "a = 1"), StartsWith("a.toml:1:"));
  EXPECT_THAT(refusal("a = " + std::string(32'000, '[')), StartsWith("a.toml:1:"));
}

TEST(Config, AnyDamagedFileLoadsOrIsRefusedWithAPlace) {
  for (unsigned seed = 0; seed < 5000; ++seed) {
    std::mt19937 random{seed};
    std::string text{kEverything};
    for (unsigned edits = 1 + random() % 3; edits > 0; --edits) {
      const char letter =
          random() % 4 == 0 ? static_cast<char>(random()) : text[random() % text.size()];
      text.replace(random() % text.size(), random() % 3, random() % 2, letter);
    }
    const std::string outcome = refusal(text);
    ASSERT_TRUE(outcome == "accepted" || outcome.starts_with("a.toml:")) << "seed " << seed;
  }
}

TEST(Config, TheManualsExamplesLoad) {
  std::stringstream page;
  page << std::ifstream{"docs/configuration.md"}.rdbuf();
  const std::string manual = page.str();
  constexpr std::string_view kOpening = "```toml\n";
  unsigned examples = 0;
  for (std::size_t at = 0; (at = manual.find(kOpening, at)) != std::string::npos; ++examples) {
    at += kOpening.size();
    EXPECT_EQ(refusal(manual.substr(at, manual.find("```", at) - at)), "accepted");
  }
  EXPECT_GT(examples, 0);
}

}  // namespace
}  // namespace penstock::config
