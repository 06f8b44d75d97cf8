import subprocess
import threading
import time

from farm.system.watcher import Use, Watcher


def watched(watcher, script):
    return watcher.call(lambda: subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE, text=True))


def test_each_use_is_heard_and_may_be_led_elsewhere(tmp_path):
    (tmp_path / "real").write_text("four")
    heard = set()

    def listen(pid, path, use):
        heard.add((path.removeprefix(f"{tmp_path}/"), use))
        return str(tmp_path / "real") if path.endswith("/none") else None

    script = "test -r none && cat none && stat -c %s none; : >new; : >>new; mv new moved"
    assert watched(Watcher(listen), script).communicate()[0] == "four4\n"
    uses = {
        "none": (Use.LOOK, Use.READ),
        "new": (Use.REPLACE, Use.APPEND, Use.CHANGE),
        "moved": (Use.REPLACE,),
    }
    assert {(name, use) for name in uses for use in uses[name]} <= heard


def test_a_child_that_ends_does_not_fail_a_call_that_is_held(tmp_path):
    (tmp_path / "there").touch()
    is_ready = threading.Event()

    def listen(pid, path, use):
        if path.endswith("/slow"):  # the shell's own call waits in line meanwhile
            is_ready.set()
            time.sleep(0.5)

    watcher = Watcher(listen)
    script = "sleep 0.2 & read -r line; test -e there && echo found"
    shell = watcher.call(
        lambda: subprocess.Popen(
            ["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
    )
    time.sleep(0.1)
    other = watched(watcher, "test -e slow")
    is_ready.wait()
    assert shell.communicate("\n")[0] == "found\n"
    other.communicate()
