#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "model/trial.hpp"
#include "opencl/api.hpp"

namespace tickproof {

// Where one command goes, and what it waits for.
struct Launch {
    cl_command_queue queue = nullptr;
    cl_uint wait_count = 0;
    const cl_event* wait_list = nullptr;
    cl_event* event = nullptr;
};

// One OpenCL command that the timing loop repeats. Its constructor seeds the inputs and poisons the outputs.
// Only enqueue() is timed; it and prepare() must not allocate.
class Command {
public:
    virtual ~Command() = default;

    // Sets up the trial's `index`th sample, of an arm's size.
    virtual void prepare(std::size_t index, std::int64_t size) = 0;

    // One enqueue call that does not block. Returns its status.
    virtual cl_int enqueue(const Launch& launch) = 0;

    // After each wait, for a command that leaves something to undo.
    virtual void settle() {}

    // Compares the outputs with the host reference and throws WrongAnswer. Adds what the kernel read
    // from its own clock to the samples.
    virtual void verify(std::span<Sample> samples) = 0;
};

}  // namespace tickproof
