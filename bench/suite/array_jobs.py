"""A matrix goes from four processes to three, by libpenstock and by Open MPI over TCP."""
import math
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from daemon_jobs import new_appliance
from jobs import BUILD, ROOT, Figures, JobError, output_of

SOURCES = ROOT / "bench/transpose"
SIZES = {"1kB": 1 << 10, "16kB": 1 << 14, "256kB": 1 << 18, "4MB": 1 << 22, "64MB": 1 << 26}
PROCESSES = 7
WARM_UP_STEPS = 4
TURNS = 3
MPIRUN = ("mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 "
          "--mca btl tcp,self --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo "
          f"--mca mpi_yield_when_idle 1 -np {PROCESSES}").split()


def microseconds(commands: list[list[object]], steps: int, socket: Path) -> float:
    """For a step: from the first time that any process prints to the last."""
    with tempfile.NamedTemporaryFile() as meeting:
        environment = {**os.environ, "PENSTOCK_SOCKET": str(socket), "MEETING": meeting.name}
        processes = [
            subprocess.Popen(list(map(str, each)), stdout=subprocess.PIPE, env=environment)
            for each in commands]
        times = [float(word) for each in processes for word in each.communicate()[0].split()]
    if any(each.returncode for each in processes):
        raise JobError("the transpose failed")
    return 1e6 * (max(times) - min(times)) / (steps - WARM_UP_STEPS)


def transpose(_: Path) -> Figures:
    figures = {}
    with new_appliance() as appliance:
        library, socket = BUILD / "client/c", appliance.folder / "ctl.sock"
        theirs, ours = appliance.folder / "by_mpi", appliance.folder / "by_penstock"
        output_of("mpicc", "-O2", SOURCES / "by_mpi.c", "-o", theirs)
        output_of("cc", "-O2", SOURCES / "by_penstock.c", "-o", ours, f"-I{ROOT}/client/include",
                  f"-L{library}", f"-Wl,-rpath,{library}", "-lpenstock")
        appliance.run("channel", "add", "matrix", "--schema", "array")
        for name, size in SIZES.items():
            side, steps = round(math.sqrt(size / 8)), min(max((1 << 30) // size, 20), 5000)
            # MPI lets the senders of small messages run ahead without a limit.
            aheads = min(max((4 << 20) // size, 1), 256), 1
            rivals: list[list[list[object]]] = [
                [[*MPIRUN, theirs, side, steps]],
                *([[ours, side, steps, ahead, rank] for rank in range(PROCESSES)]
                  for ahead in aheads)]
            turns = [[microseconds(each, steps, socket) for each in rivals]
                     for _turn in range(TURNS)]
            for figure, values in {
                "mpi_us": [each[0] for each in turns],
                "us": [each[1] for each in turns],
                "times_mpi": [each[0] / each[1] for each in turns],
                "one_ahead_times_mpi": [each[0] / each[2] for each in turns],
            }.items():
                figures[f"transpose/size:{name} {figure}"] = statistics.median(values)
    return figures
