"""Forks while a thread is inside the API, at the moment that the argument names. Both then have to compile."""

import os
import select
import signal
import sys
import threading

import wavefit

MOMENT = sys.argv[1]
IR = 'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k() {\n  ret void\n}\n'
PATIENCE = 60  # seconds; only a hang comes near it
reached, forked, results = threading.Event(), threading.Event(), []


def pause(seconds=PATIENCE):
    reached.set()
    forked.wait(seconds)


def compile_it():
    results.append(wavefit.compile(IR, chip="gfx803", format="hsaco").data)


def watch(frame, event, callee):
    place, names = (frame.f_globals["__name__"], frame.f_code.co_name), frame.f_locals
    if reached.is_set():
        return
    if MOMENT == "import" and place == ("wavefit.driver.entry", "<module>"):
        pause(0.2)  # the fork has to wait for this one
    if MOMENT == "lazy import" and place == ("wavefit.driver.jobs", "<module>"):
        pause()
    if MOMENT == "start" and event == "c_call" and callee.__name__ == "fork_exec":
        pause(0.2)  # and for this
    if MOMENT == "input" and place == ("subprocess", "communicate") and len(names["input"]) > 1:
        pause()
    if MOMENT == "folder" and place == ("subprocess", "communicate") and "-shared" in names["self"].args:
        pause()


if __name__ == "__main__":
    sys.unraisablehook = lambda _: os._exit(1)  # a failure in a handler of forks
    threading.setprofile(watch)
    (thread := threading.Thread(target=compile_it, daemon=True)).start()
    assert reached.wait(PATIENCE)
    threading.setprofile(None)
    done, release = os.pipe()
    if (pid := os.fork()) == 0:
        signal.alarm(2 * PATIENCE)
        if "import" in MOMENT:
            compile_it()
        if MOMENT != "folder":
            select.select([done], [], [])  # it outlives the parent's compile, as a pool's worker does
        sys.exit(0)  # with the exit handlers, which must leave the parent's tools and folders alone
    status = os.waitpid(pid, 0)[1] if MOMENT == "folder" else None
    forked.set()
    thread.join(PATIENCE)
    os.write(release, b"\n")
    print(len(results), os.waitpid(pid, 0)[1] if status is None else status)
