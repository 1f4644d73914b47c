"""Times `penctl sub import` of 100,000 rows and of a million, each into a new appliance."""
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

BIN = Path(os.environ.get("PENSTOCK_BIN", Path(__file__).resolve().parents[2] / "build/bin"))
SYMBOLS = 8000
STREAMS = 100


def write_rows(path: Path, count: int) -> None:
    dice = random.Random(1)
    with path.open("w") as file:
        print("name,channel,filter,to", file=file)
        for row in range(count):
            test = (f"stock == 'S{dice.randrange(SYMBOLS)}' && price > {dice.random() * 500:.4f}"
                    f" && shares >= {dice.randrange(10000)}")
            print(f"s{row},feed,{test},127.0.0.1:{40000 + row % STREAMS}", file=file)


def seconds_to_import(count: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_rows(folder / "rows.csv", count)
        penctl = [str(BIN / "penctl"), "--socket", str(folder / "ctl.sock")]
        with subprocess.Popen([BIN / "penstockd", "--state-dir", folder],
                              stderr=subprocess.DEVNULL) as daemon:
            try:
                while subprocess.run([*penctl, "status"], capture_output=True).returncode != 0:
                    assert daemon.poll() is None, "penstockd did not start"
                subprocess.check_call([*penctl, "channel", "add", "feed", "--schema", "itch50",
                                       "--framing", "native"])
                start = time.monotonic()
                subprocess.check_call([*penctl, "sub", "import", str(folder / "rows.csv")])
                return time.monotonic() - start
            finally:
                daemon.terminate()


if __name__ == "__main__":
    few = sorted(seconds_to_import(100_000) for _ in range(3))[1]
    many = seconds_to_import(1_000_000)
    print(f"100,000 rows: {few:.2f} s; 1,000,000 rows: {many:.2f} s; ratio {many / few:.1f}")
