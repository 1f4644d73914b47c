#include "ctl/daemon/cluster/routing/routing.h"

#include <algorithm>
#include <array>
#include <utility>

#include "matcher/language/digest.h"

namespace penstock::ctl::cluster {
namespace {

using plant::Path;

/// Those that are down count too, so that they are taken back as soon as they answer.
constexpr std::size_t kMostAncestors = 32;

/// The shortest ways from a root over the links. An appliance that no links lead to hangs on the
/// root itself. It is the same whoever is down, so a failure changes nothing that is kept for whom.
class Tree {
 public:
  Tree(const Topology& topology, const Member& root) : order_{&root} {
    std::map<std::string_view, const Member*> by_name;
    for (const Member& each : topology.members) by_name[each.name] = &each;
    std::multimap<const Member*, const Member*> neighbours;
    for (const auto& [a, b] : topology.links) {
      if (!by_name.contains(a) || !by_name.contains(b)) continue;
      neighbours.insert({{by_name[a], by_name[b]}, {by_name[b], by_name[a]}});
    }
    const auto hang = [&](const Member* child, const Member* parent) {
      if (child == &root || parents_.at(child->seat) != nullptr) return;
      parents_.at(child->seat) = parent;
      order_.push_back(child);
    };
    auto stray = topology.members.begin();
    for (std::size_t i = 0; i < order_.size(); ++i) {
      const auto [first, last] = neighbours.equal_range(order_[i]);
      std::for_each(first, last, [&](const auto& link) { hang(link.second, link.first); });
      while (i + 1 == order_.size() && stray != topology.members.end()) hang(&*stray++, &root);
    }
  }

  /// Null for the root.
  [[nodiscard]] const Member* parent_of(const Member& member) const {
    return parents_.at(member.seat);
  }
  /// The nearest to the root first.
  [[nodiscard]] const std::vector<const Member*>& members() const { return order_; }

  /// It and all that hang on it, but for `branch` and all that hang on that.
  [[nodiscard]] std::vector<Seat> beyond(const Member& top, const Member* branch = nullptr) const {
    std::vector<Seat> seats;
    for (const Member* each : order_) {
      const Member* above = each;
      while (above != nullptr && above != &top && above != branch) above = parent_of(*above);
      if (above == &top) seats.push_back(each->seat);
    }
    return seats;
  }

 private:
  std::array<const Member*, plant::kMaxAppliances + 1> parents_{};
  std::vector<const Member*> order_;
};

bool is_usable(const Member& member, const Accord& accord) {
  return accord.is_live(member.name) && !member.is_drained;
}

class Router {
 public:
  Router(const plant::Channel& channel, const Member& self, const Member& root,
         const Accord& accord)
      : channel_{channel},
        spread_{channel.cluster.value()},
        self_{self},
        root_{root},
        accord_{accord},
        tree_{accord.topology, root} {}

  [[nodiscard]] plant::StrandRoute strand(std::size_t number) const {
    plant::StrandRoute route =
        spread_.routing == plant::Routing::kRendezvous ? by_rendezvous(number) : along_tree();
    // It needs every event, which only the home and other standbys have.
    if (channel_.takes_publishers() && is_home(self_)) route.paths.clear();
    add_ways_round(route.paths);
    return route;
  }

  [[nodiscard]] bool is_home(const Member& member) const {
    return std::ranges::count(spread_.homes, member.name) != 0;
  }

 private:
  [[nodiscard]] plant::StrandRoute along_tree() const {
    plant::StrandRoute route{.matches =
                                 &self_ == &root_ && spread_.routing == plant::Routing::kContent};
    const bool is_fast = spread_.mode == plant::Mode::kFast;
    if (!is_fast && !self_.is_drained && &self_ != &root_) route.keeps = tree_.beyond(self_);
    unsigned left = spread_.reach();
    const Member* branch = &self_;
    for (const Member* above = tree_.parent_of(self_);
         above != nullptr && left != 0 && route.paths.size() < kMostAncestors;
         branch = std::exchange(above, tree_.parent_of(*above))) {
      if (above->is_drained && above != &root_) continue;
      left -= accord_.is_live(above->name) ? 1 : 0;
      Path& path = route.paths.emplace_back(Path{above->seat});
      if (is_fast && left != 0 && above != &root_) path.sharers = tree_.beyond(*above, branch);
    }
    return route;
  }

  /// The home sends each part of the keys to one point, which alone holds the filters for it.
  [[nodiscard]] plant::StrandRoute by_rendezvous(std::size_t number) const {
    std::vector<const Member*> points = nearest_to(root_, accord_);
    std::ranges::sort(points, {}, [&](const Member* each) {
      return matcher::digest_of(bytes_of(fmt::format("{} {}", spread_.id, each->name)));
    });
    const Member& point = points.empty() ? root_ : *points[number % points.size()];
    if (&point == &self_) return {.keeps = tree_.beyond(root_), .matches = true};
    if (&point == &root_ || &self_ == &root_) return {};
    return {.paths = {{point.seat}, {root_.seat}}};
  }

  /// Near the root there are too few appliances above to outlast every failure, so the rest of the
  /// paths lead to the root by way of others.
  void add_ways_round(std::vector<Path>& paths) const {
    const auto add = [&](const Member& source) {
      if (&source == &self_ || std::ranges::count(paths, source.seat, &Path::source) != 0) return;
      paths.push_back({source.seat});
    };
    if (paths.empty()) add(root_);
    const std::vector<Path> direct = paths;
    auto usable = static_cast<unsigned>(std::ranges::count_if(direct, [&](const Path& each) {
      return each.source == root_.seat || accord_.is_live(accord_.topology.name_of(each.source));
    }));
    for (const Member* other : nearest_to(self_, accord_)) {
      if (usable > spread_.tolerance || &self_ == &root_) break;
      if (other == &root_ || std::ranges::count(direct, other->seat, &Path::source) != 0) continue;
      paths.push_back({root_.seat, other->seat});
      ++usable;
    }
    // One of these may come to lead before the news of it is here.
    for (const Member* each : tree_.members()) {
      if (is_home(*each) &&
          (&self_ == &root_ || (channel_.takes_publishers() && spread_.homes.size() > 1)))
        add(*each);
    }
  }

  const plant::Channel& channel_;
  const plant::Spread& spread_;
  const Member& self_;
  const Member& root_;
  const Accord& accord_;
  const Tree tree_;
};

}  // namespace

std::vector<const Member*> nearest_to(const Member& member, const Accord& accord) {
  std::vector<const Member*> others = Tree{accord.topology, member}.members();
  std::erase_if(others,
                [&](const Member* each) { return each == &member || !is_usable(*each, accord); });
  return others;
}

plant::Route route_for(const plant::Channel& channel, const Member& member, const Accord& accord,
                       std::vector<Seat> awaited) {
  const plant::Spread& spread = channel.cluster.value();
  const Claim* claim = accord.claim_on(channel.name);
  const Member* root = accord.topology.find(claim != nullptr ? claim->home : spread.homes.front());
  const Router router{channel, member, root != nullptr ? *root : member, accord};
  const auto address_of = [&](const Member& each) {
    return Endpoint{each.address.address,
                    static_cast<std::uint16_t>(each.address.port + spread.number)};
  };
  plant::Route route{.self = member.seat,
                     .is_home = router.is_home(member),
                     .has_lines = channel.takes_publishers() ? member.name == spread.added_at
                                                             : router.is_home(member),
                     .takes_publishers = channel.takes_publishers(),
                     .key = fmt::format("{} {}", accord.charter.key, spread.id),
                     .listen = address_of(member)};
  for (const Member& each : accord.topology.members) {
    if (&each != &member) route.peers.push_back({each.seat, address_of(each)});
  }
  for (std::size_t i = 0; i < spread.strands(); ++i) route.strands.push_back(router.strand(i));
  if (claim != nullptr && root == &member && !claim->is_resigned &&
      (route.is_home || route.takes_publishers)) {
    route.lead = claim->lead();
    route.lead->awaited = std::move(awaited);
  }
  return route;
}

}  // namespace penstock::ctl::cluster
