"""A PyOpenCL program for `trace` to watch. Its arguments name what it does, in order."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time

import numpy
import pyopencl as cl

SOURCE = """kernel void twice(global const int* in, global int* out) {
    out[get_global_id(0)] = 2 * in[get_global_id(0)];
}"""
LENGTH = 4096
PASSES = 5

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
numbers = numpy.arange(LENGTH, dtype=numpy.int32)
source = cl.Buffer(context, cl.mem_flags.READ_ONLY, numbers.nbytes)
target = cl.Buffer(context, cl.mem_flags.READ_WRITE, numbers.nbytes)


def build(program=None):
    kernel = cl.Kernel(program or cl.Program(context, SOURCE).build(cache_dir=False), "twice")
    kernel.set_args(source, target)
    return kernel


def launch(kernel, size=LENGTH):
    return cl.enqueue_nd_range_kernel(queue, kernel, (size,), None)


def print_sum():
    doubled = numpy.empty_like(numbers)
    cl.enqueue_copy(queue, doubled, target)
    print(doubled.sum(), flush=True)


def naive():
    for _ in range(PASSES):
        cl.enqueue_copy(queue, source, numbers)
        launch(build())
        print_sum()


def sound():
    """Its input changes in one place only, and its output is reset to the same zeros each time."""
    kernel = build()
    for step in range(PASSES):
        numbers[100] = step
        cl.enqueue_copy(queue, source, numbers)
        cl.enqueue_copy(queue, target, numpy.zeros_like(numbers))
        for _ in range(30):
            launch(kernel)
        print_sum()


def send_and_wait():
    for _ in range(PASSES):
        cl.enqueue_copy(queue, source, numbers, is_blocking=False).wait()


def send_what_is_still_being_made():
    """Each write is called while its data is all zeros, and sends what an earlier command puts there."""
    staging = cl.fsvm_empty(context, LENGTH, numpy.int32)
    for step in range(PASSES):
        staging[:] = 0
        gate = cl.UserEvent(context)
        cl.enqueue_svm_memfill(queue, cl.SVM(staging), numpy.int32(step + 1), wait_for=[gate])
        threading.Timer(0.05, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
        cl.enqueue_copy(queue, source, staging)


def upload(data):
    return cl.Buffer(context, cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR, hostbuf=data)


def remake():
    """Two inputs of one shape, each made again before the old one is released."""
    kernel = build()
    inputs = {}
    for factor in (1, 3) * 3:
        inputs[factor] = upload(numbers * factor)
        kernel.set_arg(0, inputs[factor])
        launch(kernel).wait()


def remake_soundly():
    """The same data for several live buffers, and then data that differs in one place on each pass."""
    buffers = [upload(numbers + 7) for _ in range(PASSES)]
    for step in range(2 * PASSES):
        numbers[100] = step
        buffers[0] = upload(numbers)


def impatient():
    kernel = build()
    for _ in range(300):
        launch(kernel, 1).wait()


def threads():
    def work(kernel):
        for count in range(1500):
            launch(kernel, 2)
            if count % 100 == 0:
                queue.finish()

    program = cl.Program(context, SOURCE).build(cache_dir=False)
    workers = [threading.Thread(target=work, args=(build(program),)) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    queue.finish()


def introspect():
    event = launch(build())
    event.wait()
    print("properties", queue.properties)
    without_arguments = cl.Kernel(cl.Program(context, SOURCE).build(), "twice")
    for ask in (lambda: event.profile.end, lambda: launch(without_arguments)):
        try:
            print(ask())
        except cl.Error as error:
            print("error", error.code)
    print("input", sys.stdin.read())


def wait_indirectly():
    """By polling, and then for a marker."""
    kernel = build()
    event = launch(kernel, 3)
    queue.flush()
    while event.command_execution_status != cl.command_execution_status.COMPLETE:
        os.sched_yield()
    launch(kernel, 3)
    cl.enqueue_marker(queue).wait()


def ignoring_errors():
    return contextlib.suppress(cl.Error)


def build_as(name, options="", body=""):
    source_text = SOURCE.replace("twice", name).replace("out) {", "out) {" + body)
    kernel = cl.Kernel(cl.Program(context, source_text).build(options, cache_dir=False), name)
    kernel.set_args(source, target)
    return kernel


def launch_in_groups(kernel, size, group, times=1):
    for _ in range(times):
        with ignoring_errors():
            cl.enqueue_nd_range_kernel(queue, kernel, (size,), (group,)).wait()


def ignore_failures():
    """48 divides neither size. One kernel never runs, and the other only at another size."""
    launch_in_groups(build_as("never"), 64, 48, times=30)
    kernel = build()
    launch_in_groups(kernel, 64, 8)
    launch_in_groups(kernel, 100, 48, times=30)
    with ignoring_errors():
        build_as("broken", body="nonsense;")
    cl.enqueue_copy(queue, source, numbers)
    with ignoring_errors():
        cl.enqueue_copy(queue, source, numbers, dst_offset=8)


def persist():
    launch_in_groups(build(), 64, 8, times=9)


def tune():
    """It tries sizes and sources, of which some cannot work."""
    kernel = build()
    for group in (8, 48, 56):
        launch_in_groups(kernel, 64, group, times=12)
    with ignoring_errors():
        build_as("twice", body="nonsense;")


def variants():
    for options, times in (("-DN=1", 3), ("-DN=3", 2), ("-DN=1", 1)):
        launch_in_groups(build_as("varied", options), 64, 8, times)


def ask_wrongly():
    """For times of a queue without profiling, and then of a command that waits at a gate."""
    gate = cl.UserEvent(context)
    timed = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    untimed = cl.enqueue_copy(queue, source, numbers)
    held = cl.enqueue_copy(timed, target, source, wait_for=[gate])
    for event in (untimed, held, held):
        with ignoring_errors():
            print(event.profile.end)
    gate.set_status(cl.command_execution_status.COMPLETE)
    held.wait()
    assert held.profile.end > 0


def sleep():
    time.sleep(0.1)


def child():
    subprocess.run([sys.executable, __file__, "sound"], check=True)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


for step in sys.argv[1:]:
    globals()[step]()
