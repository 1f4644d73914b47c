#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/endpoint.h"
#include "base/result.h"
#include "config/config.h"
#include "ctl/penctl/doctor/cores.h"

namespace penstock::doctor {

/// In bytes, over all sizes of page.
struct Hugepages {
  std::uint64_t reserved = 0;
  std::uint64_t free = 0;
};

struct Node {
  Cores cores;
  Hugepages hugepages;
};

struct PciDevice {
  std::string address;
  bool is_nic = false;
  bool is_mellanox = false;
  std::string driver;           ///< empty if it is unbound
  std::string iommu_group;      ///< empty without an IOMMU
  bool is_unprotected = false;  ///< its group is one that VFIO made up, in no-IOMMU mode
  std::optional<std::uint64_t> node;
  std::string interface;  ///< while a kernel driver has it

  [[nodiscard]] bool has_uio() const { return driver == "uio_pci_generic" || driver == "igb_uio"; }
  [[nodiscard]] bool has_vfio() const { return driver == "vfio-pci"; }
};

struct Interface {
  std::string name;
  bool is_up = false;
  bool has_carrier = false;
  std::uint64_t mtu = 0;
  std::optional<std::uint64_t> megabits;
  std::vector<Subnet> networks;  ///< those that it reaches without a gateway
  bool has_default_route = false;
  /// Itself, and all that it lies on if it is a bond, a bridge or a VLAN.
  std::vector<std::string> stack;
};

/// What /sys and /proc say of a machine.
struct Server {
  Cores online;
  Cores isolated;
  Cores tickless;
  /// For each core, the hardware threads of its physical core, itself included.
  std::map<unsigned, Cores> threads;
  bool is_intel = false;

  Hugepages hugepages;
  bool refuses_transparent_hugepages = false;
  std::map<std::uint64_t, Node> nodes;

  std::vector<PciDevice> devices;
  std::vector<Interface> interfaces;
  std::optional<std::uint64_t> rmem_max;
  std::optional<std::uint64_t> wmem_max;

  // Each of these is null if there is none.
  [[nodiscard]] const PciDevice* device_at(std::string_view address) const;
  [[nodiscard]] const PciDevice* device_of(const config::Port& port) const;
  [[nodiscard]] const Interface* interface_named(std::string_view name) const;
  [[nodiscard]] const Interface* interface_of(const config::Port& port) const;
};

/// Reads `root`/sys and `root`/proc.
Result<Server> survey(const std::filesystem::path& root);

}  // namespace penstock::doctor
