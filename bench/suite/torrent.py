"""A file from one libtorrent session to several, on loopback, with nothing discovered."""
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jobs import JobError

LONGEST_S = 600


@dataclass(frozen=True)
class Manner:
    super_seeds: bool = False
    piece_size: int = 256 << 10
    settings: dict[str, int] = field(default_factory=dict)


MANNERS = {
    "torrent": Manner(),
    "super_seeded": Manner(super_seeds=True),
    # The best that we found for a link with no delay: it asks for little at a time.
    "tuned": Manner(piece_size=64 << 10, settings={
        "request_queue_time": 1, "max_out_request_queue": 8, "whole_pieces_threshold": 0}),
}


def new_session(libtorrent: Any, number: int, upload_rate: int, manner: Manner) -> Any:
    address = f"127.0.1.{number + 1}"
    session = libtorrent.session({
        "listen_interfaces": f"{address}:0", "outgoing_interfaces": address,
        "enable_dht": False, "enable_lsd": False, "enable_upnp": False, "enable_natpmp": False,
        "dht_bootstrap_nodes": "", "enable_outgoing_utp": False, "enable_incoming_utp": False,
        "upload_rate_limit": upload_rate, "rate_limit_ip_overhead": False,
        "unchoke_slots_limit": -1, "tick_interval": 20, **manner.settings,
    })
    # Or else local peers are not capped.
    capped = libtorrent.ip_filter()
    capped.add_rule("0.0.0.0", "255.255.255.255", 1 << libtorrent.session.global_peer_class_id)
    session.set_peer_class_filter(capped)
    return session


def spread(file: Path, folders: list[Path], upload_rate: int, manner: Manner) -> tuple[float, int]:
    """The seconds from the first connection until all have it, and the bytes that the seed sent."""
    try:
        import libtorrent
    except ImportError as error:
        raise JobError("it needs Debian's python3-libtorrent") from error
    files = libtorrent.file_storage()
    libtorrent.add_files(files, str(file))
    maker = libtorrent.create_torrent(files, manner.piece_size, libtorrent.create_torrent.v1_only)
    libtorrent.set_piece_hashes(maker, str(file.parent))
    torrent = libtorrent.torrent_info(maker.generate())

    places = [file.parent, *folders]
    sessions = [new_session(libtorrent, each, upload_rate, manner) for each in range(len(places))]
    handles = [session.add_torrent({"ti": torrent, "save_path": str(place), "flags": 0})
               for session, place in zip(sessions, places)]
    seed, *takers = handles
    while not seed.status().is_seeding or any(
            each.status().state != libtorrent.torrent_status.downloading for each in takers):
        time.sleep(0.01)
    if manner.super_seeds:
        seed.set_flags(libtorrent.torrent_flags.super_seeding)

    start = time.monotonic()
    for later, handle in enumerate(handles):
        for number, session in enumerate(sessions[:later]):
            handle.connect_peer((f"127.0.1.{number + 1}", session.listen_port()))
    while not all(each.status().is_seeding for each in takers):
        if time.monotonic() > start + LONGEST_S:
            raise JobError("libtorrent did not finish")
        time.sleep(0.02)
    return time.monotonic() - start, seed.status().total_upload
