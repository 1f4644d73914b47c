"""penctl doctor, on made-up /sys and /proc trees."""
import json
import socket
import tomllib

import pytest

from rig import programs

NIC, OTHER_NIC, MANAGEMENT = "0000:af:00.0", "0000:af:00.1", "0000:01:00.0"
CPU, NODE = "sys/devices/system/cpu", "sys/devices/system/node"
ON_DPDK = f"""
[dataplane]
workers = 2
cores = [5, 6]
[[port]]
driver = "pci"
device = "{NIC}"
address = "10.1.0.2/24"
"""
ON_SOCKETS = '[dataplane]\ncores = [1]\n[[port]]\ninterface = "eno1"\n'


class Server:
    """Two nodes of four cores, whose twin threads are 8 to 15. It is ready for both plans above."""

    def __init__(self, folder):
        self.root = folder / "root"
        self._config = folder / "penstock.toml"
        self.write("proc/cpuinfo", "processor\t: 0\nvendor_id\t: GenuineIntel")
        self.write(f"{CPU}/online", "0-15")
        self.isolate("1,5-6,9,13-14")
        for core in range(16):
            threads = f"{core % 8},{core % 8 + 8}"
            self.write(f"{CPU}/cpu{core}/topology/thread_siblings_list", threads)
        self.write(f"{NODE}/node0/cpulist", "0-3,8-11")
        self.write(f"{NODE}/node1/cpulist", "4-7,12-15")
        self.reserve(512, 512)
        for setting in ("rmem_max", "wmem_max"):
            self.write(f"proc/sys/net/core/{setting}", 64 << 20)
        self.device(NIC, "vfio-pci", group=40, node=1)
        self.device("0000:ae:00.0", "pcieport", group=40, node=1, kind="0x060400")
        self.device(MANAGEMENT, "igb", group=7, node=0, interface="eno1")
        self.interface("lo", mtu=65536, speed=None)
        self.routes(("eno1", "0.0.0.0", "0.0.0.0"), ("eno1", "10.9.0.0", "255.255.0.0"))

    def write(self, path, value):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(f"{value}\n")

    def isolate(self, cores):
        self.write(f"{CPU}/isolated", cores)
        self.write(f"{CPU}/nohz_full", cores or "(null)")

    def reserve(self, *on_nodes, size=2048):
        places = {f"{NODE}/node{node}": pages for node, pages in enumerate(on_nodes)}
        for place, pages in {**places, "sys/kernel/mm": sum(on_nodes)}.items():
            for name in ("nr_hugepages", "free_hugepages"):
                self.write(f"{place}/hugepages/hugepages-{size}kB/{name}", pages)

    def device(self, address, driver, group=40, node=1, interface=None, kind="0x020000",
               vendor="0x8086"):
        folder = f"sys/bus/pci/devices/{address}"
        for name, value in {"class": kind, "vendor": vendor, "numa_node": node}.items():
            self.write(f"{folder}/{name}", value)
        for name, parent, target in [
            ("driver", "sys/bus/pci/drivers", driver),
            ("iommu_group", "sys/kernel/iommu_groups", group),
        ]:
            (self.root / folder / name).unlink(missing_ok=True)
            if target:
                (self.root / folder / name).symlink_to(self.root / parent / str(target))
        if interface:
            (self.root / folder / "net" / interface).mkdir(parents=True)
            self.interface(interface)

    def interface(self, name, **changes):
        files = {"flags": "0x1003", "carrier": 1, "mtu": 1500, "speed": 25000, **changes}
        for file, value in files.items():
            if value is not None:
                self.write(f"sys/class/net/{name}/{file}", value)

    def routes(self, *routes):
        def spelt(address):
            return socket.inet_aton(address)[::-1].hex().upper()

        heading = "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU"
        rows = [f"{n}\t{spelt(to)}\t00000000\t0001\t0\t0\t0\t{spelt(m)}\t0" for n, to, m in routes]
        self.write("proc/net/route", "\n".join([heading, *rows]))

    def doctor(self, *words, config=None):
        if config is not None:
            self._config.write_text(config)
            words += ("--config", self._config)
        return programs.run("penctl", "doctor", "--root", self.root, *words)

    def findings(self, config):
        finished = self.doctor("--json", config=config)
        findings = json.loads(finished.stdout)
        assert finished.returncode == any(each["verdict"] == "failure" for each in findings)
        assert all((each["fix"] is None) == (each["verdict"] == "ok") for each in findings)
        return findings

    def complaints(self, config):
        """For each check that warns or fails, its findings as one text."""
        found = {}
        for each in self.findings(config):
            if each["verdict"] in ("warning", "failure"):
                text = "{verdict}: {detail}; {fix}\n".format(**each)
                found[each["check"]] = found.get(each["check"], "") + text
        return found

    def draft(self, *words):
        return programs.output_of(self.doctor("--draft", *words))


@pytest.fixture
def server(tmp_path):
    return Server(tmp_path)


@pytest.mark.parametrize("config", [ON_DPDK, ON_SOCKETS], ids=["dpdk", "sockets"])
def test_a_ready_server_passes_every_check_and_is_left_as_it_was(server, config):
    def state():
        return {path: path.lstat().st_mtime_ns for path in server.root.rglob("*")}

    before = state()
    assert server.complaints(config) == {}
    assert list(dict.fromkeys(each["check"] for each in server.findings(config))) == [
        "hugepages", "iommu", "driver", "cores", "numa", "link", "mtu", "socket_buffers"
    ]
    assert state() == before


def without_an_iommu(server):
    server.write("sys/kernel/iommu_groups/40/name", "vfio-noiommu")


FAULTS = {
    "no_hugepages": (
        ON_DPDK, lambda s: s.reserve(0, 0),
        {"hugepages": ["failure", "hugepagesz=2M hugepages=512"], "numa": ["0 of the 512 MiB"]},
    ),
    "hugepages_in_use": (
        ON_DPDK, lambda s: s.write("sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages", 3),
        {"hugepages": ["warning", "6 MiB free"]},
    ),
    "gigabyte_pages": (ON_DPDK, lambda s: (s.reserve(0, 0), s.reserve(0, 1, size=1 << 20)), {}),
    "hugepages_on_the_far_node": (
        ON_DPDK, lambda s: s.reserve(1024, 0), {"numa": [f"echo 256 > /{NODE}/node1"]}
    ),
    "no_transparent_hugepages": (
        ON_SOCKETS,
        lambda s: s.write("sys/kernel/mm/transparent_hugepage/enabled", "always madvise [never]"),
        {"hugepages": ["warning", "transparent_hugepage=madvise"]},
    ),
    "no_iommu": (
        ON_DPDK, lambda s: s.device(NIC, "vfio-pci", group=None),
        {"iommu": ["failure", "intel_iommu=on"]},
    ),
    "no_iommu_on_amd": (
        ON_DPDK,
        lambda s: (s.device(NIC, "vfio-pci", group=None), s.write("proc/cpuinfo", "AuthenticAMD")),
        {"iommu": ["AMD-Vi"]},
    ),
    "no_iommu_mode": (ON_DPDK, without_an_iommu, {"iommu": ["warning", "any memory"]}),
    "shared_group": (
        ON_DPDK, lambda s: s.device(OTHER_NIC, "ice"),
        {"iommu": ["failure", f"driverctl set-override {OTHER_NIC} vfio-pci"]},
    ),
    "kernel_driver": (
        ON_DPDK, lambda s: s.device(NIC, "ice", interface="ens1"),
        {"driver": ["failure", f"driverctl set-override {NIC} vfio-pci"]},
    ),
    "uio": (
        ON_DPDK, lambda s: s.device(NIC, "uio_pci_generic", group=None),
        {"driver": ["warning", "needs root"], "iommu": ["warning"]},
    ),
    "mellanox": (ON_DPDK, lambda s: s.device(NIC, "mlx5_core", group=None, vendor="0x15b3"), {}),
    "mellanox_on_vfio": (
        ON_DPDK, lambda s: s.device(NIC, "vfio-pci", vendor="0x15b3"),
        {"driver": ["failure", "unset-override"]},
    ),
    "management_nic": (
        ON_DPDK.replace(NIC, MANAGEMENT).replace("5, 6", "1").replace("workers = 2", ""), None,
        {"driver": ["cut the server off"]},
    ),
    "no_such_nic": (ON_DPDK.replace(NIC, OTHER_NIC), None, {"driver": ["failure", "no NIC at"]}),
    "not_isolated": (
        ON_DPDK, lambda s: s.isolate(""), {"cores": ["isolcpus=5-6,13-14 nohz_full=5-6,13-14"]}
    ),
    "twin_threads_not_isolated": (
        ON_DPDK, lambda s: s.isolate("2,5-6"), {"cores": ["run on 13-14", "isolcpus=2,5-6,13-14"]}
    ),
    "ticking": (ON_DPDK, lambda s: s.write(f"{CPU}/nohz_full", ""), {"cores": ["timer"]}),
    "offline": (
        ON_DPDK, lambda s: s.write(f"{CPU}/online", "0-5"), {"cores": ["failure: not online: 6"]}
    ),
    "one_core_twice": (ON_DPDK.replace("5, 6", "5, 13"), None, {"cores": ["share a physical"]}),
    "core_zero": (ON_SOCKETS.replace("[1]", "[8]"), None, {"cores": ["core 0"]}),
    "not_pinned": ("", None, {"cores": ["not pinned"]}),
    "far_cores": (ON_DPDK.replace("5, 6", "1, 6"), None, {"numa": ["run on 1;", "4-7,12-15"]}),
    "node_unknown": (ON_DPDK, lambda s: s.device(NIC, "vfio-pci", node=-1), {}),
    "down": (
        ON_SOCKETS, lambda s: s.interface("eno1", flags="0x1002"),
        {"link": ["failure", "ip link set eno1 up"]},
    ),
    "unplugged": (
        '[dataplane]\ncores = [1]\n[[port]]\naddress = "10.9.3.4"',
        lambda s: s.interface("eno1", carrier=0, speed=-1), {"link": ["eno1 has no carrier"]},
    ),
    "no_such_interface": (ON_SOCKETS.replace("eno1", "eno9"), None, {"link": ["no eno9"]}),
    "jumbo": (ON_SOCKETS + "mtu = 9000", None, {"mtu": ["failure", "ip link set eno1 mtu 9000"]}),
    "stock_buffers": (
        ON_SOCKETS, lambda s: s.write("proc/sys/net/core/rmem_max", 212992),
        {"socket_buffers": ["warning", "net.core.rmem_max=67108864"]},
    ),
    "stock_buffers_on_dpdk": (ON_DPDK, lambda s: s.write("proc/sys/net/core/rmem_max", 1), {}),
}


@pytest.mark.parametrize("config, spoil, expected", FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_with_its_fix_and_nothing_else_is(server, config, spoil, expected):
    if spoil:
        spoil(server)
    complaints = server.complaints(config)
    assert complaints.keys() == expected.keys(), complaints
    for check, phrases in expected.items():
        assert all(phrase in complaints[check] for phrase in phrases), complaints[check]


def test_the_text_has_each_fix_under_its_finding(server):
    server.device(NIC, None)
    finished = server.doctor(config=ON_DPDK)
    assert "not ready" in programs.refusal_of(finished)
    assert (
        f"failure driver {NIC} is bound to no driver fix: driverctl set-override {NIC} vfio-pci"
    ) in " ".join(finished.stdout.split())


def test_the_draft_takes_the_bound_nic_and_the_isolated_cores_beside_it(server):
    draft = server.draft()
    settings = tomllib.loads(draft)
    assert settings["dataplane"] == {"workers": 2, "cores": [5, 6]}
    assert [port["device"] for port in settings["port"]] == [NIC]
    assert f"{MANAGEMENT}  igb, node 0, eno1, default route" in draft
    assert server.complaints(draft) == server.complaints(None) == {}
    assert json.loads(server.draft("--json")) == {"draft": draft}


def test_the_draft_for_a_bare_server_prefers_a_nic_that_does_not_manage_it(server):
    server.isolate("")
    server.device(NIC, "ice", interface="ens1")
    server.routes(
        ("eno1", "0.0.0.0", "0.0.0.0"), ("eno1", "10.9.0.0", "255.255.0.0"),
        ("ens1", "10.1.0.0", "255.255.255.0"),
    )
    settings = tomllib.loads(server.draft())
    assert settings["dataplane"]["cores"] == [4, 5]
    assert settings["port"] == [{"name": "port1", "driver": "udp", "interface": "ens1"}]
    assert tomllib.loads(server.draft("--nic", "af:00.0"))["port"][0]["device"] == NIC


def test_a_nic_under_the_bond_that_manages_the_server_is_not_given_away(server):
    for upper, lower in (("bond0.7", "bond0"), ("bond0", "eno1")):
        server.interface(upper)
        server.write(f"sys/class/net/{upper}/lower_{lower}", "")
    server.routes(("bond0.7", "0.0.0.0", "0.0.0.0"))
    draft = server.draft("--nic", MANAGEMENT)
    assert "eno1, default route" in draft
    assert "would cut the server off" in str(server.complaints(draft))


def test_the_draft_takes_a_vlan_and_its_bare_nic_is_doubted(server):
    server.device(NIC, "ice", interface="ens1")
    server.interface("ens1.100")
    server.write("sys/class/net/ens1.100/lower_ens1", "")
    server.routes(("eno1", "0.0.0.0", "0.0.0.0"), ("eno1", "10.9.0.0", "255.255.0.0"),
                  ("ens1.100", "10.1.0.0", "255.255.255.0"))
    draft = server.draft()
    assert [port["interface"] for port in tomllib.loads(draft)["port"]] == ["ens1.100"]
    assert server.complaints(draft) == {}
    assert "no IPv4 address" in str(server.complaints(draft.replace("ens1.100", "ens1")))


def test_penstockd_starts_with_a_draft(server, new_appliance):
    server.write(f"{CPU}/online", 0)
    server.device(NIC, None)
    server.routes()
    assert new_appliance(server.draft()).start().json("status")["ready"]


@pytest.mark.parametrize("junk", ["", "-1", "\x1b[2J", "0-99999999999999999999", "9" * 30])
def test_junk_in_every_file_gives_a_report_all_the_same(server, junk):
    for path in server.root.rglob("*"):
        if path.is_file() and path.name != "online":
            path.write_text(junk)
    assert "failure" in server.complaints(ON_DPDK)["hugepages"]
    assert tomllib.loads(server.draft())["port"]


def test_bad_input_is_refused(server, tmp_path):
    def refusal(*words, **named):
        return programs.refusal_of(server.doctor(*words, **named))

    assert "did you mean 'workers'" in refusal(config="[dataplane]\nworker = 1")
    assert "absent.toml" in refusal("--config", tmp_path / "absent.toml")
    assert "no NIC at '0000:ae:00.0'" in refusal("--draft", "--nic", "0000:ae:00.0")
    assert "twice" in refusal("--nic", NIC, "--nic", NIC)
    assert "excludes" in programs.wrong_usage_of(server.doctor("--draft", config=""))
    assert "lists no cores" in programs.refusal_of(
        programs.run("penctl", "doctor", "--root", tmp_path)
    )
