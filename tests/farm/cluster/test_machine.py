"""Ray as the farm starts it: private, warm if asked, and left alone if it is somebody else's."""

import ipaddress
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from farm.system import machine

QUICK = ["tournament", "race", "--games", 60, "--json"]
OWN_RAY = """
import ray
from farm import Farm
from farm.cluster import safe_ray
from farm.cluster.node import Keeper, NodeSettings

keeper = Keeper(NodeSettings(cores=2))
safe_ray.connect(keeper.address())
resources = ray.available_resources()
with Farm(quiet=True) as farm:
    assert farm.tournament("race", games=60).frame.version.tolist() == ["fast", "even", "slow"]
assert ray.get(ray.remote(lambda: 6 * 7).remote()) == 42
assert ray.util.list_named_actors(all_namespaces=True) == []
while any(actor["State"] != "DEAD" for actor in ray._private.state.actors().values()):
    pass
assert ray.available_resources().keys() == resources.keys()
print("left as found")
"""
TWICE = """
from farm import Farm
for _ in range(2):
    with Farm(quiet=True) as farm:
        print(farm.tournament("race", games=60).games + farm.tournament("race4", games=36).games)
"""


def is_loopback(text):
    address = ipaddress.ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def workers(real):
    named = [one for one in real.alive() if one.cmdline()[0].startswith("ray::FarmWorker")]
    return {one.pid for one in named if one.parent() not in named}


def test_start_up_stays_on_loopback(toy, real):
    """Run where there is no network, so that a regression cannot reach one; attempts still show in the trace."""
    if not (shutil.which("strace") and shutil.which("ip")) or subprocess.call(["unshare", "-n", "true"]):
        pytest.skip("needs strace, and the right to make a network namespace")
    isolate = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    trace = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,bind,sendto", "-o", "trace"]
    assert real("tournament", "race", "--for", "3s", "--json", prefix=isolate + trace).json["games"]
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', Path("trace").read_text()))
    assert addresses
    assert [address for address in addresses if not is_loopback(address)] == []
    assert "htons(53)" not in Path("trace").read_text()


def test_a_warm_machine_is_found_shared_never_stale_and_taken_down(toy, real, games, cli):
    bystander = subprocess.Popen(["sleep", "600"])
    for name in ("sim.py", "db.py"):
        Path(name).write_text("raise SystemExit('the user\\'s own file was imported')")
    up = real("up", "--workers", 2, "--json").json
    assert up["workers"] == 2
    warm = workers(real)
    listening = [
        c.laddr.ip for one in real.alive() for c in one.net_connections() if c.status == psutil.CONN_LISTEN
    ]
    assert listening
    assert all(map(is_loopback, listening))
    assert {psutil.Process(pid).nice() for pid in warm} == {psutil.Process().nice()}

    endless = real.start("tournament", "race", "slow:effort=100000", "fast", "--games", 10**8)
    real.wait_until(games)
    assert real(*QUICK).json["ratings"][0]["version"] == "fast"
    Path("race.py").write_text(
        Path("race.py").read_text().replace("return state.distances", "return -state.distances")
    )
    as_a_stranger = {"FARM_STATE": str(toy / "state"), "RAY_AUTH_TOKEN": Path(up["token_file"]).read_text()}
    assert real(*QUICK, "--address", up["address"], **as_a_stranger).json["ratings"][0]["version"] == "slow"
    assert endless.poll() is None
    assert workers(real) == warm

    endless.kill()
    real.finish(endless)
    real.wait_until(lambda: not any(psutil.Process(pid).children() for pid in warm))
    assert cli("down").code == 0
    assert not real.alive()
    assert bystander.poll() is None
    bystander.kill()


def test_the_api_leaves_a_programs_own_ray_as_it_found_it(toy, real):
    outcome = real("-c", OWN_RAY, program=[sys.executable, "-P"])
    assert outcome.out == "left as found\n", outcome.err


def test_the_api_can_be_opened_and_closed_again_and_again(toy, real):
    outcome = real("-c", TWICE, program=[sys.executable, "-P"])
    assert outcome.out == "96\n96\n", outcome.err
    assert not real.alive()


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="cgroups are Linux's")
def test_workers_default_to_the_cores_that_may_really_be_used(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)))
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert machine.usable_cores() == cores
